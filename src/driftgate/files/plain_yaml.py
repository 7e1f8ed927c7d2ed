"""YAML without type guessing, built from the parser's events so that limits apply as it is read."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from driftgate import sizes
from driftgate.errors import ErrorCode, EvolutionError
from driftgate.files.decoding import empty, line_at
from driftgate.files.documents import Unquoted
from driftgate.text import NO_BREAK_SPACE, RETYPE_THE_SPACE, Sentence, say, shorten

ERROR_CODE: ErrorCode = "YAML_PARSE_ERROR"

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_CORE_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq"))
_QUOTE_IT = say("If this is meant as text, put it in quotes.")
# In an indent, or after a key's colon, YAML takes only a plain space.
_MISPLACED_NO_BREAK_SPACE = re.compile(f"(^[ -]*|:){NO_BREAK_SPACE}", re.MULTILINE)


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


def load(text: str, source: str) -> Any:
    try:
        return _Builder(yaml.parse(text, Loader=yaml.BaseLoader), source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = error.problem or "bad syntax"
        if error.context and error.context_mark and error.context_mark.line + 1 != line:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
    except yaml.reader.ReaderError as error:
        line, cause = line_at(text, error.position), "a control character"
    except (ValueError, OverflowError):
        # PyYAML lets these out for an escape beyond Unicode, with no position.
        line, cause = line_at(text, max(text.find("\\U"), 0)), "an escape that names no character"
    raise EvolutionError(
        ERROR_CODE,
        say(f"{{}} is not valid YAML at line {line}: {{}}.", source, shorten(cause, 200)),
        path=source,
        suggestion=_syntax_advice(text),
    )


def _syntax_advice(text: str) -> Sentence:
    if found := _MISPLACED_NO_BREAK_SPACE.search(text):
        return say(f"See line {line_at(text, found.start())}. {{}}", RETYPE_THE_SPACE)
    return say("Indent with spaces, and quote values that hold characters such as {}.", ": # * { [")


class _Builder:
    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, _Anchored] = {}
        self._aliases = 0
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 0)
                if value is not None and found is not None:
                    raise self._error(event, say("a second document"), say("Remove the {} line.", "---"))
                found = found if value is None else value
        if found is None:
            raise empty(self._source, ERROR_CODE)
        return found

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag is not None and event.tag not in _CORE_TAGS:
            raise self._error(event, say("the unsupported tag {}", shorten(event.tag, 80)), _QUOTE_IT)
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._grow(event, 1, depth)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(depth + 1)
        if event.anchor is not None:
            self._anchors[event.anchor] = _Anchored(value, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self._value(event, depth)
            if isinstance(event, yaml.ScalarEvent):
                key = event.value
            if not isinstance(key, str):
                raise self._error(event, say("a key that is not text"), _QUOTE_IT)
            value = self._value(next(self._events), depth)
            if key == "<<" and _is_plain(event):
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise self._error(event, say("a merge of something other than a mapping"), _QUOTE_IT)
                    merged = other | merged
            elif key in own:
                raise self._error(event, say("the duplicate key {}", shorten(key, 80)), say("Keep one of the two."))
            else:
                own[key] = value
        return merged | own

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            problem = say("the alias {}, which no earlier anchor defines", "*" + shorten(event.anchor, 80))
            raise self._error(event, problem, _QUOTE_IT)
        self._aliases += 1
        if self._aliases > sizes.MAX_YAML_ALIASES:
            raise self._over_limit(event, f"{sizes.MAX_YAML_ALIASES:,} aliases")
        self._grow(event, anchored.size, depth + anchored.height)
        return anchored.value

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if self._size > sizes.MAX_YAML_VALUES:
            raise self._over_limit(event, f"{sizes.MAX_YAML_VALUES:,} values once aliases are expanded")
        if depth > sizes.MAX_NESTING:
            raise self._over_limit(event, f"{sizes.MAX_NESTING} levels of nesting")

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _over_limit(self, event: Any, limit: str) -> EvolutionError:
        return self._error(event, say(f"more than {limit}"), say("Simplify the file."), "LIMIT_EXCEEDED")

    def _error(
        self, event: Any, problem: Sentence, suggestion: Sentence, code: ErrorCode = ERROR_CODE
    ) -> EvolutionError:
        message = say(f"{{}} has, at line {event.start_mark.line + 1}, {{}}.", self._source, problem)
        return EvolutionError(code, message, path=self._source, suggestion=suggestion)


def _scalar(event: Any) -> str | None:
    if not _is_plain(event):
        return str(event.value)
    return None if event.value in _NULLS else Unquoted(event.value)


def _is_plain(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and event.tag is None
