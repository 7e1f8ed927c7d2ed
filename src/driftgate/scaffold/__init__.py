"""What `driftgate init` works out and writes."""
