"""Work on one note: finding it by name, reading it to fit a result, and changing it."""
