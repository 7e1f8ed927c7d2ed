"""How much work a comparison may do, and the child process that stops it if all else fails."""
