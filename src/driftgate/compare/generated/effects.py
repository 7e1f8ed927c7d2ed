"""Finding the arguments that changed the base's request, and no longer change anything."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from driftgate.compare.generated.requests import parts_of
from driftgate.compare.generated.rounds import Attempts, Round
from driftgate.contract.generated import MANY_FIELDS, Call, Contrast, Difference, Kind, Sent

_SHORTEST_MARKER = 4

Fingerprint = frozenset[frozenset[tuple[str, str]]]


def lost_effects(calls: Round) -> Iterator[Difference]:
    effects = _Effects(calls)
    seen_alone = set()
    for contrast in calls.plan.contrasts:
        is_combined = any(call.varies == MANY_FIELDS for _, call in contrast.values)
        # Among fields that each act alone, which one wins is the server's choice.
        if is_combined and contrast.field in seen_alone:
            continue
        if effects.has_any_on_base(contrast):
            seen_alone.add(contrast.field)
            yield from effects.lost(contrast)


class _Effects:
    def __init__(self, calls: Round) -> None:
        self._round = calls
        self._known: dict[tuple[Attempts, str], Fingerprint] = {}

    def has_any_on_base(self, contrast: Contrast) -> bool:
        return len({self._fingerprint(self._round.old, call) for call in contrast.calls} - {frozenset()}) > 1

    def lost(self, contrast: Contrast) -> Iterator[Difference]:
        values = [(value, call) for value, call in contrast.values if self._is_comparable(call)]
        without = contrast.without if contrast.without and self._is_comparable(contrast.without) else None
        if contrast.style == "items":
            if len(values) == len(contrast.values):
                both, *alone = (call for _, call in values)
                yield from self._first_of("item-ignored", contrast, [(both, other) for other in alone])
            return

        # Where only the call without the field changed, the server has begun to spell out a default.
        dropped = [(value, call) for value, call in values if without and self._lost_a_part(call)]
        with_and_without = [(call, without) for _, call in dropped if without]
        two_values = list(combinations((call for _, call in values), 2))
        if len({self._fingerprint(self._round.new, call) for _, call in values}) == 1:
            yield from self._first_of("argument-ignored", contrast, with_and_without + two_values)
            return
        pairs = [(call, without) for value, call in dropped if without and self._is_no_default(contrast, value, call)]
        yield from self._first_of(
            "value-ignored", contrast, pairs + (two_values if contrast.style == "choices" else [])
        )

    def _first_of(self, kind: Kind, contrast: Contrast, pairs: Sequence[tuple[Call, Call]]) -> Iterator[Difference]:
        collapsed = [pair for pair in pairs if self._has_collapsed(*pair)]
        if collapsed:
            call, other = collapsed[0]
            if not self._lost_a_part(call):
                call, other = other, call
            covers = tuple(sorted({each.key for pair in collapsed for each in pair})) if kind == "value-ignored" else ()
            yield Difference(kind, call, (contrast.field,), requests=self._shown(call), other=other, covers=covers)

    def _is_comparable(self, call: Call) -> bool:
        """A change that stumbles over the stand-in's answer may not have come as far as the argument."""
        old, new = self._round.old, self._round.new
        if not old.settled_requests(call) or not new.settled_requests(call):
            return False
        return new.at(call)[0].worked or len(new.settled_requests(call)) >= len(old.settled_requests(call))

    def _has_collapsed(self, one: Call, other: Call) -> bool:
        """Whether the base sent different requests for these calls, and the change sends the same, on that route."""
        old, new = self._round.old, self._round.new
        if self._fingerprint(old, one) == self._fingerprint(old, other):
            return False
        if self._fingerprint(new, one) != self._fingerprint(new, other) or self._leaves_a_trace(one, other):
            return False
        return _is_same_route(old.settled_requests(one), old.settled_requests(other), new.settled_requests(one))

    def _leaves_a_trace(self, one: Call, other: Call) -> bool:
        """Whether a value still goes out, in a place that is otherwise noise."""
        texts = ["\n".join(each.text for each in self._round.new.settled_requests(call)) for call in (one, other)]
        markers = set(_markers(one.arguments)) ^ set(_markers(other.arguments))
        return any((marker in texts[0]) != (marker in texts[1]) for marker in markers)

    def _is_no_default(self, contrast: Contrast, value: Any, call: Call) -> bool:
        """Leaving out a default is harmless. In an update, a field that is left out keeps its old value."""
        if contrast.default is not None:
            return bool(value != contrast.default)
        return any(request.method in ("PUT", "PATCH") for request in self._round.old.settled_requests(call))

    def _lost_a_part(self, call: Call) -> bool:
        old, new = (frozenset().union(*self._fingerprint(side, call)) for side in (self._round.old, self._round.new))
        return not old <= new

    def _fingerprint(self, side: Attempts, call: Call) -> Fingerprint:
        if (side, call.key) not in self._known:
            self._known[side, call.key] = frozenset(map(self._steady_parts, side.settled_requests(call)))
        return self._known[side, call.key]

    def _steady_parts(self, request: Sent) -> frozenset[tuple[str, str]]:
        return frozenset(part for part in parts_of(request).items() if part[0] not in self._round.noise)

    def _shown(self, call: Call) -> tuple[str, str]:
        """The request that the change no longer sends, and the one that it sends in its place."""
        old, new = self._round.old.settled_requests(call), self._round.new.settled_requests(call)
        kept = self._fingerprint(self._round.new, call)
        before = next((request for request in old if self._steady_parts(request) not in kept), old[0])
        return before.shown, next((request for request in new if request.route == before.route), new[-1]).shown


def _is_same_route(one: Sequence[Sent], other: Sequence[Sent], new: Sequence[Sent]) -> bool:
    """Whether the change goes where the base went for one of two calls. On a new route, an argument may act later."""
    steady = {segment for each in one for segment in each.path.split("/")}
    steady &= {segment for each in other for segment in each.path.split("/")}

    def is_like(old: Sent, now: Sent) -> bool:
        """Apart from the segments that the argument filled."""
        before, after = ([segment for segment in each.path.split("/") if segment] for each in (old, now))
        kept = [segment for segment in before if segment in steady]
        has_those = kept == [segment for segment in after if segment in kept]
        return (old.method, old.host) == (now.method, now.host) and has_those and len(after) <= len(before)

    return any(
        all(any(is_like(each, now) for now in new) for each in old)
        and all(any(is_like(each, now) for each in old) for now in new)
        for old in (one, other)
    )


def _markers(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _markers(member)
    elif isinstance(value, str) and len(value) >= _SHORTEST_MARKER:
        yield value
