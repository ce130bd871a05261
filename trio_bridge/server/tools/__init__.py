"""The tools: one declaration each."""
