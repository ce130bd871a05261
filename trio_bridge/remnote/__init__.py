"""Notes as users mean them, on any plugin version."""
