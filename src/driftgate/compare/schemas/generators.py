"""What we know about the libraries that write schemas, with the versions that it was seen on.

Each entry is a place where a listing says more, or less, than its server does.
"""

import re
from dataclasses import dataclass

from driftgate.compare.schemas.directions import Both

# zod 4.1 and 4.6 bound every integer by plus and minus this number. zod 3 lists no bounds.
MAX_SAFE_INTEGER = 2**53 - 1


@dataclass(frozen=True)
class StockPattern:
    """A pattern that one version of a generator lists for a format, and that another enforces without listing."""

    format: str
    texts: tuple[str, ...]
    seen_on: str
    # The pattern takes times with no zone, which the format rules out. The server follows the pattern.
    overrides_format: bool = False


_DATE = (
    r"(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29"
    r"|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])"
    r"|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)"
    r"|(?:02)-(?:0[1-9]|1\d|2[0-8])))"
)
_MINUTES = r"(?:[01]\d|2[0-3]):[0-5]\d"
_OPTIONAL_SECONDS = _MINUTES + r"(?::[0-5]\d(?:\.\d+)?)?"
_SECONDS = _MINUTES + r":[0-5]\d(?:\.\d+)?"
_WHOLE_SECONDS = _MINUTES + r":[0-5]\d"
_FIXED_PRECISION = _MINUTES + r":[0-5]\d\.\d{3}"  # stands for any number of digits
_TIMES = (_OPTIONAL_SECONDS, _SECONDS, _WHOLE_SECONDS, _FIXED_PRECISION)
_OFFSET = rf"([+-]{_MINUTES})"


def _date_times(*zones: str) -> tuple[str, ...]:
    texts = []
    for time in _TIMES:
        for zone in zones:
            texts.append(f"^{_DATE}T(?:{time}(?:{zone}))$")
    return tuple(texts)


STOCK_PATTERNS = (
    StockPattern(
        "email",
        (r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$",),
        seen_on="zod 4.1",
    ),
    StockPattern(
        "email",
        (r"^(?:[A-Za-z0-9_'+\-]+\.)*[A-Za-z0-9_'+\-]*[A-Za-z0-9_+-]@(?:[A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$",),
        seen_on="zod 4.6",
    ),
    StockPattern("date", (f"^{_DATE}$",), seen_on="zod 4.1, 4.6"),
    StockPattern("date-time", _date_times("Z", f"Z|{_OFFSET}"), seen_on="zod 4.1, 4.6"),
    StockPattern("date-time", _date_times("Z|", f"Z||{_OFFSET}"), seen_on="zod 4.1", overrides_format=True),
    StockPattern(
        "date-time",
        (
            f"^{_DATE}T(?:{_SECONDS}(?:Z)|{_OPTIONAL_SECONDS})$",
            f"^{_DATE}T(?:{_SECONDS}(?:Z|{_OFFSET})|{_OPTIONAL_SECONDS})$",
        ),
        seen_on="zod 4.6",
        overrides_format=True,
    ),
    StockPattern("time", tuple(f"^{time}$" for time in _TIMES), seen_on="zod 4.1, 4.6", overrides_format=True),
    StockPattern(
        "duration",
        (r"^P(?:(\d+W)|(?!.*W)(?=\d|T\d)(\d+Y)?(\d+M)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?)$",),
        seen_on="zod 4.1, 4.6",
    ),
    StockPattern(
        "base64",
        (r"^$|^(?:[0-9a-zA-Z+/]{4})*(?:(?:[0-9a-zA-Z+/]{2}==)|(?:[0-9a-zA-Z+/]{3}=))?$",),
        seen_on="zod 4.1, 4.6",
    ),
    StockPattern("jwt", (r"^[A-Za-z0-9-_]+\.[A-Za-z0-9-_]+\.[A-Za-z0-9-_]*$",), seen_on="zod 3.25"),
)

# zod 4.1 and 4.6 list this beside `format: uuid`. It is no stock pattern, because it refuses UUIDs that zod 3 took.
_UUID = (
    r"^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}"
    r"|00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff)$"
)

# pydantic 2.12 and 2.13 give the string form of a Decimal a pattern that starts like this, and goes on to spell
# out `max_digits` and `decimal_places`. 2.10 and 2.14 enforce the same limits and list no pattern.
_DECIMAL_START = r"^(?!^[-+.]*$)[+-]?0*"
_DECIMAL_PLACES = re.compile(r"\\\.\??\\d\{0,(\d{1,2})\}")
# With `max_digits`, the branch for a whole number lacks its end anchor, and so matches nearly any text.
_DECIMAL_WHOLE = re.compile(r"(\(\?:\\d\{0,(\d{1,2})\})\$?\|")

# pydantic 2 and zod 4 list a model that has no fields with `properties: {}`, and a free-form object without it.
# To a validator the two are the same, so this note of our own keeps them apart.
EMPTY_MODEL = "driftgate: empty model"

# fastmcp 2.13 prunes titles from its schemas. Beside a field that is named like a keyword, it prunes a field named
# `title` too. The server still has the field, and `required` still names it. fastmcp 3 lists it.
PRUNED_FIELD = "title"
PRUNED_BESIDE = frozenset({"type", "properties", "items", "required"})


def stock_pattern(pattern: str) -> StockPattern | None:
    text = re.sub(r"\\\.\\d\{\d+\}", r"\\.\\d{3}", pattern)
    for stock in STOCK_PATTERNS:
        if text in stock.texts:
            return stock
    return None


def format_spelled_by(pattern: str) -> str | None:
    """The format that a generator lists this pattern with."""
    if pattern == _UUID:
        return "uuid"
    if stock := stock_pattern(pattern):
        return stock.format
    return None


def is_decimal_pattern(pattern: str) -> bool:
    return pattern.startswith(_DECIMAL_START)


def pattern_as_enforced(pattern: str) -> str:
    if is_decimal_pattern(pattern):
        return _DECIMAL_WHOLE.sub(r"\1$|", pattern)
    return pattern


def pattern_as_listed(pattern: str) -> str:
    if is_decimal_pattern(pattern):
        return _DECIMAL_WHOLE.sub(r"\1|", pattern)
    return pattern


@dataclass(frozen=True)
class DecimalLimits:
    whole_digits: int | None
    places: int


def decimal_limits(pattern: str) -> DecimalLimits | None:
    if not is_decimal_pattern(pattern):
        return None
    whole = _DECIMAL_WHOLE.search(pattern)
    places = _DECIMAL_PLACES.search(pattern)
    if whole and places:
        return DecimalLimits(int(whole[2]), int(places[1]))
    if whole:
        return DecimalLimits(int(whole[2]), int(whole[2]))
    if places:
        return DecimalLimits(None, int(places[1]))
    return None


@dataclass(frozen=True)
class Zod:
    """A server that hands a value to the first variant of an `anyOf` that fits it. pydantic picks the best fit.

    It also enforces the length of a tuple, which zod 4.1 does not list and 4.6 does.
    """

    closed_objects_strip: bool  # an object that is listed as closed takes other names all the same, and drops them


def zod_behind(schemas: Both[object]) -> Both[Zod] | None:
    """Seen on zod 3.25, 4.1 and 4.6. They name the dialect at the root of an input, which pydantic never does.

    zod 3 lists every plain object as closed, the root included. zod 4 lists only the strict ones so.
    """
    old, new = schemas
    if not isinstance(old, dict) or not isinstance(new, dict) or "$schema" not in old or "$schema" not in new:
        return None
    return Both(old, new).map(lambda root: Zod(closed_objects_strip=root.get("additionalProperties") is False))


def discriminator_tag(schema: dict[str, object]) -> str | None:
    """The field that a discriminated union needs, even where the field has a default and is not listed as required.

    Seen on pydantic 2.10 to 2.14, under mcp 1 and 2 and fastmcp 2. fastmcp 3 lists the field as required.
    """
    discriminator = schema.get("discriminator")
    is_union = "oneOf" in schema or "anyOf" in schema
    if not is_union or not isinstance(discriminator, dict):
        return None
    tag = discriminator.get("propertyName")
    if isinstance(tag, str):
        return tag
    return None
