"""What `driftgate init` works out, tries and writes. Start reading at `search.py`."""
