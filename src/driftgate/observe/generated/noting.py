"""Turning a request that the stand-in took into one that can be compared and shown: flat, and without secrets."""

import base64
import contextlib
import json
import re
import time
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote

from driftgate.contract.generated import HIDDEN, SECRET, VOLATILE, Sent
from driftgate.files import strict_json
from driftgate.launch.prepare import Launch
from driftgate.launch.redaction import REDACTED
from driftgate.launch.seal.stand_in import BODY_BYTES, Request
from driftgate.launch.secrets import names_a_secret
from driftgate.observe.generated.answers import ISSUED_TOKEN
from driftgate.text import shorten

_MAX_FIELDS = 1_000
_SHOWN_CHARACTERS = 600
_SHORTEST_SECRET = 8
_OURS = "\0"  # holds the place of a known credential while the redactor hides the rest
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*|(?<![\w.])(\d{10})(?:\d{3})?(?:\.\d+)?(?!\w)")
_DAY_SECONDS = 86_400
_SCHEME = re.compile(r"[A-Za-z]{3,12} ")
# What a server sends in place of a credential that it has lost, or has not filled in.
_NO_CREDENTIAL = re.compile(r"|None|null|undefined|Bearer|\[object \w+\]|\$?\{.*|<.*")
_FORM_PART = re.compile(r'name="([^"]*)"(.*?)\r\n\r\n(.*)\r\n', re.DOTALL)


class Noter:
    """Notes the requests of one start."""

    def __init__(self, launch: Launch, credentials: Sequence[str]) -> None:
        self._redactor = launch.redactor
        self._credentials = sorted({*credentials, ISSUED_TOKEN}, key=len, reverse=True)
        self._settings = " ".join([*launch.env.values(), *launch.argv])
        self._arguments = ""
        self._texts: dict[str, str] = {}

    def note(self, request: Request, arguments: str) -> Sent:
        """`arguments` is the call as JSON. What it holds is neither secret nor new each time."""
        self._arguments = arguments
        port = "" if request.port in (80, 443) else f":{request.port}"
        host, path = self._clean(request.host + port), self._clean(unquote(request.path))
        headers = {name: self._header(name, value) for name, value in request.headers}

        query = _grouped([(self._clean(name), self._field(name, value)) for name, value in request.query])
        body = self._value("", _read_body(request))
        fields = {f"?{name}": ",".join(values) for name, values in query.items()}
        if body is not None:
            fields |= dict(islice(_flat("", body), _MAX_FIELDS))

        shown = f"{request.method} {host}{path}"
        if query:
            shown += "?" + "&".join(f"{name}={value}" for name, values in query.items() for value in values)
        if body is not None:
            shown += " " + json.dumps(body, ensure_ascii=False)
        return Sent(request.method, host, path, fields, headers, shorten(shown, _SHOWN_CHARACTERS))

    def _header(self, name: str, value: str) -> str:
        if not names_a_secret(name) or name.startswith("idempotency") or name.endswith("idempotency-key"):
            return self._clean(value)
        scheme = found[0] if (found := _SCHEME.match(value)) else ""
        credential = value.removeprefix(scheme)
        if scheme.lower() == "basic ":
            with contextlib.suppress(ValueError):
                credential = base64.b64decode(credential).decode(errors="replace")
        if SECRET in self._clean(credential):
            return scheme + SECRET
        if _NO_CREDENTIAL.fullmatch(credential.rpartition(":")[2]) or credential in self._arguments:
            return scheme + self._clean(credential)
        return scheme + HIDDEN

    def _field(self, name: str, value: str) -> str:
        """The server may have read a real secret from a file, which only the field's name gives away."""
        text = self._clean(value)
        may_be_secret = len(value) >= _SHORTEST_SECRET and names_a_secret(name) and " " not in value
        if may_be_secret and text == value and value not in self._arguments and not _NO_CREDENTIAL.fullmatch(value):
            return HIDDEN
        return text

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._clean(key): self._value(key, member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if isinstance(value, str):
            return self._field(name, value)
        return VOLATILE if self._clean(str(value)) == VOLATILE else value

    def _clean(self, text: str) -> str:
        if text not in self._texts:
            cleaned = text
            for credential in self._credentials:
                cleaned = cleaned.replace(credential, _OURS)
            cleaned = self._redactor.text(cleaned).replace(REDACTED, HIDDEN).replace(_OURS, SECRET)
            self._texts[text] = _TIME.sub(_unless_long_ago, _UUID.sub(self._unless_given, cleaned))
        return self._texts[text]

    def _unless_given(self, uuid: re.Match[str]) -> str:
        return uuid[0] if uuid[0] in self._arguments or uuid[0] in self._settings else VOLATILE


def _unless_long_ago(moment: re.Match[str]) -> str:
    """Masking the time of day only saves fresh starts, which would show it to be noise."""
    day, seconds = moment.groups()
    is_now = day == time.strftime("%Y-%m-%d") if day else abs(int(seconds) - time.time()) < _DAY_SECONDS
    return VOLATILE if is_now else moment[0]


def _read_body(request: Request) -> Any:
    """JSON as it is, a form as an object, and anything else as text."""
    body, headers = request.body, dict(request.headers)
    if headers.get("content-encoding") in ("gzip", "deflate"):
        with contextlib.suppress(zlib.error):
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, BODY_BYTES)
    text, content_type = body.decode(errors="replace"), headers.get("content-type", "")
    if not text:
        return None
    with contextlib.suppress(ValueError, strict_json.UnsafeJson):
        return strict_json.loads(text, allow_duplicates=True)
    if "urlencoded" in content_type:
        return _form(parse_qsl(text, keep_blank_values=True))
    if "multipart/" in content_type and (boundary := text.partition("\r\n")[0]):
        parts = filter(None, map(_FORM_PART.search, text.split(boundary)))
        return _form([(part[1], " ".join([*part[2].split(), part[3]])) for part in parts])
    return text


def _form(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    return {name: values if len(values) > 1 else values[0] for name, values in _grouped(pairs).items()}


def _grouped(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return groups


def _flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{name}.{key}" if name else str(key), member)
    else:
        yield name or "the body", json.dumps(value, ensure_ascii=False)
