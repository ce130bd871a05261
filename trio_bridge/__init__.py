"""An MCP server on trio that lets agents work in a person's RemNote notes."""

__version__ = "0.2.0"
