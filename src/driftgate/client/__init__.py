"""Speaking MCP: the connection, its transports, the greeting and the lists."""
