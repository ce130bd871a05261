"""Carries a request to the plugin and brings back its outcome."""
