"""Reads decks of flashcards: CSV, and what Anki exports."""
