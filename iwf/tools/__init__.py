"""What agents may ask of iwf, and the MCP server through which they do."""
