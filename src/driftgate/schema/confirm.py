"""A second opinion on a witness, from another validator and against the schemas as they were sent."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

from driftgate.schema import engine, strings
from driftgate.schema.dialects import every_subschema
from driftgate.schema.values import is_larger_than

_MAX_WITNESS_PARTS = 200_000


class WitnessCheck:
    """Confirms that one raw schema accepts a value and another rejects it."""

    def __init__(self, accepting: Any, rejecting: Any, *, formats: bool, in_any_dialect: bool = False) -> None:
        """`in_any_dialect` treats formats and content keywords as 2020-12 does, whichever dialect is declared."""
        self._schemas = (accepting, rejecting)
        self._formats = formats
        self._in_any_dialect = in_any_dialect

    def confirms(self, value: Any) -> bool:
        if is_larger_than(value, _MAX_WITNESS_PARTS):
            return False
        accepts, rejects = self._validators
        try:
            return accepts(value) and not rejects(value)
        except Exception:  # A validator fails in its own ways on a schema that it cannot read. That confirms nothing.
            return False

    @cached_property
    def _validators(self) -> list[engine.Validator]:
        schemas = map(_without_content_keywords, self._schemas) if self._in_any_dialect else self._schemas
        return [
            engine.validator(schema, formats=self._formats, every_format=self._in_any_dialect)
            or _lenient_validator(schema, self._formats)
            for schema in schemas
        ]


def _without_content_keywords(schema: Any) -> Any:
    schema = deepcopy(schema)
    for _, subschema in every_subschema(schema):
        subschema.pop("contentEncoding", None)
        subschema.pop("contentMediaType", None)
    return schema


def _lenient_validator(schema: Any, formats: bool) -> engine.Validator:
    """jsonschema reads only the parts that a value reaches, so it copes with a defect elsewhere in the schema."""
    import jsonschema
    import referencing

    def pattern(_validator: Any, expression: str, value: Any, _schema: Any) -> Iterator[Exception]:
        if isinstance(value, str) and not strings.matches(expression, value):
            yield jsonschema.ValidationError("no match")

    def fits(name: str, value: Any) -> bool:
        return not isinstance(value, str) or engine.has_format(name, value)

    checker = jsonschema.FormatChecker(formats=())
    for name in strings.FORMATS if formats else ():
        checker.checks(name)(partial(fits, name))

    def is_valid(value: Any) -> bool:
        dialect = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
        with_ecma = jsonschema.validators.extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]
        # An empty registry has no way to retrieve, so a remote reference fails and is not fetched.
        return bool(with_ecma(schema, registry=referencing.Registry(), format_checker=checker).is_valid(value))

    return is_valid
