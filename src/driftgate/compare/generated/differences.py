"""How one round of calls went differently on the two servers, and which of those differences to tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from driftgate.compare.calls.same_day import hollowed_places
from driftgate.compare.generated.effects import lost_effects
from driftgate.compare.generated.requests import own_headers, paired
from driftgate.compare.generated.rounds import Round
from driftgate.contract.calls import OUTCOME_WORDS, CallRecord
from driftgate.contract.generated import HIDDEN, MANY_FIELDS, SECRET, VOLATILE, Attempt, Difference, Kind, Sent
from driftgate.contract.shape_differences import Difference as ShapeDifference
from driftgate.contract.shape_differences import result_differences
from driftgate.contract.shapes import CONTENT

FAILURES: tuple[Kind, ...] = ("no-answer", "invalid", "fails", "crashes")
NO_REQUEST = "no request"

_READS = ("GET", "HEAD", "OPTIONS")
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]*")
# What a missing value becomes in a string.
_NOTHING = re.compile(r'(\w+ )?"?(|None|null|undefined|\[object \w+\])"?')
_CHANGED_FIELDS_TOLD = 3


def differences(calls: Round) -> list[Difference]:
    """Everything that differs, call by call. Chance and earlier calls may have caused any of it."""
    found: list[Difference] = []
    for old in calls.old:
        if calls.new.at(old.call):
            found += _CallComparison(calls, old).differences()
    return [*found, *lost_effects(calls)]


def one_for_each_cause(found: Sequence[Difference]) -> list[Difference]:
    """The differences of one target, without those that only repeat another or follow from it."""
    ignored = [each.subject[0] for each in found if each.kind == "argument-ignored"]
    has_a_break = any(not each.is_harmless for each in found)
    groups: dict[tuple[str, ...], list[Difference]] = {}
    for each in found:
        follows = each.kind.endswith("-ignored") and any(_is_part_of(each, field) for field in ignored)
        if not follows and not (has_a_break and each.is_harmless and each.kind != "prints"):
            groups.setdefault(_cause(each), []).append(each)

    told = [each for group in groups.values() for each in _told_of(group)]
    changed_fields = [each for each in told if each.kind == "field-changed"]
    return [each for each in told if each not in changed_fields[_CHANGED_FIELDS_TOLD:]]


def in_words(attempt: Attempt) -> str:
    """What came of a call, for a report."""
    detail = attempt.detail if attempt.crash in attempt.detail else attempt.crash
    return ": ".join(filter(None, [OUTCOME_WORDS[attempt.outcome], detail]))


def _cause(difference: Difference) -> tuple[str, ...]:
    if difference.kind in ("field-changed", "header-lost"):
        return difference.kind, difference.subject[0]
    if difference.is_harmless:
        return (difference.kind,)
    return difference.kind, *difference.subject


def _is_part_of(difference: Difference, field: str) -> bool:
    label = difference.subject[0]
    return label.startswith((f"{field}.", f"{field}[")) or (label == field and difference.kind != "argument-ignored")


def _told_of(group: list[Difference]) -> list[Difference]:
    """Where the plainest call shows it, the others add nothing. Otherwise each field that brings it on is told."""
    first = group[0]
    if first.kind not in (*FAILURES, "no-request", "write-became-read") or not first.call.varies:
        return [first]
    by_field: dict[str, list[Difference]] = {}
    for each in group:
        if not any(each.call.varies.startswith((f"{field}.", f"{field}[")) for field in by_field):
            by_field.setdefault(each.call.varies, []).append(each)
    if len(by_field) > 1:
        by_field.pop(MANY_FIELDS, None)
    return [replace(same[0], covers=tuple(sorted(each.call.key for each in same))) for same in by_field.values()]


class _CallComparison:
    """One call, as each server first answered it."""

    def __init__(self, calls: Round, old: Attempt) -> None:
        self._round = calls
        self._old, self._new = old, calls.new.at(old.call)[0]
        self._sent_before, self._sent_now = calls.old.first_requests(old.call), calls.new.first_requests(old.call)

    def differences(self) -> Iterator[Difference]:
        if self._new.record.prints and not any(attempt.record.prints for attempt in self._round.old):
            yield self._difference("prints")
        if kind := self._failure():
            if set(self._new.blocked) - set(self._old.blocked):
                yield self._difference("blocked", *self._new.blocked[:1])
            elif self._fails_every_time() and (kind != "fails" or self._old.call.varies != MANY_FIELDS):
                yield self._difference(kind)
            return
        yield from self._request_differences()
        yield from self._result_differences()

    def _failure(self) -> Kind | None:
        old, new = self._old, self._new
        was_fed = bool(self._round.apis.answered(new))
        if old.is_answered and new.outcome == "no-answer":
            return "no-answer"
        if old.is_answered and new.outcome == "invalid" and not (new.breaks_schema and was_fed):
            return "invalid"
        if self._has_crashed(new) and not self._has_crashed(old) and not _is_only_told_better(old, new):
            return "crashes"
        if new.worked or self._sent_now:
            return None
        if self._sent_before or (old.worked and not was_fed):
            return "fails"
        return None

    def _has_crashed(self, attempt: Attempt) -> bool:
        return bool(attempt.crash) and not (attempt.may_be_the_data and self._round.apis.answered(attempt))

    def _fails_every_time(self) -> bool:
        """A call that also works, when it is made again, fails by chance or because of an earlier one."""
        return all(
            not each.worked or each.crash == self._new.crash != "" for each in self._round.new.at(self._old.call)
        )

    def _request_differences(self) -> Iterator[Difference]:
        if not self._sent_before:
            return
        if not self._sent_now:
            if not self._may_be_cached():
                yield self._difference("no-request", requests=(self._sent_before[-1].shown, NO_REQUEST))
            return
        if write := self._lost_write():
            yield self._difference("write-became-read", requests=(write.shown, self._sent_now[-1].shown))
        for old, new in paired(self._sent_before, self._sent_now):
            if new is not None:
                yield from self._header_differences(old, new)
            if new is not None and old.route == new.route:
                yield from self._field_differences(old, new)
            elif new is not None or self._new.worked:
                routes = [" ".join(each.route) for each in (old, new) if each]
                yield self._difference("route-changed", *routes, requests=(old.shown, new.shown if new else NO_REQUEST))

    def _may_be_cached(self) -> bool:
        """Whether these are only reads that the change has made for another call."""
        made = {request.shown for request in self._round.new.every_request}
        return all(request.method in _READS and request.shown in made for request in self._sent_before)

    def _lost_write(self) -> Sent | None:
        """Behind a new lookup, whose made-up answer may have stopped the call, a write is not lost."""
        writes = [request for request in self._sent_before if request.method not in _READS]
        if not writes or self._round.plan.only_reads or any(each.method not in _READS for each in self._sent_now):
            return None
        has_stumbled = not self._new.worked and in_words(self._new) != in_words(self._old)
        known_paths = {request.path for request in self._sent_before}
        if has_stumbled or any(request.path not in known_paths for request in self._sent_now):
            return None
        return writes[0]

    def _header_differences(self, old: Sent, new: Sent) -> Iterator[Difference]:
        def lost(kind: Kind, name: str, *more: str) -> Difference:
            before, after = (_with_header(request, name) for request in (old, new))
            return self._difference(kind, name, *more, requests=(before, after))

        places = _credential_places(old)
        if places and not any(map(_credential_places, self._sent_now)):
            yield lost("credential-lost", places[0])
            return
        if old.route != new.route:
            return
        for name in places:
            if _has_lost_credential(name, old, new):
                yield lost("credential-lost", name)
            elif " " in old.headers.get(name, "") and " " not in new.headers[name]:
                yield lost("scheme-lost", name)
        for name, value in own_headers(old).items():
            is_gone = _NOTHING.fullmatch(own_headers(new).get(name, "")) and not _NOTHING.fullmatch(value)
            if is_gone and name not in places and self._is_steady(old, name):
                yield lost("header-lost", name, value)
        if _has_lost_json_type(old, new):
            yield lost("header-lost", "content-type")

    def _is_steady(self, request: Sent, header: str) -> bool:
        """Whether the base sends this very header on this route, whatever the arguments."""
        on_route = (each for each in self._round.old.every_request if each.route == request.route)
        value = request.headers[header]
        return VOLATILE not in value and all(each.headers.get(header) == value for each in on_route)

    def _field_differences(self, old: Sent, new: Sent) -> Iterator[Difference]:
        headers = {f"header {name}": value for name, value in own_headers(old).items() if name in new.headers}
        for name, before in {**old.fields, **headers}.items():
            header = name.removeprefix("header ")
            after = new.headers[header] if name in headers else new.fields.get(name)
            # A field that held nothing is as good as none, and a version is usually the server's own.
            is_same = _VERSION.sub("", before) == _VERSION.sub("", after or "")
            if is_same or name in self._round.noise or VOLATILE in before or before in ("null", "[]", "{}", '""'):
                continue
            shown = (
                (_with_header(old, header), _with_header(new, header)) if name in headers else (old.shown, new.shown)
            )
            yield self._difference("field-changed", name, before, *filter(None, [after]), requests=shown)

    def _result_differences(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        if not old.worked:
            return
        losses = _losses(old.record, new.record)
        if self._round.apis.answered(old) or self._round.apis.answered(new):
            if losses or not new.worked:
                yield self._difference("answer-read-differently", *(".".join(loss.steps) for loss in losses[:1]))
            return
        # One that a later attempt does not show comes by chance.
        later = zip(self._round.old.at(old.call)[1:], self._round.new.at(old.call)[1:], strict=False)
        for before, after in later:
            if before.worked and after.worked:
                losses = [loss for loss in losses if loss in _losses(before.record, after.record)]
        for loss in losses:
            yield self._difference("result-lost", loss.kind, loss.before, loss.after, *loss.steps)

    def _difference(self, kind: Kind, *subject: str, requests: tuple[str, str] | None = None) -> Difference:
        before = in_words(self._old)
        if self._sent_before and not self._old.worked:
            before = "got as far as its request"
        if kind in FAILURES and self._sent_before and not self._sent_now:
            requests = (self._sent_before[0].shown, NO_REQUEST)
        return Difference(kind, self._old.call, subject, before, in_words(self._new), requests)


def _is_only_told_better(old: Attempt, new: Attempt) -> bool:
    """Whether the base failed in the same way, and the change has only begun to log or name the exception."""
    if old.crash == new.crash:
        return True
    if old.worked or old.requests or not new.may_be_the_data:
        return False
    quoted = re.findall(r"'\w+'", new.crash)
    return old.detail == new.detail or any(old.detail.endswith(word) for word in quoted)


def _losses(old: CallRecord, new: CallRecord) -> list[ShapeDifference]:
    if old.shape is None or new.shape is None:
        return []
    # An empty list is a fair answer to a made-up query. Null in place of a value, or no text at all, is not.
    hollowed = [each for each in hollowed_places([old], [new]) if each.kind == "null" or each.steps == (CONTENT,)]
    return [each for each in result_differences(old.shape, new.shape) if each.is_loss] + hollowed


def _credential_places(request: Sent) -> list[str]:
    """The headers, and then the other places, that hold a credential."""
    headers = [name for name, value in request.headers.items() if SECRET in value or HIDDEN in value]
    fields = [name for name, value in {**request.fields, "the path": request.path}.items() if SECRET in value]
    return headers + fields


def _has_lost_credential(place: str, old: Sent, new: Sent) -> bool:
    """One that moved into a header is not lost: that is how APIs have come to want it."""
    if place in old.headers:
        return (SECRET if SECRET in old.headers[place] else HIDDEN) not in new.headers.get(place, "")
    now = _credential_places(new)
    return place not in now and not any(name in new.headers for name in now)


def _has_lost_json_type(old: Sent, new: Sent) -> bool:
    """Whether the same JSON body now goes out as something else."""
    before, after = (request.headers.get("content-type", "") for request in (old, new))
    has_a_body = any(not name.startswith("?") for name in old.fields)
    return has_a_body and old.fields == new.fields and "json" in before and "json" not in after


def _with_header(request: Sent, name: str) -> str:
    if name not in request.headers:
        return request.shown
    return f"{request.shown} ({name}: {request.headers[name]})"
