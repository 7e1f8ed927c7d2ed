"""The figures of docs/benchmarks.md. Run them with `make bench`."""
