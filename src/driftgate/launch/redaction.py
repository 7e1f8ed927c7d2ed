"""Keeps secrets out of contracts, errors and logs, and machine paths out of contracts."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.launch.secrets import Secret
from driftgate.text import Sentence, shorten, visible

REDACTED = "[redacted]"

_URL_CREDENTIALS = re.compile(r"""(?<=://)[^/\s"',]+@""")
_WORD = r"(?:[A-Z]?[a-z]{1,13}|[A-Z]{1,14})"
_ONE_WORD = re.compile(_WORD)
_PLAIN_PHRASE = re.compile(rf"{_WORD}(?:[-_ /.,](?:{_WORD}|\d{{1,2}}))*|\d{{1,4}}(?:[-.]\d{{1,4}})+")
# Values of these keys give a schema its structure.
_KEYWORDS = frozenset({"name", "type", "required", "format", "$ref", "$schema", "mimeType"})
_LOG_LINES = 40
_LOG_CHARACTERS = 4_000
_QUOTED_CHARACTERS = 500


def machine_paths(folders: Mapping[Path, str]) -> dict[str, str]:
    """Each spelling of these folders, and the label that stands for it."""
    labels = {}
    for folder, label in folders.items():
        for path in (folder.absolute(), folder.resolve()):
            if path.parent == path:
                continue
            in_a_url = quote(path.as_posix(), safe="/:", errors="surrogateescape")
            for spelling in (str(path), path.as_posix(), in_a_url):
                labels[spelling] = label
    return labels


class Redactor:
    """The more a value looks like ordinary text, the fewer places it is replaced in."""

    def __init__(self, secrets: Iterable[Secret], paths: Mapping[str, str]) -> None:
        values, self._credentials = _values(secrets)
        opaque = {value for value in values if len(value) >= 8 and not _PLAIN_PHRASE.fullmatch(value)}
        distinct = {value for value in self._credentials if len(value) >= 6 and not _ONE_WORD.fullmatch(value)}
        # A media type in a header is no secret, however long.
        phrases = {value for value in values if len(value) >= 15 and "/" not in value}
        self._telling = opaque | distinct | phrases
        self._in_keyword = _replacer(opaque, set(), paths)
        self._in_choice = _replacer(opaque | distinct, set(), paths)
        self._in_text = _replacer(self._telling, set(), paths)
        self._learned: set[Secret] = set()
        self._log_replacer: Callable[[str], str] | None = None

    def learn(self, secrets: Iterable[Secret]) -> None:
        """Also hide these, which a server handed out, in logs and errors. The listing cannot hold them yet."""
        self._learned.update(secrets)
        self._log_replacer = None

    def _in_log(self, text: str) -> str:
        if self._log_replacer is None:
            values, credentials = _values(self._learned)
            anywhere = self._telling | {value for value in values if len(value) >= 8}
            self._log_replacer = _replacer(anywhere, self._credentials | credentials, {})
        # A server may also have read an address from a file of its own.
        return _URL_CREDENTIALS.sub(f"{REDACTED}@", self._log_replacer(text))

    def contract(self, contract: Contract) -> Contract:
        """The listing without secrets. Calls stay as the maintainer wrote them, or they could not be made again."""
        redacted = {}
        for field in fields(contract):
            if field.name != "calls":
                redacted[field.name] = self._value(getattr(contract, field.name), "")
        return replace(contract, **redacted)

    def log(self, text: str) -> str:
        """The end of the text. Cutting comes after redacting, so that no part of a secret is left at a cut."""
        return "\n".join(self._in_log(text).strip().splitlines()[-_LOG_LINES:])[-_LOG_CHARACTERS:]

    def text(self, text: str) -> str:
        """The whole text, without secrets or this machine's paths."""
        return self._in_text(self._in_log(text))

    def line(self, text: str) -> str:
        """What a server said, on one short line and without secrets or this machine's paths."""
        if not text:
            return ""
        return shorten(" ".join(self.text(text).split()), _QUOTED_CHARACTERS)

    def would_change(self, key: str) -> bool:
        """Whether a key of a result is or holds a secret, or a path of this machine."""
        return key in self._credentials or self._in_text(key) != key

    def error(self, error: EvolutionError) -> EvolutionError:
        redacted = EvolutionError(error.code, self._sentence(error.message), log=self.log(error.log))
        redacted.suggestion = error.suggestion and self._sentence(error.suggestion)
        redacted.path = error.path and self._in_log(error.path)
        redacted.server_lives_on = error.server_lives_on
        return redacted

    def _sentence(self, text: str) -> Sentence:
        if not isinstance(text, Sentence):
            text = Sentence(((text, True),))
        parts = []
        for part, is_untrusted in text.parts:
            if is_untrusted:
                part = shorten(self._in_log(part), _QUOTED_CHARACTERS)
            parts.append((part, is_untrusted))
        return Sentence(tuple(parts))

    def _value(self, value: Any, key: str) -> Any:
        redacted: Any = value
        if isinstance(value, str):
            redacted = self._string(value, key)
        elif isinstance(value, dict):
            redacted = {self._in_keyword(name): self._value(member, name) for name, member in value.items()}
        elif isinstance(value, list):
            redacted = [self._value(element, key) for element in value]
        # Keeping what is unchanged spares a second copy of a long list.
        return value if redacted == value else redacted

    def _string(self, value: str, key: str) -> str:
        if key in ("default", "examples") and value in self._credentials:
            return REDACTED
        if key in _KEYWORDS:
            return self._in_keyword(value)
        if key in ("enum", "const"):
            return self._in_choice(value)
        return self._in_text(value)


def _values(secrets: Iterable[Secret]) -> tuple[set[str], set[str]]:
    """Each text that stands for one of the secrets, and those among them that are surely credentials."""
    values, credentials = set(), set()
    for secret in secrets:
        forms = {secret.value.strip(), unquote(secret.value).strip()}
        # A log may show one line of a key at a time.
        values |= forms | {line.strip() for line in secret.value.splitlines() if len(line) >= 16}
        if secret.name:
            credentials |= {form for form in forms if len(form) >= 4}
    return values, credentials


def _replacer(anywhere: set[str], as_words: set[str], paths: Mapping[str, str]) -> Callable[[str], str]:
    """A function that hides the first values wherever they stand, the second as whole words, and labels the paths."""
    patterns = {word: rf"(?<!\w){re.escape(word)}(?!\w)" for word in as_words}
    for value in anywhere:
        for spelling in _spellings(value):
            patterns[spelling] = re.escape(spelling)
    for path in paths:
        # A whole path only: `/app` is not in `/apple`, `/v1/app` or `https://app`.
        patterns[path] = rf"(?<![\w.#~}}-])(?<!:/){re.escape(path)}(?![\w-]|\.\w)"
    if not patterns:
        return str

    longest_first = sorted(patterns, key=len, reverse=True)
    # Few texts hold any of them, and the plain search is much the quicker one.
    present = re.compile("|".join(re.escape(text) for text in longest_first))
    exact = re.compile("|".join(patterns[text] for text in longest_first))

    def replace_in(text: str) -> str:
        if not present.search(text):
            return text
        return exact.sub(lambda match: paths.get(match[0], REDACTED), text)

    return replace_in


def _spellings(value: str) -> set[str]:
    return {value, visible(value), json.dumps(value)[1:-1], quote(value.encode(errors="replace"), safe="")}
