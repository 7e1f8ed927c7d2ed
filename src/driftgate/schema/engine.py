"""Everything that we ask of jsonschema-rs, always offline. It is imported on first use."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from driftgate.schema import strings

Validator = Callable[[Any], bool]


def load() -> None:
    """Import the engine before forking, so that each child need not."""
    import jsonschema_rs  # noqa: F401


def covers(wider: Any, narrower: Any, *, formats: bool) -> bool | None:
    """Whether `wider` accepts all that `narrower` does, or `None` where the engine cannot tell."""
    import jsonschema_rs

    try:
        outer, inner = (
            jsonschema_rs.canonicalize(schema, offline=True, validate_formats=formats) for schema in (wider, narrower)
        )
        answer = outer.covers(inner)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
    containment = jsonschema_rs.canonical.Containment
    return answer == containment.YES if isinstance(answer, containment) else None


def validator(schema: Any, *, formats: bool, every_format: bool = False) -> Validator | None:
    """A validator for a raw schema, or `None` if the engine cannot read it.

    Older dialects lack some formats, such as uuid in draft-07; `every_format` adds them.
    """
    import jsonschema_rs

    added: dict[str, Callable[..., bool]] = (
        {name: partial(has_format, name) for name in strings.FORMATS} if every_format else {}
    )
    try:
        return jsonschema_rs.validator_for(schema, offline=True, validate_formats=formats, formats=added).is_valid
    except (ValueError, jsonschema_rs.ReferencingError):
        return None


def has_format(name: str, text: str) -> bool:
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
