"""Search and summaries from Kagi."""
