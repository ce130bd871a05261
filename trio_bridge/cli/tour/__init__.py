"""The demo's scenes. Each prints what the server answered, and checks it against the notes."""
