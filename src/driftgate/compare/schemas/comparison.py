"""From two raw schemas to the changes between them. Their locations name no tool yet."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.jobs import SchemaJob, undecided
from driftgate.compare.location import Location
from driftgate.compare.renames import FieldRename, pair_fields
from driftgate.compare.schemas.defects import each, find_defects, find_remote_references, root_defect, surplus
from driftgate.compare.schemas.directions import INPUT, Both, Direction, direction_of
from driftgate.compare.schemas.fields import traits_of
from driftgate.compare.schemas.findings import findings_for, ruled_change, with_distinct_ids
from driftgate.compare.schemas.generator_gaps import even_out_spellings
from driftgate.compare.schemas.generators import zod_behind
from driftgate.compare.schemas.judge import UNDECIDED, Judge, Ruling, Rulings
from driftgate.compare.schemas.places import Place
from driftgate.compare.schemas.questions import Questions
from driftgate.compare.schemas.reading import as_enforced, read_both, read_side
from driftgate.compare.schemas.repairs import Repairer
from driftgate.compare.schemas.walk import Walk
from driftgate.schema.budget import Budget, OutOfBudget
from driftgate.schema.equivalence import fingerprint
from driftgate.schema.solver import Solver
from driftgate.schema.variants import whole
from driftgate.text import say


def compare_schemas(job: SchemaJob, budget: Budget) -> list[SchemaChange]:
    direction = direction_of(job.side)
    if job.is_new:
        return _fatal_defects(job.new, direction)
    old_defect = root_defect(job.old, is_input=direction.is_input)
    new_defect = root_defect(job.new, is_input=direction.is_input)
    if new_defect and not old_defect:
        return [_now_invalid(direction, direction.root, new_defect)]
    changes = []
    if old_defect and not new_defect:
        changes.append(_repaired(direction, direction.root, old_defect))
    try:
        changes += _Comparison(job, direction, budget).changes()
    except (OutOfBudget, RecursionError):
        changes.append(undecided(job))
    return with_distinct_ids(changes)


def rewritten(job: SchemaJob) -> SchemaChange:
    """The one finding for two schemas that differ in spelling alone."""
    direction = direction_of(job.side)
    description = say(f"The schema of {direction.whole} was rewritten, and allows the same values.")
    return change("schema-rewritten", direction.root, description, evidence="proof")


def top_level_renames(question: tuple[Any, Any, float], _budget: Budget) -> list[FieldRename]:
    """The question is two input schemas and a threshold."""
    old_schema, new_schema, threshold = question
    old = whole([read_side(old_schema, INPUT)])
    new = whole([read_side(new_schema, INPUT)])
    removed = [name for name in old.fields if name not in new.fields]
    added = [name for name in new.fields if name not in old.fields]
    return pair_fields(traits_of(old, removed), traits_of(new, added), threshold, by_formula=True)


class _Comparison:
    def __init__(self, job: SchemaJob, direction: Direction, budget: Budget) -> None:
        self._job = job
        self._direction = direction
        self._budget = budget
        self._solver = Solver(budget)
        self._sent = Both(job.old, job.new)
        self._zod = zod_behind(self._sent)
        self._enforced = as_enforced(self._sent)
        self._roots = read_both(self._enforced, direction)
        defects = self._roots.map(lambda root: find_defects(root, direction.root))
        self._broken = surplus(defects.new, defects.old)
        self._mended = surplus(defects.old, defects.new)

    def changes(self) -> list[SchemaChange]:
        walk = self._walk()
        if even_out_spellings(walk.pairs, is_zod=self._zod is not None):
            # All that was learnt about the nodes is out of date.
            self._solver = Solver(self._budget)
            walk = self._walk()

        changes = self._defect_changes()
        changes += self._without_echoes_of_defects(self._judge(walk))
        if not any(found.evidence == "undecided" for found in changes):
            changes += self._new_remote_references()
        if not changes:
            changes += self._unexplained_gain(has_notes=bool(walk.notes))
        return changes + _without_echoes_of_defaults(walk.notes, changes)

    def _walk(self) -> Walk:
        root = Place(self._roots.map(lambda node: (node,)), self._direction.root, "", self._direction)
        unreadable = {defect.node for defect in (*self._broken, *self._mended) if defect.is_unreadable}
        return Walk(root, self._solver, self._budget, self._job.rename_threshold, unreadable, self._zod)

    def _judge(self, walk: Walk) -> list[SchemaChange]:
        """The walk explains, and this decides: nothing passes unless the schemas as wholes are proven compatible."""
        questions = Questions(walk, self._direction, self._solver, self._budget)
        judge = Judge(questions, self._direction, self._sent, self._enforced)

        def report(rulings: Rulings) -> list[SchemaChange]:
            return findings_for(rulings, questions, Repairer(rulings, self._job.new, questions, self._solver))

        # Rule on each difference. One sure break fails the change, and then no proof is needed.
        rulings = judge.rule_on_each(walk.differences)
        doubts = [difference for difference, ruling in rulings.items() if ruling.is_doubt]
        has_sure_break = any(ruling.is_break and not ruling.is_doubt for ruling in rulings.values())
        if has_sure_break or self._broken:
            return report(rulings | judge.settle(doubts))

        # Prove the whole. That clears the doubts too, except where a valid call may still lose fields.
        overall = judge.weigh(questions.any_breaking_value(self._roots))
        if not overall.is_break:
            return report(rulings | judge.clear(doubts))

        # Explain what is left: by the doubts if they can, and otherwise at the top of the schema.
        findings = report(rulings | judge.settle(doubts))
        if doubts and overall.is_doubt:
            return findings
        return [*findings, self._unexplained_break(overall)]

    def _unexplained_break(self, ruling: Ruling) -> SchemaChange:
        description = say("The possible results changed.")
        if self._direction.is_input:
            description = say("The input schema changed what it accepts.")
        rule = self._direction.rules["constraint"].breaking
        return ruled_change(rule, self._direction.root, description, ruling, values=self._fingerprints())

    def _unexplained_gain(self, *, has_notes: bool) -> Iterator[SchemaChange]:
        """With nothing else to report, the schemas either accept the same values or differ in a safe way."""
        direction = self._direction
        if not self._solver.equivalent(self._roots.of(direction.consumer), self._roots.of(direction.producer)):
            description = say(f"The schema of {direction.whole} changed in a way that no caller can fail on.")
            rule = direction.rules["constraint"].safe
            yield change(rule, direction.root, description, values=self._fingerprints(), evidence="proof")
        elif not has_notes:
            yield rewritten(self._job)

    def _fingerprints(self) -> list[str]:
        return list(self._roots.map(fingerprint))

    def _defect_changes(self) -> list[SchemaChange]:
        if self._broken:
            return [_now_invalid(self._direction, defect.location, defect.text) for defect in self._broken]
        return [_repaired(self._direction, defect.location, defect.text) for defect in self._mended]

    def _without_echoes_of_defects(self, findings: list[SchemaChange]) -> list[SchemaChange]:
        """A malformed keyword is left out of the schema, which would read as a constraint dropped."""
        malformed = {defect.location for defect in self._broken if not defect.is_unreadable}
        return [found for found in findings if found.type == "breaking" or found.location not in malformed]

    def _new_remote_references(self) -> Iterator[SchemaChange]:
        """Even where no old call reaches one, a client may refuse a schema that it cannot resolve."""
        old, new = self._roots.map(lambda root: find_remote_references(root, self._direction.root))
        for label in sorted(new.keys() - old.keys()):
            shallowest = new[label][0]
            description = say("The schema now depends on what cannot be read: {}.", label)
            yield ruled_change("schema-undecided", shallowest.location, description, UNDECIDED, values=label)


def _without_echoes_of_defaults(notes: list[SchemaChange], findings: list[SchemaChange]) -> list[SchemaChange]:
    told = {found.location for found in findings if found.rule == "output-field-gained-default"}
    return [note for note in notes if note.rule != "default-changed" or note.location not in told]


def _fatal_defects(schema: Any, direction: Direction) -> list[SchemaChange]:
    """A new schema has no callers. One that clients cannot load still makes them refuse the whole list."""
    if text := root_defect(schema, is_input=direction.is_input):
        return [_now_invalid(direction, direction.root, text)]
    defects = each(find_defects(read_side(schema, direction), direction.root))
    fatal = [defect for defect in defects if defect.is_unreadable]
    return with_distinct_ids([_now_invalid(direction, defect.location, defect.text) for defect in fatal])


def _now_invalid(direction: Direction, location: Location, defect: str) -> SchemaChange:
    description = say(f"The schema of {direction.whole} is now invalid: {{}}.", defect)
    return change("schema-invalid", location, description, values=defect)


def _repaired(direction: Direction, location: Location, defect: str) -> SchemaChange:
    description = say(f"The schema of {direction.whole} was invalid and is repaired: {{}}.", defect)
    return change("schema-repaired", location, description, values=defect)
