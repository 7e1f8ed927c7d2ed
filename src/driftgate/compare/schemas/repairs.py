"""Rewriting an old call so that the new schema accepts it."""

import json
from collections.abc import Iterator
from typing import Any

from driftgate.compare.schemas.judge import Ruling, Rulings
from driftgate.compare.schemas.places import Difference, Repair
from driftgate.compare.schemas.questions import Questions
from driftgate.schema.confirm import WitnessCheck
from driftgate.schema.solver import Found, Solver
from driftgate.schema.values import is_larger_than

_MAX_EXAMPLE_PARTS = 200
_MAX_REPAIRS = 200  # each example takes all of them


class Repairer:
    """Applies all the repairs of one input schema to a call: one of them alone may leave the call invalid."""

    def __init__(self, rulings: Rulings, new_schema: Any, questions: Questions, solver: Solver) -> None:
        self._breaks = [difference for difference, ruling in rulings.items() if ruling.is_break and difference.repair]
        self._questions = questions
        self._solver = solver
        # The schema `false` rejects everything, which leaves the question whether the new schema accepts.
        self._validity = WitnessCheck(new_schema, False, formats=True)

    def rewritten_call(self, difference: Difference, ruling: Ruling) -> str | None:
        """A call that the difference is about, as JSON and mended. `None` unless the new schema accepts it."""
        if difference.repair is None or difference.repair.is_omission or difference.is_below_a_rename:
            return None
        if len(self._breaks) > _MAX_REPAIRS:
            return None
        old_call = self._old_call(difference, ruling)
        if old_call is None or is_larger_than(old_call, _MAX_EXAMPLE_PARTS):
            return None
        call = self._mended(old_call)
        if is_larger_than(call, _MAX_EXAMPLE_PARTS) or not self._validity.confirms(call):
            return None
        return json.dumps(call, ensure_ascii=False)

    def _old_call(self, difference: Difference, ruling: Ruling) -> Any:
        if ruling.evidence == "witness":
            return ruling.witness
        example = self._questions.example(difference)
        if isinstance(example, Found):
            return example.value
        return None

    def _mended(self, old_call: Any) -> Any:
        call = _copy(old_call)
        # Find every object first: the way to it goes by the old names.
        edits = []
        for difference in self._breaks:
            if difference.repair is not None:
                edits += [(target, difference.repair) for target in self._objects_at(difference, call, old_call)]
        for target, repair in edits:
            self._apply(repair, target)
        return call

    def _objects_at(self, difference: Difference, call: Any, old_call: Any) -> Iterator[dict[str, Any]]:
        """The objects in the call that belong to the difference's place and variant."""
        targets, originals = [call], [old_call]
        for _, step in reversed(list(difference.pair.place.ancestors())):
            targets = _parts(targets, step.part)
            originals = _parts(originals, step.part)
        for target, original in zip(targets, originals, strict=True):
            # The evaluator remembers values by their identity, so it never sees the copy that we go on to change.
            if isinstance(target, dict) and self._solver.evaluator.accepts(difference.pair.variants.old.node, original):
                yield target

    def _apply(self, repair: Repair, target: dict[str, Any]) -> None:
        if repair.fill_from is not None:
            example = self._solver.find(repair.fill_from)
            if isinstance(example, Found):
                target.setdefault(repair.name, _copy(example.value))
        elif repair.name in target:
            value = target.pop(repair.name)
            if repair.new_name is not None:
                target[repair.new_name] = value


def _parts(containers: list[Any], wanted: str | int | None) -> list[Any]:
    """The items or members under one index or name, or all of them for `None`."""
    found = []
    for container in containers:
        if isinstance(container, list):
            found += [item for index, item in enumerate(container) if wanted in (None, index)]
        elif isinstance(container, dict):
            found += [member for name, member in container.items() if wanted in (None, name)]
    return found


def _copy(value: Any) -> Any:
    """A copy in which no two parts are the same object."""
    return json.loads(json.dumps(value))
