"""The bundled plugin's `Notebook`. The plugin only relays RemNote's calls, so all logic is here."""
