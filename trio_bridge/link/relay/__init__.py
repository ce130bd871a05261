"""The private connection between a guest and the owner."""
