"""The pull request comment. Templates are sandboxed, and get only text that is already safe as Markdown."""

from bisect import bisect_left
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.policy.verdict import Verdict
from driftgate.report import summary
from driftgate.report.entries import (
    Entry,
    change_entries,
    describe_changes,
    describe_hazard,
    hazard_entries,
    witness_of,
)
from driftgate.report.escaping import block, code, prose
from driftgate.report.templates import template_text
from driftgate.report.word_diff import word_diff
from driftgate.text import say, shorten

COMMENT_BYTES = 65_000  # GitHub refuses 65,536 characters, and the marker needs room
DEFAULT_TEMPLATE = "comment.md.j2"
_SECTIONS = ("breaking", "hazards", "non_breaking", "patch")  # the last is cut first
_TAGS = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
_MAX_LISTED = 10  # errors, and remarks of each kind


def render_markdown(verdict: Verdict, limit: int = COMMENT_BYTES, links: dict[str, str] | None = None) -> str:
    context = _context(verdict) | {"links": links or {}}
    environment = ImmutableSandboxedEnvironment(
        loader=jinja2.DictLoader({DEFAULT_TEMPLATE: template_text(DEFAULT_TEMPLATE)}),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    if source := verdict.template:
        try:
            # A file of blocks alone means to override those blocks.
            if "block" in source and "extends" not in source and environment.from_string(source).blocks:
                source = f'{{% extends "{DEFAULT_TEMPLATE}" %}}{source}'
            return _fitted(environment.from_string(source), context, limit)
        except Exception as error:  # A template can fail in any way, and never decides the verdict.
            note = say("The repository's template failed, so the default is used: {}", shorten(str(error), 200))
            context["notes"] = [*context["notes"], prose(note)]
    return _fitted(environment.get_template(DEFAULT_TEMPLATE), context, limit)


def _fitted(template: jinja2.Template, context: dict[str, Any], limit: int) -> str:
    """The report with as many entries as fit."""

    def render(cut: int) -> str | None:
        sections: dict[str, Any] = {}
        for name in reversed(_SECTIONS):
            entries = context[name]
            kept = max(0, len(entries) - cut)
            cut -= len(entries) - kept
            sections |= {name: entries[:kept], f"{name}_left_out": sum(entry["count"] for entry in entries[kept:])}
        pieces, size = [], 0
        for piece in template.generate(context | sections):
            pieces.append(piece)
            if (size := size + len(piece.encode(errors="replace"))) >= limit:
                return None
        return "".join(pieces).strip() + "\n"

    total = sum(len(context[name]) for name in _SECTIONS)
    text = render(0) or render(bisect_left(range(total), True, key=lambda cut: render(cut) is not None))
    if text is None:
        raise ValueError("the report is too long even with no entries")
    return text


def _context(verdict: Verdict) -> dict[str, Any]:
    errors = [(None, verdict.error), *((result.server, result.error) for result in verdict.results)]
    advice = list(summary.baseline_advice(verdict))
    needs_attention = verdict.worst == "breaking" or verdict.hazards
    return {
        "verdict": verdict.name,
        "passed": verdict.passed,
        "icon": "🚫" if verdict.errors else "❌" if not verdict.passed else "⚠️" if needs_attention else "✅",
        "headline": prose(summary.headline(verdict)),
        "tally": summary.tally(verdict) if verdict.changes else "",
        "bump": verdict.bump,
        "counts": {kind.replace("-", "_"): verdict.count(kind) for kind in CHANGE_TYPES}
        | {"hazards": len(verdict.hazards)},
        "errors": [
            {
                "server": code(server) if server and len(verdict.results) > 1 else "",
                "message": prose(error.message),
                "fix": prose(error.suggestion) if error.suggestion else "",
                "log": block(error.log[-12_000 // len(verdict.errors) :]) if error.log else "",
            }
            for server, error in errors
            if error
        ][:_MAX_LISTED],
        "required": [prose(text) for text, fails in advice if fails][:_MAX_LISTED],
        "notes": [prose(text) for text in (*(t for t, fails in advice if not fails), *summary.remarks(verdict))][
            :_MAX_LISTED
        ],
        **{kind.replace("-", "_"): list(map(_change, change_entries(verdict, kind))) for kind in CHANGE_TYPES},
        "hazards": list(map(_hazard, hazard_entries(verdict))),
        "failing_types": [kind.replace("-", "_") for kind in {change.type for change in verdict.failing}],
        "growth": summary.growth(verdict) or "",
        "accept_command": code(summary.accept_command(verdict)) if verdict.base and verdict.failing else "",
        "base": prose(verdict.base) if verdict.base else "",
    }


def _change(entry: Entry[SchemaChange]) -> dict[str, Any]:
    change, witness = entry.first, witness_of(entry)
    migration = None if change.accepted else change.migration
    return {
        "count": len(entry.findings),
        "id": change.id if len(entry.findings) == 1 else "",
        "rule": change.rule,
        "where": prose(entry.where) if entry.where else "",
        "path": code(change.path),
        "description": prose(describe_changes(entry)),
        "diff": " ".join(_TAGS[kind].format(code(text)) for kind, text in word_diff(*change.wording or ("", ""))),
        "witness": f"{prose(witness[0])} {code(witness[1])}" if witness else "",
        "fix": prose(migration.suggestion) if migration else "",
        "example": code(migration.code_example) if migration and migration.code_example else "",
        "reason": code(change.reason) if change.reason else "",
    }


def _hazard(entry: Entry[Hazard]) -> dict[str, Any]:
    return {
        "count": len(entry.findings),
        "rule": entry.first.rule,
        "where": prose(entry.where) if entry.where else "",
        "description": prose(describe_hazard(entry.first)),
        "fix": prose(entry.first.suggestion),
    }
