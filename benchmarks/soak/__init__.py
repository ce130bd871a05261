"""Five real servers under faults and kills, for minutes on end: `make soak`.

The run goes in rounds. Each has load, faults and one kill, and ends in a pause in which the notes
are counted and every process is measured at rest.

A leak shows only in a process that lives long. So the first window holds the port for the first
half of the run while guests are killed, and then owners are killed while the second stays a guest.
"""
