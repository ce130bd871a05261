"""Whole jobs, each of many requests."""
