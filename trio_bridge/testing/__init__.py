"""A simulated plugin, faults to aim at it, and seeded runs."""
