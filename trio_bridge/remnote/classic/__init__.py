"""The `Notebook` of the classic plugin: its five dialects, its wording and its quirks."""
