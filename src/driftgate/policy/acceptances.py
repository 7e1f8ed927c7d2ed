"""Intended breaks: a file names their ids and gives a reason."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from driftgate.compare.changes import Acceptable, SchemaChange, digest
from driftgate.compare.failures import gist
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.text import Sentence, literal, say, shorten, visible

FORMAT = 1
_ID = re.compile(r"[0-9a-f]{8}")
_SLUG_CHARACTERS = 40
_COMMENT_CHARACTERS = 200


@dataclass(frozen=True)
class Acceptance:
    ids: tuple[str, ...]
    reason: str
    base: str | None = None  # the commit that the changes were found against
    faults: Mapping[str, str] = field(default_factory=dict, hash=False)  # how each failed call failed, by its id


def is_an_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def parse_acceptance(data: bytes, source: str) -> Acceptance:
    document = parse_yaml(data, source)
    if not isinstance(document, dict):
        raise _invalid(source, say("is not a mapping with {} and {}", "reason", "changes"))
    if document.get("format", str(FORMAT)) != str(FORMAT):
        message = say(f"{{}} has format {{}}, and this driftgate reads format {FORMAT}.", source, document["format"])
        raise EvolutionError("UNSUPPORTED_FORMAT", message, path=source, suggestion=say("Upgrade driftgate."))

    reason = document.get("reason")
    if not isinstance(reason, str) or not reason.strip():
        raise _invalid(source, say("gives no {}", "reason"))

    ids = document.get("changes")
    if not isinstance(ids, list) or not ids:
        raise _invalid(source, say("has no list of ids under {}", "changes"))
    for entry in ids:
        if not isinstance(entry, str) or not is_an_id(entry):
            raise _invalid(source, say("names {}, which is not a change id. There are no wildcards", literal(entry)))

    base = document.get("base")
    faults = document.get("faults") or {}
    if not isinstance(faults, dict) or not all(isinstance(fault, str) for fault in faults.values()):
        raise _invalid(source, say("has no mapping of ids under {}", "faults"))
    return Acceptance(tuple(ids), reason.strip(), base if isinstance(base, str) else None, faults)


def reasons_by_id(acceptances: list[Acceptance]) -> dict[str, str]:
    reasons = {}
    for acceptance in acceptances:
        for change_id in acceptance.ids:
            reasons[change_id] = acceptance.reason
    return reasons


def without_other_faults(
    reasons: Mapping[str, str], acceptances: list[Acceptance], changes: Iterable[SchemaChange]
) -> dict[str, str]:
    """The reasons, less those for a call that now fails in another way than was accepted.

    A failed call keeps its id whatever the server says, so the id alone would also accept its next fault.
    """
    kept = dict(reasons)
    for change in changes:
        accepted = {acceptance.faults.get(change.id) for acceptance in acceptances if change.id in acceptance.ids}
        if accepted and accepted.isdisjoint([None, _fault_of(change)]):
            kept.pop(change.id, None)
    return kept


def _fault_of(change: Acceptable) -> str | None:
    """A digest of the words that say why a call failed or was not made."""
    if not isinstance(change, SchemaChange) or change.rule not in ("call-fails", "call-unchecked"):
        return None
    return digest(sorted(gist(change.call.after if change.call else change.description).split()))


def acceptance_name(changes: Sequence[Acceptable], reason: str, base: str, unseen: Sequence[str] = ()) -> str:
    """The base is part of it, so that a break which recurs later gets a file of its own."""
    words = re.findall(r"[a-z0-9]+", reason.lower())
    slug = "-".join(words)[:_SLUG_CHARACTERS].strip("-") or "accepted"
    ids = sorted([*(change.id for change in changes), *unseen])
    return f"{slug}-{digest(base, ids)}.yml"


def acceptance_text(
    changes: Sequence[Acceptable], reason: str, base: str, asked_by: str | None, unseen: Sequence[str] = ()
) -> str:
    """`unseen` holds ids from a report, whose changes this machine could not reproduce."""
    lines = [f"format: {FORMAT}", f"reason: {_quoted(reason)}", f"base: {_quoted(base)}"]
    if asked_by:
        lines.append(f"by: {_quoted(asked_by)}")
    lines.append("changes:")
    for change in changes:
        comment = shorten(f"{change.path}: {change.description}", _COMMENT_CHARACTERS)
        lines.append(f'  - "{change.id}"  # {visible(comment)}')
    lines += [f'  - "{change_id}"  # from the report of another machine' for change_id in unseen]
    faults = [f'  "{change.id}": "{fault}"' for change in changes if (fault := _fault_of(change))]
    if faults:
        lines += ["faults:  # how each call failed. If it fails in another way, it needs accepting again", *faults]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    """A JSON string is a YAML one, once the characters that YAML refuses are escaped."""
    return visible(json.dumps(text, ensure_ascii=False))


def _invalid(source: str, problem: Sentence) -> EvolutionError:
    advice = say("Delete it and run {} again.", "driftgate accept")
    return EvolutionError("INVALID_ACCEPTANCE", say("{} {}.", source, problem), path=source, suggestion=advice)
