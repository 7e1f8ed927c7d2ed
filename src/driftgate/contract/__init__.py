"""What a server promises, and the files that record it."""
