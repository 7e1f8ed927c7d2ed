"""Deciding which differences are breaks, and on what evidence."""

from dataclasses import dataclass
from typing import Any

from driftgate.compare.changes import Evidence
from driftgate.compare.schemas.directions import Both, Direction
from driftgate.compare.schemas.places import Difference
from driftgate.compare.schemas.questions import Questions
from driftgate.schema.confirm import WitnessCheck
from driftgate.schema.solver import NO_VALUE, Answer, Found
from driftgate.text import Sentence, literal, say


@dataclass(frozen=True)
class Ruling:
    evidence: Evidence
    witness: Any = None
    remark: Sentence | None = None  # follows the finding's description

    @property
    def is_break(self) -> bool:
        return self.evidence != "proof"

    @property
    def is_doubt(self) -> bool:
        return self.evidence == "undecided"


Rulings = dict[Difference, Ruling]

SAFE = Ruling("proof")
BREAKS_BY_RULE = Ruling("rule")
UNDECIDED = Ruling("undecided", remark=say("This could not be shown safe: there is neither a proof nor an example."))


class Judge:
    def __init__(self, questions: Questions, direction: Direction, sent: Both[Any], enforced: Both[Any]) -> None:
        """`sent` holds the raw schemas, and `enforced` the same with what their servers add to them."""
        self._questions = questions
        self._direction = direction
        self._can_validate = isinstance(sent.old, dict) and isinstance(sent.new, dict)
        producer, consumer = direction.producer, direction.consumer
        self._as_sent = WitnessCheck(sent.of(producer), sent.of(consumer), formats=True)
        self._as_enforced = WitnessCheck(
            enforced.of(producer), enforced.of(consumer), formats=True, in_any_dialect=True
        )

    def rule_on_each(self, differences: list[Difference]) -> Rulings:
        rulings: Rulings = {}
        for difference in differences:
            outer = difference.pair.within
            if outer in rulings and rulings[outer].is_break:
                continue  # what lies inside a break would only echo it
            rulings[difference] = self._rule_on(difference)
        return rulings

    def weigh(self, answer: Answer) -> Ruling:
        """A value is a witness only once a second validator agrees, on the schemas as they were sent."""
        if answer is NO_VALUE:
            return SAFE
        if not isinstance(answer, Found):
            return UNDECIDED
        if not self._can_validate:
            return BREAKS_BY_RULE
        if self._as_sent.confirms(answer.value):
            return Ruling("witness", answer.value)
        if self._as_enforced.confirms(answer.value):
            words = "As frameworks enforce the schemas, {} shows it. A plain validator may not agree."
            return Ruling("rule", remark=say(words, literal(answer.value, 200)))
        return UNDECIDED

    def settle(self, doubts: list[Difference]) -> Rulings:
        """A break that is plain at its own place stands, even if another part of the schema foils a whole call."""
        ruling = Ruling("rule", remark=say("No whole call could be confirmed, because of another part of the schema."))
        return {doubt: ruling for doubt in doubts if self._questions.breaks_locally(doubt)}

    def clear(self, doubts: list[Difference]) -> Rulings:
        """For when every old value is proven valid. What remains to ask is whether one loses its fields."""
        # The proof excuses harmless closings, and a model that is closed harmlessly in one place may be in another.
        closings = [doubt for doubt in doubts if doubt.aspect == "undeclared lost"]
        others = [doubt for doubt in doubts if doubt not in closings]
        return self.settle(closings) | {doubt: self._rule_on_siblings(doubt) for doubt in others}

    def _rule_on(self, difference: Difference) -> Ruling:
        if difference.certainty == "excused" or self._extends_a_closed_result(difference):
            return SAFE
        answer = self._questions.breaking_value(difference)
        if isinstance(answer, Found) and difference.is_below_a_rename:
            return BREAKS_BY_RULE
        ruling = self.weigh(answer)
        if ruling.evidence == "witness":
            return ruling
        if difference.certainty == "breaks":
            return BREAKS_BY_RULE
        if ruling.is_break:
            return ruling
        return self._rule_on_siblings(difference)

    def _extends_a_closed_result(self, difference: Difference) -> bool:
        """Callers skip the fields that they do not know, and the old result had nothing under this name."""
        return not self._direction.is_input and difference.aspect == "added" and difference.pair.variants.old.is_closed

    def _rule_on_siblings(self, difference: Difference) -> Ruling:
        """Every old call is still valid. One that is valid only as another variant may yet lose its fields."""
        answer = self._questions.diverted_call(difference)
        if answer is NO_VALUE:
            return SAFE
        if not isinstance(answer, Found):
            return UNDECIDED
        words = "The new schema accepts {} only as another variant, which lacks some of its fields."
        return Ruling("rule", remark=say(words, literal(answer.value, 200)))
