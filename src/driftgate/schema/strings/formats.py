"""What is known about each format, as patterns that bound it from both sides.

Proofs rest on these bounds. The tests hold them against `has_format`, which for the standard formats is the pinned
jsonschema-rs, so an upgrade that moves one fails there.
"""

from typing import NamedTuple


class Format(NamedTuple):
    samples: tuple[str, ...]  # valid texts, the most natural first
    outer: str  # every valid text matches this
    inner: tuple[str, ...]  # a text that matches any of these is valid; the most natural come first
    max_length: int | None = None  # no valid text is longer, unless it matches `overlong`
    within: tuple[str, ...] = ()  # the formats in which every valid text is valid too
    overlong: str | None = None

    def outer_bound(self, min_length: int) -> str:
        """A pattern that every valid text of at least this length matches."""
        if self.overlong and self.max_length is not None and min_length > self.max_length:
            return self.overlong
        return self.outer


def _format(
    samples: tuple[str, ...], outer: str, *inner: str, max_length: int | None = None, within: tuple[str, ...] = ()
) -> Format:
    """Anchor the patterns. Without `inner`, `outer` is exact."""
    anchored_inner = tuple(_anchored(pattern) for pattern in inner or [outer])
    return Format(samples, _anchored(outer), anchored_inner, max_length, within)


def _anchored(pattern: str) -> str:
    return f"^(?:{pattern})$"


_HEX = "[0-9a-fA-F]"
_PERCENT = f"%{_HEX}{_HEX}"

_LEAP_YEAR = r"(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)"
_MONTH_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:\d{{4}}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_FRACTION = r"(?:\.\d+)?"
_ZONE = f"(?:[Zz]|[+-]{_CLOCK})"
# A leap second is valid only where the offset puts it at 23:59 UTC.
_TIME_OUTER = rf"{_CLOCK}:(?:[0-5]\d|60){_FRACTION}{_ZONE}"
_TIME_INNER = rf"(?:{_CLOCK}:[0-5]\d{_FRACTION}{_ZONE}|23:59:60{_FRACTION}(?:[Zz]|[+-]00:00))"
_DURATION_TIME = r"T(?:\d+H(?:\d+M(?:\d+S)?)?|\d+M(?:\d+S)?|\d+S)"
_DURATION = rf"P(?:\d+W|(?:\d+Y(?:\d+M(?:\d+D)?)?|\d+M(?:\d+D)?|\d+D)(?:{_DURATION_TIME})?|{_DURATION_TIME})"

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_GROUP = f"{_HEX}{{1,4}}"
_LAST_GROUPS = f"(?:{_GROUP}:{_GROUP}|{_IPV4})"
_IPV6 = "|".join(
    [
        f"(?:{_GROUP}:){{6}}{_LAST_GROUPS}",
        f"::(?:{_GROUP}:){{5}}{_LAST_GROUPS}",
        *(f"(?:(?:{_GROUP}:){{0,{n}}}{_GROUP})?::(?:{_GROUP}:){{{4 - n}}}{_LAST_GROUPS}" for n in range(5)),
        f"(?:(?:{_GROUP}:){{0,5}}{_GROUP})?::{_GROUP}",
        f"(?:(?:{_GROUP}:){{0,6}}{_GROUP})?::",
    ]
)

_LABEL_OUTER = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_HOST_OUTER = rf"{_LABEL_OUTER}(?:\.{_LABEL_OUTER})*"
# Hyphens in the third and fourth place announce punycode, which no pattern can check.
_LABEL_INNER = "(?![a-zA-Z0-9-]{2}--)[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,60}[a-zA-Z0-9])?"
_HOST_INNER = rf"{_LABEL_INNER}(?:\.{_LABEL_INNER}){{0,3}}"
_HOST_NATURAL = r"(?:[a-z]{1,63}\.){0,3}example\.com"
_HOST_LONGEST = r"(?:a{63}\.){3}[a-z]{1,57}\.com"
_HOSTS = ("example.com", "localhost", "api-1.example.com", "EXAMPLE.COM", "192.0.2.1", "xn--bcher-kva.example")
# Punycode for a capital letter: valid as a hostname, but not as an internationalised one.
_ONLY_ASCII_HOST = "xn--dca.example"

_ATOM_CHAR = "[a-zA-Z0-9!#$%&'*+/=?^_`{|}~-]"
# The validator also takes "Any Name <user@example.com>", of any length.
_NAMED_MAILBOX = "[^]* <[^]*@[^]*"
_MAILBOX_INNER = (
    r"[a-z]{1,64}@example\.com",
    rf"a{{64}}@(?:{_HOST_NATURAL}|{_HOST_LONGEST})",
    rf"(?=[^@]{{1,64}}@){_ATOM_CHAR}+(?:\.{_ATOM_CHAR}+)*@{_HOST_INNER}",
    r"[a-z]+ <user@example\.com>",
)
_MAILBOXES = (
    *("user@example.com", "first.last+tag@example.com", "a@b.co", "user@localhost", "User@Example.com"),
    *("user=tag@example.com", "+tag@example.com", "user@[192.0.2.1]", '"first last"@example.com'),
)


def _uri(extra: str, ip_literal: str, relative: bool) -> str:
    """RFC 3986, with `extra` among the unreserved characters."""

    def char(also: str) -> str:
        return f"(?:[a-zA-Z0-9._~!$&'()*+,;={extra}{also}-]|{_PERCENT})"

    authority = rf"//(?:{char(':')}*@)?(?:\[{ip_literal}\]|{char('')}*)(?::\d*)?(?:/{char(':@/')}*)?"
    absolute = f"[a-zA-Z][a-zA-Z0-9+.-]*:(?:{authority}|(?!//){char(':@/')}*)"
    reference = f"|{authority}|(?!//){char('@')}*(?:/{char(':@/')}*)?" if relative else ""
    return rf"(?:{absolute}{reference})(?:\?{char(':@/?')}*)?(?:#{char(':@/?')}*)?"


def _uri_format(samples: tuple[str, ...], international: bool, relative: bool, within: tuple[str, ...]) -> Format:
    outer = _uri(r"\x80-\u{10ffff}" if international else "", "[a-zA-Z0-9._~!$&'()*+,;=:-]+", relative)
    inner = _uri(r"\u00a1-\u1fff\u3001-\ud7ff" if international else "", f"::{_GROUP}", relative)
    return _format(samples, outer, _URL_NATURAL, inner, within=within)


_URL_NATURAL = r"https://example\.com/[a-z]*"
_URIS = (
    *("https://example.com", "http://example.com", "https://example.com/path?query=1#top", "ftp://example.com"),
    *("mailto:user@example.com", "urn:example:a", "file:///a.txt"),
)
_REFERENCES = ("/path", "path", "#top")
_IRIS = ("https://example.com/café",)

_VARIABLE_PART = rf"(?:\w|{_PERCENT})+"
_VARIABLE = rf"{_VARIABLE_PART}(?:\.{_VARIABLE_PART})*(?::[1-9]\d{{0,3}}|\*)?"
_TEMPLATE = rf'(?:[^\0- "<>%\\^`{{|}}\x7f]|{_PERCENT}|\{{[+#./;?&=,!@|]?{_VARIABLE}(?:,{_VARIABLE})*\}})*'
_POINTER = "(?:/(?:[^~]|~[01])*)?"

_UUIDS = (
    *("123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-12d3-a456-426614174000"),
    *("123E4567-E89B-42D3-A456-426614174000", "12345678-1234-1234-1234-123456789012"),
)
_TIMES = ("09:30:00Z", "09:30:00+02:00", "09:30:00.123Z", "09:30:00z", "23:59:60Z", "15:59:60-08:00")

_IPV4S = ("192.0.2.1", "198.51.100.100")
_IPV6S = ("2001:db8::1", "::1", "2001:db8:0:0:0:0:0:1", "::ffff:192.0.2.1")
# A bare address is also a network of one, and an interface on it.
_ANY_RANGE = ("ipvanynetwork", "ipvanyinterface")
_EMAIL = _format(
    (*_MAILBOXES, f"user@{_ONLY_ASCII_HOST}"), rf"[^]+@(?:{_HOST_OUTER}|\[[^]+\])|{_NAMED_MAILBOX}", *_MAILBOX_INNER
)._replace(max_length=64 + 1 + 253, overlong=_anchored(_NAMED_MAILBOX), within=("email", "name-email"))

_STANDARD = {
    "date": _format(("2024-01-15", "1999-12-31", "2024-02-29"), _DATE),
    "time": _format(_TIMES, _TIME_OUTER, _TIME_INNER),
    "date-time": _format(
        tuple(f"2024-01-15T{time}" for time in _TIMES),
        f"{_DATE}[Tt]{_TIME_OUTER}",
        r"2024-01-15T09:30:00\.\d+Z",
        f"{_DATE}[Tt]{_TIME_INNER}",
    ),
    "duration": _format(("P1D", "PT30M", "P1Y2M3DT4H5M6S", "P2W"), _DURATION),
    "uuid": _format(_UUIDS, f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"),
    "ipv4": _format(_IPV4S, _IPV4, within=("ipvanyaddress", "ipv4network", "ipv4interface", *_ANY_RANGE)),
    "ipv6": _format(_IPV6S, _IPV6, within=("ipvanyaddress", "ipv6network", "ipv6interface", *_ANY_RANGE)),
    "hostname": _format(
        (*_HOSTS, _ONLY_ASCII_HOST), _HOST_OUTER, _HOST_NATURAL, _HOST_LONGEST, _HOST_INNER, max_length=253
    ),
    "idn-hostname": _format(
        (*_HOSTS, "bücher.example"), r"[a-zA-Z0-9.\x80-\u{10ffff}-]+", _HOST_NATURAL, _HOST_LONGEST, _HOST_INNER
    ),
    "email": _EMAIL,
    "idn-email": _format((*_MAILBOXES, "josé@example.com", "user@bücher.example"), "[^]+@[^]+", *_MAILBOX_INNER),
    "uri": _uri_format(_URIS, international=False, relative=False, within=("uri-reference", "iri", "iri-reference")),
    "uri-reference": _uri_format((*_URIS, *_REFERENCES), international=False, relative=True, within=("iri-reference",)),
    "iri": _uri_format((*_URIS, *_IRIS), international=True, relative=False, within=("iri-reference",)),
    "iri-reference": _uri_format((*_URIS, *_REFERENCES, *_IRIS), international=True, relative=True, within=()),
    "uri-template": _format(("https://example.com/{id}", *_URIS, *_REFERENCES), _TEMPLATE, _URL_NATURAL, _TEMPLATE),
    "json-pointer": _format(("/items/0", "/a"), _POINTER),
    "relative-json-pointer": _format(("1/name", "0", "0#"), rf"(?:0|[1-9]\d*)(?:#|{_POINTER})"),
    "regex": _format(("^[a-z]+$", "a", "a b"), "[^]*", r"(?:[\w !\x22#%&',./:;<=>@`~\x80-\u{10ffff}-]\+?)*"),
}


def _uuid_format(version: int) -> Format:
    sample = f"123e4567-e89b-{version}2d3-a456-426614174000"
    pattern = f"{_HEX}{{8}}-{_HEX}{{4}}-{version}{_HEX}{{3}}-[89abAB]{_HEX}{{3}}-{_HEX}{{12}}"
    return _format((sample, sample.upper()), pattern, within=("uuid",))


def _range_format(samples: tuple[str, ...], address: str, *within: str) -> Format:
    """An address with an optional prefix or mask. Whether the two fit together is more than a pattern can say."""
    return _format(samples, f"(?:{address})(?:/[0-9.]+)?", address, within=within)


def _base64(character: str, padding: str) -> str:
    return f"(?:{character}{{4}})*(?:{character}{{2}}(?:==){padding}|{character}{{3}}(?:=){padding})?"


_IP = f"{_IPV4}|{_IPV6}"
_NETWORKS_4 = ("192.0.2.0/24", *_IPV4S)
_NETWORKS_6 = ("2001:db8::/32", *_IPV6S)
_INTERFACES_4 = ("192.0.2.1/24", *_NETWORKS_4)
_INTERFACES_6 = ("2001:db8::1/32", *_NETWORKS_6)
_JWT_HEADER = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"  # {"alg":"HS256","typ":"JWT"}
_PATH = r"[^\0]+"

_FRAMEWORK = {
    **{f"uuid{version}": _uuid_format(version) for version in range(1, 9)},
    "ipvanyaddress": _format((*_IPV4S, *_IPV6S), _IP, within=_ANY_RANGE),
    "ipvanynetwork": _range_format((*_NETWORKS_4, *_NETWORKS_6), _IP, "ipvanyinterface"),
    "ipvanyinterface": _range_format((*_INTERFACES_4, *_INTERFACES_6), _IP),
    "ipv4network": _range_format(_NETWORKS_4, _IPV4, "ipv4interface", *_ANY_RANGE),
    "ipv6network": _range_format(_NETWORKS_6, _IPV6, "ipv6interface", *_ANY_RANGE),
    "ipv4interface": _range_format(_INTERFACES_4, _IPV4, "ipvanyinterface"),
    "ipv6interface": _range_format(_INTERFACES_6, _IPV6, "ipvanyinterface"),
    "base64": _format(("e30=", "aGVsbG8=", "Pj4+"), _base64("[A-Za-z0-9+/]", padding="")),
    # pydantic wants the padding and zod refuses it. Three bytes need none.
    "base64url": _format(("YWJj", "Pj4-"), _base64("[A-Za-z0-9_-]", padding="?")),
    "json-string": _format(("{}", "[]", '{"a": 1}', "1"), "[^]+", '"[a-z]*"', "0|[1-9][0-9]{0,99}|true|false|null"),
    "jwt": _format((f"{_JWT_HEADER}.e30.c2ln",), r"[^.]+\.[^.]*\.[^.]*", rf"{_JWT_HEADER}\.[\w-]+\.[\w-]*"),
    "multi-host-uri": _format(("postgres://example.com/db", "mongodb://a:1,b:2/db"), "[a-zA-Z][a-zA-Z0-9+.-]*://[^]+"),
    "fraction": _format(("1/2", "3", "0.5"), r"[+-]?(?:\d+/0*[1-9]\d*|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"),
    # pydantic's EmailStr and NameEmail both take an address with or without a name.
    "name-email": _EMAIL,
    "file-path": _format(("/path/to/file.txt", "file.txt"), _PATH, r"/path/to/[a-z]+\.txt"),
    "directory-path": _format(("/path/to/", "./"), _PATH, "/path/to/[a-z]+/"),
}

KNOWN_FORMATS = _STANDARD | _FRAMEWORK
