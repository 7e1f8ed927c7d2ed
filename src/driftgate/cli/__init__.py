"""The command line."""

from driftgate.cli.main import main, run

__all__ = ["main", "run"]
