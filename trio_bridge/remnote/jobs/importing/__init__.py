"""Merges an outline into the notes under a parent.

`source` reads the text, `plan` compares it with the notes by the rules in `matching`, `sending`
writes what is missing, and `report` says what came of it. `merge` runs them in turn.
"""
