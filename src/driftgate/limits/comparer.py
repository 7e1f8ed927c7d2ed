"""Comparisons with a bound on their time and memory, however hard the schemas are."""

from collections.abc import Sequence
from time import monotonic

from driftgate.compare.changes import SchemaChange
from driftgate.compare.contracts import compare_contracts
from driftgate.compare.jobs import SchemaJob, undecided
from driftgate.contract.equality import sorted_json
from driftgate.contract.model import Contract

SECONDS_PER_CHECK = 6.5
# An ordinary schema takes a few milliseconds. Each one that is decided earns this, so no list fails for size alone.
_SECONDS_PER_SCHEMA = 0.02
_BATCH = 200
_FIRST_TRY_SECONDS = 0.5


class Comparer:
    """One budget, shared by every contract that a check compares."""

    def __init__(self, rename_threshold: float) -> None:
        self._rename_threshold = rename_threshold
        self._seconds_left = SECONDS_PER_CHECK

    def compare(self, old: Contract, new: Contract, server: str) -> list[SchemaChange]:
        return [found.on_server(server) for found in compare_contracts(old, new, self._run, self._rename_threshold)]

    def _run(self, jobs: Sequence[SchemaJob]) -> list[list[SchemaChange]]:
        if not jobs:
            return []
        from driftgate.compare.schemas.comparison import compare_schemas
        from driftgate.limits.worker import run_each
        from driftgate.schema import engine

        engine.load()
        keys = [sorted_json(job) for job in jobs]
        distinct = dict(sorted(zip(keys, jobs, strict=True), key=lambda entry: len(entry[0])))
        deadline = monotonic() + self._seconds_left
        # Small ones first and a short first try for each, so that a hard schema cannot starve the easy ones behind it.
        first_try = min(_FIRST_TRY_SECONDS, self._seconds_left / 10) if len(distinct) > 1 else SECONDS_PER_CHECK
        answers: dict[str, list[SchemaChange] | None] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = list(distinct)[start : start + _BATCH]
            found = run_each(compare_schemas, [distinct[key] for key in batch], first_try, deadline)
            answers.update(zip(batch, found, strict=True))
            deadline += _SECONDS_PER_SCHEMA * sum(map(_is_settled, found))
        hard = [key for key, answer in answers.items() if len(distinct) > 1 and not _is_settled(answer)]
        for index, key in enumerate(hard):
            share = (deadline - monotonic()) / min(len(hard) - index, 3)
            answers[key] = run_each(compare_schemas, [distinct[key]], share, deadline)[0] or answers[key]
        self._seconds_left = max(_FIRST_TRY_SECONDS, min(self._seconds_left, deadline - monotonic()))
        return [[undecided(distinct[key])] if (answer := answers[key]) is None else answer for key in keys]


def _is_settled(answer: list[SchemaChange] | None) -> bool:
    return answer is not None and all(found.evidence != "undecided" for found in answer)
