"""The base server: running it beside the change, showing that it is the base, and what it excuses."""
