"""A project's driftgate files, on disk or at a commit."""
