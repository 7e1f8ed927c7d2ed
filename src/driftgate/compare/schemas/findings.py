"""Wording the rulings as findings: one for each cause, however many variants and conditions it was met in."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from driftgate.compare.changes import Migration, SchemaChange, change, digest
from driftgate.compare.location import Location
from driftgate.compare.rules import RULES
from driftgate.compare.schemas.judge import Ruling, Rulings
from driftgate.compare.schemas.places import Difference
from driftgate.compare.schemas.questions import Questions
from driftgate.compare.schemas.repairs import Repairer
from driftgate.schema.variants import Variant
from driftgate.text import Sentence, listing, say


def findings_for(rulings: Rulings, questions: Questions, repairer: Repairer) -> list[SchemaChange]:
    findings = []
    for sightings in _by_cause(rulings):
        breaks = [difference for difference in sightings if rulings[difference].is_break]
        if breaks:
            breaks.sort(key=lambda difference: rulings[difference].is_doubt)
            findings.append(_breaking_finding(breaks, rulings[breaks[0]], repairer))
            continue
        safe = [difference for difference in sightings if _is_worth_telling(difference, questions)]
        if safe:
            findings.append(_safe_finding(safe))
    return findings


def ruled_change(rule: str, location: Location, description: Sentence, ruling: Ruling, **details: Any) -> SchemaChange:
    if ruling.is_doubt:
        rule = "schema-undecided"
    if ruling.remark:
        description = say("{} {}", description, ruling.remark)
    return change(rule, location, description, evidence=ruling.evidence, witness=ruling.witness, **details)


def with_distinct_ids(findings: list[SchemaChange]) -> list[SchemaChange]:
    """A field named `a.properties.b` prints like a nested one. Where that makes two ids equal, it gets another."""
    distinct = {(finding.id, finding.location): finding for finding in findings}
    uses = Counter(finding.id for finding in distinct.values())
    result = []
    for finding in distinct.values():
        steps = finding.location.steps
        if uses[finding.id] > 1 and any("." in step for step in steps):
            finding = replace(finding, id=digest(finding.id, steps))
        result.append(finding)
    return result


def _by_cause(rulings: Rulings) -> list[list[Difference]]:
    causes: dict[tuple[Location, str], list[Difference]] = {}
    for difference in rulings:
        cause = (difference.location, json.dumps(difference.values))
        causes.setdefault(cause, []).append(difference)
    return list(causes.values())


def _is_worth_telling(difference: Difference, questions: Questions) -> bool:
    if difference.pair.within or difference.certainty == "quiet":
        return False
    if difference.certainty in ("reported", "excused"):
        return True
    return questions.has_effect(difference)


def _safe_finding(sightings: list[Difference]) -> SchemaChange:
    first = sightings[0]
    rule = first.pair.place.direction.rules[first.aspect].safe
    description = _in_context(first.safe_description or first.description, sightings)
    return change(rule, first.location, description, values=_identity(sightings), evidence="proof")


def _breaking_finding(sightings: list[Difference], ruling: Ruling, repairer: Repairer) -> SchemaChange:
    first = sightings[0]
    rule = first.pair.place.direction.rules[first.aspect].breaking
    was_deprecated = all(difference.was_deprecated for difference in sightings)
    migration = None
    if was_deprecated and first.aspect == "removed":
        migration = Migration(say("It was deprecated before. If callers have had time to move, accept the removal."))
    elif first.pair.is_input and not ruling.is_doubt:
        advice = first.advice or RULES[rule].advice()
        migration = Migration(advice, first.is_automated, repairer.rewritten_call(first, ruling))
    finding = ruled_change(
        rule,
        first.location,
        _in_context(first.description, sightings),
        ruling,
        values=_identity(sightings),
        migration=migration,
        confidence=first.confidence,
        renamed_to=first.renamed_to,
        was_deprecated=was_deprecated,
    )
    if first.id_rule and not ruling.is_doubt:
        return replace(finding, id=digest(first.id_rule, finding.path, _identity(sightings)))
    return finding


def _contexts(sightings: list[Difference]) -> list[Sentence]:
    """The variants and conditions that the change is confined to, if it is."""
    chains = [difference.pair.contexts for difference in sightings]
    if not all(chains):
        return []
    return sorted({listing(list(chain)) for chain in chains})


def _identity(sightings: list[Difference]) -> Any:
    return [sightings[0].values, _contexts(sightings)]


def _in_context(description: Sentence, sightings: list[Difference]) -> Sentence:
    contexts = _contexts(sightings)
    if not contexts or _covers_its_union(sightings):
        return description
    return say("{} This applies {}.", description, listing(contexts, 3))


def _covers_its_union(sightings: list[Difference]) -> bool:
    """Whether the change is in every variant of one union, so that naming them would add nothing."""
    seen: set[Variant] = set()
    union: set[Variant] = set()
    for difference in sightings:
        pair = difference.pair
        above = [outer for outer, _ in pair.place.ancestors()]
        choices = [choice for choice in (pair, *above) if choice.siblings]
        if len(pair.contexts) != 1 or len(choices) != 1:
            return False
        seen.add(choices[0].variants.new)
        union.update(choices[0].siblings)
    return union <= seen
