"""Reading and writing files as people save them: bytes, text, JSON and YAML. It knows nothing of MCP."""
