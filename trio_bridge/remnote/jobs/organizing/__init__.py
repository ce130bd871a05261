"""Moves and tags many notes in one call, and takes that back."""
