"""`plugin check`: tries, on the user's own RemNote, each fact that the bridge relies on."""
