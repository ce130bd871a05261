"""Offers notes and search over MCP."""
