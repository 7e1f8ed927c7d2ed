"""From two raw schemas to the changes between them. Paths start at the schema, and name no tool yet."""

import json
from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.jobs import SchemaJob, undecided
from driftgate.compare.location import Location
from driftgate.compare.renames import FieldRename
from driftgate.compare.schemas.defects import each, find_defects, find_remote_references, root_defect, surplus
from driftgate.compare.schemas.fields import find_renames
from driftgate.compare.schemas.judge import SAFE, UNDECIDED, Judge, ruled_change
from driftgate.compare.schemas.places import INPUT, OUTPUT, Both, Direction, Place
from driftgate.compare.schemas.questions import Questions
from driftgate.compare.schemas.walk import Walk
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.equivalence import fingerprint
from driftgate.schema.node import Node
from driftgate.schema.reader import read_schema
from driftgate.schema.solver import Solver
from driftgate.schema.variants import whole
from driftgate.text import say

MAX_SAFE_INTEGER = 2**53 - 1


def compare_schemas(job: SchemaJob, seconds: float) -> list[SchemaChange]:
    direction = INPUT if job.keyword == INPUT.keyword else OUTPUT
    if job.is_new:
        return _fatal_defects(job, direction)
    was, now = (root_defect(schema, is_input=direction.is_input) for schema in (job.old, job.new))
    if now and not was:
        return [_defect_change("schema-invalid", direction, direction.root, now)]
    changes = [_defect_change("schema-repaired", direction, direction.root, was)] if was and not now else []
    try:
        changes += _Comparison(job, direction, Budget(seconds)).changes()
    except (OutOfBudget, RecursionError):
        changes.append(undecided(job))
    return changes


def _fatal_defects(job: SchemaJob, direction: Direction) -> list[SchemaChange]:
    """A new schema has no callers. One that clients cannot load still makes them refuse the whole list."""
    if text := root_defect(job.new, is_input=direction.is_input):
        return [_defect_change("schema-invalid", direction, direction.root, text)]
    defects = each(find_defects(read_side(job.new, direction), direction.root))
    return [
        _defect_change("schema-invalid", direction, d.location, d.text) for d in defects if "opaque" in d.node.rules
    ]


def read_side(schema: Any, direction: Direction, *, beyond_safe: bool = False) -> Node:
    """A schema as the verdicts read it. Arguments are an object, even where a broken schema does not say so."""
    schema = schema if isinstance(schema, dict) else {}

    def is_no_bound(bound: float) -> bool:
        return abs(bound) >= MAX_SAFE_INTEGER if beyond_safe else abs(bound) == MAX_SAFE_INTEGER

    return read_schema(
        schema | {"type": "object"} if direction.is_input else schema, formats=True, is_no_bound=is_no_bound
    )


def top_level_renames(question: tuple[Any, Any, float], _seconds: float) -> list[FieldRename]:
    """The question is two input schemas and a threshold."""
    old, new = (whole([read_side(schema, INPUT)]) for schema in question[:2])
    removed, added = [n for n in old.fields if n not in new.fields], [n for n in new.fields if n not in old.fields]
    return find_renames(old, new, removed, added, question[2])


class _Comparison:
    def __init__(self, job: SchemaJob, direction: Direction, budget: Budget) -> None:
        self._job = job
        self._direction = direction
        self._budget = budget
        self._solver = Solver(budget)
        self._sent = Both(job.old, job.new)
        # A producer that stays within the safe integers cannot be caught by a bound beyond them.
        beyond_safe = str(MAX_SAFE_INTEGER) in json.dumps(self._sent[direction.producer])
        self._roots = Both(*(read_side(schema, direction, beyond_safe=beyond_safe) for schema in self._sent))

    def changes(self) -> list[SchemaChange]:
        direction, path = self._direction, self._direction.root
        old, new = (find_defects(root, path) for root in self._roots)
        broken, mended = surplus(new, old), surplus(old, new)
        changes = [_defect_change("schema-invalid", direction, defect.location, defect.text) for defect in broken]
        if not broken:
            changes += [_defect_change("schema-repaired", direction, defect.location, defect.text) for defect in mended]
        unreadable = {defect.node for defect in (*broken, *mended) if "opaque" in defect.node.rules}
        root = Place(Both((self._roots.old,), (self._roots.new,)), path, "", direction)
        walk = Walk(root, self._solver, self._budget, self._job.rename_threshold, unreadable)
        # A malformed keyword is left out, which would read as a constraint dropped.
        invalid = {defect.location for defect in broken if defect.node not in unreadable}
        judged = self._judge(walk, has_new_defects=bool(broken))
        changes += [found for found in judged if found.type == "breaking" or found.location not in invalid]
        if not any(found.evidence == "undecided" for found in changes):
            changes += self._new_remote_references()
        if not any(found.type != "patch" for found in changes):
            changes += self._unexplained_gain(is_all=not walk.notes)
        return changes + list({(note.id, note.location): note for note in walk.notes}.values())

    def _judge(self, walk: Walk, *, has_new_defects: bool) -> list[SchemaChange]:
        direction = self._direction
        questions = Questions(self._solver, direction, walk.absences, walk.stand_ins)
        is_usable = all(isinstance(schema, dict) for schema in self._sent)
        judge = Judge(questions, direction, self._sent if is_usable else None)
        rulings = judge.rule_on(walk.differences)
        rejecting = {d.aspect for d, ruling in rulings.items() if ruling.evidence in ("witness", "rule")}
        doubts = [difference for difference, ruling in rulings.items() if ruling.evidence == "undecided"]
        if has_new_defects or rejecting - {"openness"}:
            return judge.report(rulings | judge.settle(doubts))
        # Closing an object is a break with a rule of its own, and must not pass for, or hide, any other.
        closings = judge.settle([doubt for doubt in doubts if doubt.aspect == "openness"])
        rulings |= closings
        doubts = [doubt for doubt in doubts if doubt not in closings]
        # The walk explains; this decides. Nothing passes unless the schemas as wholes are proven compatible.
        overall = judge.weigh(questions.any_breaking_value(self._roots, ignore_closing=bool(rejecting or closings)))
        if not overall.is_break:
            return judge.report(rulings | dict.fromkeys((d for d in doubts if d.aspect != "openness"), SAFE))
        rulings |= judge.settle(doubts)
        if doubts and overall.evidence == "undecided":
            return judge.report(rulings)
        words = "The input schema changed what it accepts." if direction.is_input else "The possible results changed."
        rule, values = direction.rules["constraint"][0], list(map(fingerprint, self._roots))
        return [*judge.report(rulings), ruled_change(rule, self._direction.root, say(words), overall, values=values)]

    def _new_remote_references(self) -> Iterator[SchemaChange]:
        """Even where no old call reaches one, a client may refuse a schema that it cannot resolve."""
        old, new = (find_remote_references(root, self._direction.root) for root in self._roots)
        for label in sorted(new.keys() - old.keys()):
            description = say("The schema now depends on what cannot be read: {}.", label)
            yield ruled_change("schema-undecided", new[label][0].location, description, UNDECIDED, values=label)

    def _unexplained_gain(self, *, is_all: bool) -> Iterator[SchemaChange]:
        """With nothing else to report, the schemas either accept the same values or differ in a safe way."""
        direction, path = self._direction, self._direction.root
        producer, consumer = self._roots[direction.producer], self._roots[1 - direction.producer]
        if not self._solver.equivalent(consumer, producer):
            description = say(f"The schema of {direction.whole} changed in a way that no caller can fail on.")
            rule = direction.rules["constraint"][1]
            yield change(rule, path, description, values=list(map(fingerprint, self._roots)), evidence="proof")
        elif is_all:
            description = say(f"The schema of {direction.whole} was rewritten, and allows the same values.")
            yield change("schema-rewritten", path, description, evidence="proof")


def _defect_change(rule: str, direction: Direction, path: Location, defect: str) -> SchemaChange:
    state = "is now invalid" if rule == "schema-invalid" else "was invalid and is repaired"
    return change(rule, path, say(f"The schema of {direction.whole} {state}: {{}}.", defect), values=defect)
