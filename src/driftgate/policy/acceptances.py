"""Intended breaks: a file names their ids and gives a reason."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from driftgate.compare.changes import SchemaChange, digest
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_yaml
from driftgate.text import Sentence, literal, say, shorten, visible

FORMAT = 1
_ID = re.compile(r"[0-9a-f]{8}")


def parse_acceptance(data: bytes, source: str) -> dict[str, str]:
    """Each accepted id, with its reason."""

    def invalid(problem: Sentence) -> EvolutionError:
        advice = say("Delete it and run {} again.", "driftgate accept")
        return EvolutionError("INVALID_ACCEPTANCE", say("{} {}.", source, problem), path=source, suggestion=advice)

    document = parse_yaml(data, source)
    if not isinstance(document, dict):
        raise invalid(say("is not a mapping with {} and {}", "reason", "changes"))
    if document.get("format", str(FORMAT)) != str(FORMAT):
        message = say(f"{{}} has format {{}}, and this driftgate reads format {FORMAT}.", source, document["format"])
        raise EvolutionError("UNSUPPORTED_FORMAT", message, path=source, suggestion=say("Upgrade driftgate."))
    reason, ids = document.get("reason"), document.get("changes")
    if not isinstance(reason, str) or not reason.strip():
        raise invalid(say("gives no {}", "reason"))
    if not isinstance(ids, list) or not ids:
        raise invalid(say("has no list of ids under {}", "changes"))
    for entry in ids:
        if not isinstance(entry, str) or not _ID.fullmatch(entry):
            raise invalid(say("names {}, which is not a change id. There are no wildcards", literal(entry)))
    return dict.fromkeys(ids, reason.strip())


def write_acceptance(changes: list[SchemaChange], reason: str, base: str) -> tuple[str, bytes]:
    """A file's name and content. The base is in both, so that a break which recurs later gets a file of its own."""
    lines = [f"format: {FORMAT}", f"reason: {_quoted(reason)}", f"base: {_quoted(base)}", "changes:"]
    lines += [f'  - "{c.id}"  # {visible(shorten(f"{c.path}: {c.description}", 200))}' for c in changes]
    slug = "-".join(re.findall(r"[a-z0-9]+", reason.lower()))[:40].strip("-") or "accepted"
    return f"{slug}-{digest(base, sorted(c.id for c in changes))}.yml", "\n".join([*lines, ""]).encode()


def with_acceptances(changes: Iterable[SchemaChange], reasons: Mapping[str, str]) -> list[SchemaChange]:
    return [replace(c, accepted=True, reason=reasons[c.id]) if c.id in reasons else c for c in changes]


def _quoted(text: Any) -> str:
    """A JSON string is a YAML one, once the characters that YAML refuses are escaped."""
    return visible(json.dumps(text, ensure_ascii=False))
