"""An MCP server on trio that lets agents work in a person's RemNote notes."""

__version__ = "0.1.0"
