"""The pull request comment. Templates are sandboxed, and get only text that is already safe as Markdown."""

from functools import cache

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from driftgate.policy.verdict import Verdict
from driftgate.report.comment import Values
from driftgate.report.comment.entry_values import removal_values
from driftgate.report.comment.first_screen import choose_what_is_shown, leading_breaks
from driftgate.report.comment.size_limit import NOTHING_LEFT_OUT, TooLongError, render_within
from driftgate.report.comment.values import comment_values
from driftgate.report.escaping import prose
from driftgate.report.templates import template_text
from driftgate.text import say, shorten

COMMENT_BYTES = 65_000  # GitHub refuses 65,536 characters, and the marker needs room
DEFAULT_TEMPLATE = "comment.md.j2"
# How many names of removed things are tried in one run, when those names alone are more than GitHub takes.
_FEWER_NAMES = (1000, 300, 100, 10)


def render_markdown(verdict: Verdict, limit: int = COMMENT_BYTES, links: dict[str, str] | None = None) -> str:
    values = comment_values(verdict, links or {}) | NOTHING_LEFT_OUT
    values["leading_breaks"] = leading_breaks(values)
    if verdict.template:
        try:
            return _render(_own_template(verdict.template), verdict, values, limit)
        except Exception as error:  # A template can fail in any way, and never decides the verdict.
            note = say("The repository's template failed, so the default is used: {}", shorten(str(error), 200))
            values["notes"] = [prose(note), *values["notes"]]
    return _render(_environment().get_template(DEFAULT_TEMPLATE), verdict, values, limit)


def _render(template: jinja2.Template, verdict: Verdict, values: Values, limit: int) -> str:
    default = _environment().get_template(DEFAULT_TEMPLATE)
    values = values | {"shown": choose_what_is_shown(values, default.render)}
    for how_many in _FEWER_NAMES:
        try:
            return render_within(limit, template, values)
        except TooLongError:
            values["removals"] = removal_values(verdict, how_many)
    return render_within(limit, template, values)


def _own_template(source: str) -> jinja2.Template:
    """A file with blocks that extends nothing means to override those blocks of the default."""
    environment = _environment()
    parsed = environment.parse(source)
    if parsed.find(nodes.Block) and not parsed.find(nodes.Extends):
        source = f'{{% extends "{DEFAULT_TEMPLATE}" %}}{source}'
    return environment.from_string(source)


@cache
def _environment() -> jinja2.Environment:
    return ImmutableSandboxedEnvironment(
        loader=jinja2.DictLoader({DEFAULT_TEMPLATE: template_text(DEFAULT_TEMPLATE)}),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
