"""Definitions that real clients refuse."""

from driftgate.compare.hazards.find import find_hazards, loses_a_popular_client
from driftgate.compare.hazards.limits import CLIENTS, DEFAULT_CLIENTS

__all__ = ["CLIENTS", "DEFAULT_CLIENTS", "find_hazards", "loses_a_popular_client"]
