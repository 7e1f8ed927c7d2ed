"""Matching the conditions of an old object with those of a new one."""

from collections.abc import Iterator

from driftgate.compare.schemas.pairing import tag_of
from driftgate.compare.schemas.places import Both
from driftgate.schema.equivalence import Likeness
from driftgate.schema.node import Node, anything
from driftgate.schema.solver import Solver
from driftgate.schema.variants import Variant, whole
from driftgate.text import Sentence, listing, say


def changed_guards(
    old: Variant, new: Variant, solver: Solver, identical: Likeness
) -> Iterator[tuple[Node, Both[Node]]]:
    """Each condition with what it demands before and after. A side that lacks it demands nothing."""
    unmatched = list(new.guards)
    for guard in old.guards:
        condition, body = guard.rules["if"], guard.rules["then"]
        tests = (solver.alike, solver.equivalent)
        twin = next((other for same in tests for other in unmatched if same(condition, other.rules["if"])), None)
        if twin:
            unmatched.remove(twin)
        if not twin or not identical(body, twin.rules["then"]):
            yield condition, Both(body, twin.rules["then"] if twin else anything())
    yield from ((guard.rules["if"], Both(anything(), guard.rules["then"])) for guard in unmatched)


def condition_words(condition: Node) -> Sentence:
    is_negated = condition.rules.keys() == {"not"}
    test = whole([condition.rules["not"] if is_negated else condition])
    present = say(f"{{}} {'is' if len(test.required) == 1 else 'are'} present", listing(list(test.required)))
    words = tag_of(test) or (present if test.required and not test.fields else say("its condition holds"))
    return say("unless {}" if is_negated else "when {}", words)
