"""Deciding which differences are breaks, which are safe changes and which are only spelling."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from driftgate.compare.changes import Evidence, Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.rules import RULES
from driftgate.compare.schemas.places import Both, Difference, Direction
from driftgate.compare.schemas.questions import Questions, is_out_of_reach
from driftgate.schema.confirm import WitnessCheck
from driftgate.schema.solver import NO_VALUE, Answer, Found
from driftgate.schema.values import is_larger_than
from driftgate.text import Sentence, listing, literal, say

_MAX_EXAMPLE_PARTS = 200


class Ruling(NamedTuple):
    evidence: Evidence
    witness: Any = None
    remark: Sentence | None = None

    @property
    def is_break(self) -> bool:
        return self.evidence != "proof"


SAFE = Ruling("proof")
UNDECIDED = Ruling("undecided", remark=say("This could not be shown safe: there is neither a proof nor an example."))


class Judge:
    def __init__(self, questions: Questions, direction: Direction, sent: Both[Any] | None) -> None:
        """`sent` holds the raw schemas, if both are ones that a validator can be asked about."""
        self._questions = questions
        self._direction = direction
        self._checks: list[WitnessCheck] = []
        if sent:
            accepting, rejecting = sent[direction.producer], sent[1 - direction.producer]
            self._checks = [WitnessCheck(accepting, rejecting, formats=True, in_any_dialect=on) for on in (False, True)]

    def rule_on(self, differences: list[Difference]) -> dict[Difference, Ruling]:
        rulings: dict[Difference, Ruling] = {}
        for difference in differences:
            outer = difference.pair.within
            if outer not in rulings or not rulings[outer].is_break:
                rulings[difference] = self._rule_on(difference)
        return rulings

    def weigh(self, answer: Answer) -> Ruling:
        """A value is a witness only once a second validator agrees, on the schemas as they were sent."""
        if not isinstance(answer, Found):
            return SAFE if answer is NO_VALUE else UNDECIDED
        if not self._checks:
            return Ruling("rule")
        plain, in_any_dialect = self._checks
        if plain.confirms(answer.value):
            return Ruling("witness", answer.value)
        if in_any_dialect.confirms(answer.value):
            return Ruling(
                "rule",
                remark=say("Validators differ on this dialect's formats, but {} shows it.", literal(answer.value, 200)),
            )
        return UNDECIDED

    def settle(self, doubts: list[Difference]) -> dict[Difference, Ruling]:
        """A break that is plain at its own place stands, even if another part of the schema foils a whole call."""
        remark = say("No whole call could be confirmed, because of another part of the schema.")
        return {doubt: Ruling("rule", remark=remark) for doubt in doubts if self._questions.breaks_locally(doubt)}

    def _rule_on(self, difference: Difference) -> Ruling:
        if difference.aspect == "added" and not self._direction.is_input and difference.pair.variants.old.is_closed:
            return SAFE
        answer = self._questions.breaking_value(difference)
        ruling = Ruling("rule") if isinstance(answer, Found) and is_out_of_reach(difference) else self.weigh(answer)
        return Ruling("rule") if difference.certainty == "breaks" and ruling.evidence != "witness" else ruling

    def report(self, rulings: dict[Difference, Ruling]) -> list[SchemaChange]:
        """One change for each cause, however many variants and conditions the walk met it in."""
        causes: dict[tuple[Location, str], list[Difference]] = {}
        for difference in rulings:
            causes.setdefault((difference.location, json.dumps(difference.values)), []).append(difference)
        changes = []
        for sightings in causes.values():
            if breaks := [difference for difference in sightings if rulings[difference].is_break]:
                breaks.sort(key=lambda difference: rulings[difference].evidence == "undecided")
                changes.append(self._break(breaks, rulings[breaks[0]]))
            elif safe := [difference for difference in sightings if self._is_worth_telling(difference)]:
                description = _in_context(safe[0].safe_description or safe[0].description, safe)
                rule = self._direction.rules[safe[0].aspect][1]
                changes.append(change(rule, safe[0].location, description, values=_identity(safe), evidence="proof"))
        return changes

    def _is_worth_telling(self, difference: Difference) -> bool:
        if difference.pair.within or difference.certainty == "quiet":
            return False
        return difference.certainty == "reported" or self._questions.has_effect(difference)

    def _break(self, sightings: list[Difference], ruling: Ruling) -> SchemaChange:
        first = sightings[0]
        rule = self._direction.rules[first.aspect][0]
        migration = None
        if self._direction.is_input and ruling.evidence != "undecided":
            advice = first.advice or RULES[rule].advice()
            migration = Migration(advice, first.is_automated, self._repaired_call(first, ruling))
        description = _in_context(first.description, sightings)
        details = {"migration": migration, "confidence": first.confidence, "renamed_to": first.renamed_to}
        return ruled_change(rule, first.location, description, ruling, values=_identity(sightings), **details)

    def _repaired_call(self, difference: Difference, ruling: Ruling) -> str | None:
        if difference.repair is None or is_out_of_reach(difference):
            return None
        call = Found(ruling.witness) if ruling.evidence == "witness" else self._questions.example(difference)
        if not isinstance(call, Found):
            return None
        keys = [step.key for _, step in difference.pair.place.ancestors()][::-1]
        repaired = _repair(call.value, keys, difference.repair)
        return None if is_larger_than(repaired, _MAX_EXAMPLE_PARTS) else json.dumps(repaired, ensure_ascii=False)


def ruled_change(rule: str, location: Location, description: Sentence, ruling: Ruling, **details: Any) -> SchemaChange:
    return change(
        "schema-undecided" if ruling.evidence == "undecided" else rule,
        location,
        say("{} {}", description, ruling.remark) if ruling.remark else description,
        evidence=ruling.evidence,
        witness=ruling.witness,
        **details,
    )


def _contexts(sightings: list[Difference]) -> list[Sentence]:
    """The variants and conditions that the change is confined to, if it is."""
    chains = [difference.pair.contexts for difference in sightings]
    return sorted({listing(list(chain)) for chain in chains}) if all(chains) else []


def _identity(sightings: list[Difference]) -> Any:
    return [sightings[0].values, _contexts(sightings)]


def _in_context(description: Sentence, sightings: list[Difference]) -> Sentence:
    contexts = _contexts(sightings)
    return say("{} This applies {}.", description, listing(contexts, 3)) if contexts else description


def _repair(value: Any, keys: list[str | int | None], repair: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    if not keys:
        return repair(value) if isinstance(value, dict) else value
    key, *rest = keys
    if isinstance(value, list):
        return [_repair(item, rest, repair) if key in (None, index) else item for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {name: _repair(item, rest, repair) if key in (None, name) else item for name, item in value.items()}
    return value
