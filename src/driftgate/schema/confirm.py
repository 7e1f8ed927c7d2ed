"""A second opinion on a witness, from another validator and against the schemas as they were sent."""

import json
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

from driftgate.schema import engine, strings
from driftgate.schema.dialects import every_part
from driftgate.schema.formats import JSON_TEXT, content_format, has_format
from driftgate.schema.values import is_larger_than

_MAX_WITNESS_PARTS = 200_000


class WitnessCheck:
    """Confirms that one raw schema accepts a value and another rejects it."""

    def __init__(self, accepting: Any, rejecting: Any, *, formats: bool, in_any_dialect: bool = False) -> None:
        """With `in_any_dialect`, the check enforces what servers do, whichever dialect is declared.

        That is every format that we know, those of frameworks included, encoded content, and Python's patterns.
        """
        self._accepting = accepting
        self._rejecting = rejecting
        self._formats = formats
        self._in_any_dialect = in_any_dialect

    def confirms(self, value: Any) -> bool:
        if is_larger_than(value, _MAX_WITNESS_PARTS):
            return False
        accepting, rejecting = self._validators
        try:
            return accepting(value) and not rejecting(value)
        except MemoryError:
            raise
        except Exception:  # A validator fails in its own ways on a schema that it cannot read. That confirms nothing.
            return False

    @cached_property
    def _validators(self) -> tuple[engine.Validator, engine.Validator]:
        if self._in_any_dialect:
            return _server_validator(self._accepting), _server_validator(self._rejecting)
        return _plain_validator(self._accepting, self._formats), _plain_validator(self._rejecting, self._formats)


def _plain_validator(schema: Any, formats: bool) -> engine.Validator:
    if found := engine.validator(schema, formats=formats):
        return found
    checks = _format_checks(strings.STANDARD_FORMATS) if formats else {}
    return _lenient_validator(schema, checks, {"pattern": _check_pattern})


def _server_validator(schema: Any) -> engine.Validator:
    schema = _with_content_as_formats(schema)
    checks = _format_checks(strings.FORMATS)
    is_beyond_engine = any(_is_beyond_engine(subschema) for _, subschema in every_part(schema))
    if not is_beyond_engine and (found := engine.validator(schema, formats=True, checks=checks)):
        return found
    return _lenient_validator(schema, checks, {"pattern": _check_pattern, "contentSchema": _check_content})


def _format_checks(names: frozenset[str]) -> engine.FormatChecks:
    return {name: partial(has_format, name) for name in names}


def _with_content_as_formats(schema: Any) -> Any:
    """A copy without the content keywords, which only some dialects check."""
    schema = deepcopy(schema)
    for _, subschema in every_part(schema):
        content = content_format(subschema)
        subschema.pop("contentEncoding", None)
        subschema.pop("contentMediaType", None)
        if content is None or content.format != JSON_TEXT:
            subschema.pop("contentSchema", None)
        conjuncts = subschema.get("allOf", [])
        if content and isinstance(conjuncts, list):
            subschema["allOf"] = [*conjuncts, {"format": content.format}]
    return schema


def _is_beyond_engine(subschema: dict[str, Any]) -> bool:
    """jsonschema-rs never looks inside encoded content, and misreads some Python patterns, such as `(?s).`."""
    pattern = subschema.get("pattern")
    return "contentSchema" in subschema or (isinstance(pattern, str) and strings.is_python_spelling(pattern))


def _lenient_validator(schema: Any, checks: engine.FormatChecks, keywords: dict[str, Any]) -> engine.Validator:
    """jsonschema reads only the parts that a value reaches, so it copes with a defect elsewhere in the schema."""
    import jsonschema
    import referencing

    checker = jsonschema.FormatChecker(formats=())
    for name, check in checks.items():
        checker.checks(name)(partial(_fits_if_string, check))

    def is_valid(value: Any) -> bool:
        dialect = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
        extended = jsonschema.validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
        # An empty registry has no way to retrieve, so a remote reference fails and is not fetched.
        validator = extended(schema, registry=referencing.Registry(), format_checker=checker)
        return bool(validator.is_valid(value))

    return is_valid


def _fits_if_string(check: engine.Validator, value: Any) -> bool:
    return not isinstance(value, str) or check(value)


def _check_pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Exception]:
    import jsonschema

    if isinstance(value, str) and not strings.matches(pattern, value):
        yield jsonschema.ValidationError("no match")


def _check_content(validator: Any, content_schema: Any, value: Any, _schema: Any) -> Iterator[Exception]:
    if isinstance(value, str) and has_format(JSON_TEXT, value):
        yield from validator.descend(json.loads(value), content_schema)
