"""Reads text into an outline. None of it needs a plugin."""
