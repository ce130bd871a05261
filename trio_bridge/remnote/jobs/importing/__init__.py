"""Merges an outline into the notes under a parent.

`source` reads the text, `plan` compares it with the notes, `sending` writes what is missing, and
`report` says what came of it. `merge` runs them in turn. To find each line's note, `plan` calls on
`placing`, which goes by the rules in `matching` and settles ties with `assignment`.
"""
