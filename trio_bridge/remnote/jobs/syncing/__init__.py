"""Makes the notes under a parent match a file, keeping their ids.

`matches` reads the notes and has `matcher` find each line's, by `likeness` where the text has
changed. `plan` decides from the imports' records whose change each difference is, `steps` makes the
changes, and `report` and `diff` show them. `sync` runs them in order.
"""
