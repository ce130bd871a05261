"""Backs notes up as JSON, and restores them."""
