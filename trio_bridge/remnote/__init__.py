"""Notes as users mean them, on any plugin, with each write landing once.

Each row imports only the rows below it:

    status, change_detection, completions   entry points other than a tool's read or write
    runner                                  picks a connection's notebook, and runs a call on it
    jobs/, confinement/                     work on many notes; keeping to some subtrees
    notes/                                  work on one note
    time_budget                             when a long job must stop
    session, classic/, bundled/             one call's state; each plugin's notebook
    notebook, changes, abilities            the seam: what is asked of any plugin
    journal/                                what was sent, and what became of it
    the rest                                shared values and helpers
"""
