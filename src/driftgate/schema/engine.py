"""Everything that we ask of jsonschema-rs, always offline. It is imported on first use."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from driftgate.schema import strings

Validator = Callable[[Any], bool]
FormatChecks = dict[str, Callable[..., bool]]


class Fault(NamedTuple):
    keyword: str
    path: tuple[str | int, ...]  # of the value at fault, or of the field that is missing


def load() -> None:
    """Import the engine before forking, so that each child need not."""
    import jsonschema_rs  # noqa: F401


def covers(wider: Any, narrower: Any, *, formats: bool) -> bool | None:
    """Whether `wider` accepts all that `narrower` does, or `None` where the engine cannot tell."""
    import jsonschema_rs

    try:
        outer = jsonschema_rs.canonicalize(wider, offline=True, validate_formats=formats)
        inner = jsonschema_rs.canonicalize(narrower, offline=True, validate_formats=formats)
        answer = outer.covers(inner)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
    if not isinstance(answer, jsonschema_rs.canonical.Containment):
        return None
    return answer == jsonschema_rs.canonical.Containment.YES


def validator(schema: Any, *, formats: bool, checks: FormatChecks | None = None) -> Validator | None:
    """A validator for a raw schema, or `None` if the engine cannot read it. `checks` adds formats to its own."""
    import jsonschema_rs

    try:
        built = jsonschema_rs.validator_for(schema, offline=True, validate_formats=formats, formats=checks or {})
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
    return built.is_valid


def faults(schema: Any, value: Any) -> list[Fault] | None:
    """Where a raw schema rejects a value, standard formats included, or `None` if the engine cannot read either."""
    import jsonschema_rs

    # Older dialects lack some formats, such as uuid in draft-07.
    checks: FormatChecks = {name: partial(has_format, name) for name in strings.STANDARD_FORMATS}
    try:
        built = jsonschema_rs.validator_for(schema, offline=True, validate_formats=True, formats=checks)
        errors = list(built.iter_errors(value))
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
    found = []
    for error in errors:  # the list grows: a union's error holds those of its variants
        kind: Any = error.kind
        path = tuple(error.instance_path)
        if names := _fields_named_by(kind):
            found += [Fault(kind.name, (*path, name)) for name in names]
        else:
            found.append(Fault(kind.name, path))
        for variant_errors in getattr(kind, "context", ()):
            errors.extend(variant_errors)
    return found


def _fields_named_by(kind: Any) -> list[str]:
    if kind.name == "required":
        return [kind.property]
    if kind.name in ("additionalProperties", "unevaluatedProperties"):
        return list(kind.unexpected)
    return []


def has_format(name: str, text: str) -> bool:
    """For the standard formats only. See `formats.has_format` for the rest."""
    try:
        return _format_validator(name)(text)
    except ValueError:  # a lone surrogate, which no format allows
        return False


def fits_meta_schema(schema: dict[str, Any], meta_schema: str) -> bool:
    import jsonschema_rs

    try:
        return jsonschema_rs.meta.is_valid(schema | {"$schema": meta_schema})
    except ValueError:
        return False


@cache
def _format_validator(name: str) -> Validator:
    import jsonschema_rs

    return jsonschema_rs.validator_for({"format": name}, offline=True, validate_formats=True).is_valid
