"""Seeded runs: the real bridge in memory, under a random workload and random faults.

seed -> schedule -> run -> history -> violations -> shrunk schedule
        planning    running           checking      shrinking
                             `-> trace -> timeline
"""
