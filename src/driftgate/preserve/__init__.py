"""Tests whether an MCP client keeps the keywords of JSON Schema 2020-12."""
