"""Filling in a call's arguments: `${DRIFTGATE_SCRATCH}`, and `${calls.ID.PATH}` for a value of an earlier result.

No other variable expands here, so a baseline's calls cannot send a secret of the machine to a server.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from driftgate.contract.model import Item
from driftgate.launch.environment import SCRATCH
from driftgate.observe.calls.results import json_of

_REFERENCE = re.compile(rf"\$\$\{{|\$\{{({SCRATCH}|calls\.[^}}]*)\}}")
_INDEX = re.compile(r"[0-9]{1,9}")


class MissingValue(Exception):
    """The earlier call failed, or its result has no such value."""

    def __init__(self, reference: str) -> None:
        super().__init__(reference)
        self.reference = reference


class Arguments:
    def __init__(self, scratch: Path | None, results: Mapping[str, Item]) -> None:
        self._scratch = scratch
        self._results = results  # by the id of their call

    def filled(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.filled(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.filled(item) for item in value]
        if not isinstance(value, str):
            return value
        # A reference that stands alone keeps its JSON type.
        if alone := _REFERENCE.fullmatch(value):
            return self._value(alone)
        return _REFERENCE.sub(self._text, value)

    def _text(self, reference: re.Match[str]) -> str:
        value = self._value(reference)
        if isinstance(value, str):
            return value
        return json.dumps(value)

    def _value(self, reference: re.Match[str]) -> Any:
        name = reference[1]
        if name is None:
            return "${"
        if name == SCRATCH:
            return str(self._scratch)
        _, call_id, *path = name.split(".")
        for source in json_of(self._results.get(call_id, {})):
            try:
                return _follow(source, path)
            except LookupError:
                continue
        raise MissingValue(reference[0])


def _follow(value: Any, path: list[str]) -> Any:
    for key in path:
        if isinstance(value, list) and _INDEX.fullmatch(key):
            value = value[int(key)]
        elif isinstance(value, dict):
            value = value[key]
        else:
            raise LookupError(key)
    return value
