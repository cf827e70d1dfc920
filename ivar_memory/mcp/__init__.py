"""The MCP server for agents. Its tools call the same functions as the commands."""
