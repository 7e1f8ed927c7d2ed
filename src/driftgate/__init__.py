"""Catch breaking changes to an MCP server in the pull request that makes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from driftgate.version import __version__

if TYPE_CHECKING:
    from driftgate.api import (
        Result,
        check_inclusion,
        classify_change,
        detect_field_renames,
        diff_tool_snapshots,
        find_client_hazards,
        load_tools_from_file,
    )
    from driftgate.compare.changes import Hazard, Migration, SchemaChange
    from driftgate.compare.classify import DetectedChange
    from driftgate.compare.renames import FieldRename
    from driftgate.contract.model import Tool
    from driftgate.errors import EvolutionError
    from driftgate.schema.inclusion import Inclusion

__all__ = [
    "DetectedChange",
    "EvolutionError",
    "FieldRename",
    "Hazard",
    "Inclusion",
    "Migration",
    "Result",
    "SchemaChange",
    "Tool",
    "__version__",
    "check_inclusion",
    "classify_change",
    "detect_field_renames",
    "diff_tool_snapshots",
    "find_client_hazards",
    "load_tools_from_file",
]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that the command line starts without it."""
    if name not in __all__:
        raise AttributeError(f"module 'driftgate' has no attribute {name!r}")
    return getattr(import_module("driftgate.compare.changes" if name == "Migration" else "driftgate.api"), name)
