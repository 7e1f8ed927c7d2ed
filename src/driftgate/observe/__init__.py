"""The ways to observe a running server."""
