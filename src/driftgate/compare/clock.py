"""Texts in a listing that follow the clock, such as a default that is today's date. No change made those differ."""

import re
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from driftgate.contract.model import Contract

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)?")
# These describe. In any other keyword, a date decides which calls are valid.
_DESCRIBING = ("default", "description", "examples")


def with_earlier_dates(old: Contract, new: Contract, today: date) -> Contract:
    """The new contract, with the old text wherever the two differ only in dates, of which the new has today's."""
    # In some time zone it is still yesterday, or already tomorrow.
    days = [(today + timedelta(days=offset)).isoformat() for offset in (-1, 0, 1)]
    if not old.tools or not new.tools:
        return new
    listing = repr(new.tools)
    if not any(day in listing for day in days):
        return new
    before = {tool["name"]: tool for tool in old.tools}
    return replace(new, tools=[_set_back(before.get(tool["name"]), tool, days, "") for tool in new.tools])


def _set_back(old: Any, new: Any, days: list[str], key: str) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: _set_back(old.get(name), value, days, name) for name, value in new.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [_set_back(earlier, later, days, key) for earlier, later in zip(old, new, strict=True)]
    if key in _DESCRIBING and isinstance(old, str) and isinstance(new, str):
        has_only_aged = any(day in new for day in days) and _MOMENT.sub("\0", old) == _MOMENT.sub("\0", new)
        return old if has_only_aged else new
    return new
