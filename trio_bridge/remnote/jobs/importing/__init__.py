"""Merges an outline into the notes under a parent.

`plan` compares the outline with the notes, `chunks` writes what is missing, and `report` says what
came of it. `merge` runs them in order. To find each line's note, `plan` calls on `line_placement`,
which goes by the rules in `line_matching` and settles ties with `assignment`.

`line_by_line` spares what an import in the `outline` format made of the same file, and `documents`
serves a folder. `differences` finds what adding cannot mend, and `listing` shows a preview's plan.
`other_writes` waits for lines that are still landing, and `recording` keeps what a sync will need.
"""
