"""Writes many rows of a table, and exports one."""
