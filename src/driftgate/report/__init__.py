"""A verdict as text, JSON, Markdown or release notes."""
