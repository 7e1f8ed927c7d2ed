"""Cutting a comment down to the size that GitHub takes. What matters least goes first, and the comment says so."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial

import jinja2

from driftgate.report.comment import Values

# A breaking entry that is cut leaves its ids in `left_out_ids`, so that they go last.
_CUT_IN_ORDER = ("inherited", "patch", "non_breaking", "hazards", "notes", "breaking", "left_out_ids")

NOTHING_LEFT_OUT: Values = {"left_out_ids": []} | {f"{name}_left_out": 0 for name in _CUT_IN_ORDER}


class TooLongError(Exception):
    def __str__(self) -> str:
        return "the report is too long even with no entries"


def render_within(limit: int, template: jinja2.Template, values: Values) -> str:
    """The comment with as many entries as fit in `limit` bytes."""
    render = partial(_render, limit, template)
    if text := render(values):
        return text
    for name in _CUT_IN_ORDER:
        emptied = _cut(values, name, len(values[name]))
        if text := render(emptied):
            return _with_fewest_cuts(render, values, name) or text
        values = emptied
    raise TooLongError


def _with_fewest_cuts(render: Callable[[Values], str | None], values: Values, name: str) -> str | None:
    def fits(how_many: int) -> bool:
        return render(_cut(values, name, how_many)) is not None

    fewest = bisect_left(range(len(values[name])), True, key=fits)
    return render(_cut(values, name, fewest))


def _cut(values: Values, name: str, how_many: int) -> Values:
    """The values without the last items of one list."""
    end = len(values[name]) - how_many
    kept, dropped = values[name][:end], values[name][end:]
    if name in ("notes", "left_out_ids"):
        return values | {name: kept, f"{name}_left_out": how_many}

    cut = values | {name: kept, f"{name}_left_out": sum(entry["count"] for entry in dropped)}
    if name == "breaking":
        cut["left_out_ids"] = []
        for entry in dropped:
            cut["left_out_ids"] += entry["ids"]
    return cut


def _render(limit: int, template: jinja2.Template, values: Values) -> str | None:
    """The text, or nothing if it is too long. Stopping at the limit also ends a template that would never end."""
    pieces = []
    size = 0
    for piece in template.generate(values):
        pieces.append(piece)
        size += len(piece.encode(errors="replace"))
        if size >= limit:
            return None
    return "".join(pieces).strip() + "\n"
