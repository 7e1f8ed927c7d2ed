"""Filling in a call's arguments: `${DRIFTGATE_SCRATCH}`, and `${calls.ID.PATH}` for a value of an earlier result.

No other variable expands here, so a baseline's calls cannot send a secret of the machine to a server.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from driftgate.contract.model import Item
from driftgate.launch.references import SCRATCH, Reference, references_in, substituted
from driftgate.launch.secrets import Secret, secrets_in
from driftgate.observe.calls.results import json_of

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
        self.secrets: set[Secret] = set()  # among the values that were taken from results

    def filled(self, value: Any, name: str = "") -> Any:
        """`name` is the key that the value stands under."""
        if isinstance(value, dict):
            return {key: self.filled(member, key) for key, member in value.items()}
        if isinstance(value, list):
            return [self.filled(item, name) for item in value]
        if not isinstance(value, str):
            return value
        # A reference that stands alone keeps its JSON type.
        references = references_in(value)
        if references and references[0].text == value:
            return self._value(references[0], name)
        return substituted(value, lambda reference: _as_text(self._value(reference, name)))

    def _value(self, reference: Reference, name: str) -> Any:
        if reference.variable == SCRATCH:
            return str(self._scratch)
        if reference.call is None:
            return reference.text
        _, call_id, *path = reference.call.split(".")
        for source in json_of(self._results.get(call_id, {})):
            try:
                value = _follow(source, path)
            except LookupError:
                continue
            text = _as_text(value)
            self.secrets.update(secrets_in(text, name), secrets_in(text, ".".join(path[-1:])))
            return value
        raise MissingValue(reference.text)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _follow(value: Any, path: list[str]) -> Any:
    for key in path:
        if isinstance(value, list) and _INDEX.fullmatch(key):
            value = value[int(key)]
        elif isinstance(value, dict):
            value = value[key]
        else:
            raise LookupError(key)
    return value
