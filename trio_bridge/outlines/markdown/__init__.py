"""Reads Markdown, and the dialects of Obsidian, Logseq and RemNote. Start at `document.py`."""
