"""Keeps a window to some subtrees, by standing between its calls and the plugin's `Notebook`."""
