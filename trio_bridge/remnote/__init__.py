"""Notes as users mean them, on any plugin version, with each write landing once.

    session, notes              how a read runs, and how a write call does
    dialects, models, markup    what each plugin version takes, gives, and makes of Markdown
    write, steps, proof         a call's steps, each sent once, and how one in doubt is settled
    journal, rows, database     where that is recorded
    jobs/                       whole jobs, each of many requests

The other modules are the tools' own logic, and what they share.
"""
