"""Plausible strings and numbers, guessed from what a field is called and how it is described."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

T = TypeVar("T")

# Whatever an argument names directly inside this folder exists by the time of the call. See `fixtures`.
SAMPLES = "${DRIFTGATE_SCRATCH}/samples"
_UNUSED = "${DRIFTGATE_SCRATCH}"

# A tool that refuses the usual guesses gets the others in turn. "project" is for calls on a real, unsealed checkout.
Style = Literal["usual", "uuid", "other-path", "in-project", "json", "future", "described", "project"]
RETRY_STYLES: tuple[Style, ...] = ("described", "uuid", "other-path", "in-project", "json", "future")

_MAX_DESCRIPTION = 600
_CUE = re.compile(r"e\.g\.|example|such as|one of|options?\b|values?\b|either|like\b|format|\(|: ", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)(?:'([^'\n]{1,120})'|"([^"\n]{1,120})"|`([^`\n]{1,120})`)(?!\w)""")
_UNQUOTED_EXAMPLE = re.compile(r"(?:e\.g\.|[Ee]xample:)[,: ]*([\w./:@-]*[\d/:@-][\w./:@-]*\w)(?=[,).]|$| or )")
_PLACEHOLDER = re.compile(r"YYYY|HH:MM|^<.*>$|\.\.\.|\$\{|\{[a-z_]+\}", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(xlsx|docx|pptx|pdf|png|jpg|csv|json|md|yaml|html|xml)\b")
_EXTENSION_BY_WORD = {"excel": "xlsx", "workbook": "xlsx", "worksheet": "xlsx", "pdf": "pdf", "csv": "csv"}
_EXTENSION_BY_WORD |= {"image": "png", "presentation": "pptx", "markdown": "md"}

# Each has two values, so that a call can show whether the field has any effect.
_BY_FORMAT = {
    "date": ("2025-01-15", "2025-01-16"),
    "date-time": ("2025-01-15T12:00:00Z", "2025-01-16T13:30:00Z"),
    "time": ("12:00:00Z", "13:30:00Z"),
    "duration": ("PT1H", "PT2H"),
    "hostname": ("example.com", "example.org"),
    "ipv4": ("192.0.2.1", "192.0.2.2"),
}
_LATER = {"date": ("2025-02-20", "2025-02-21"), "date-time": ("2025-02-20T12:00:00Z", "2025-02-21T13:30:00Z")}
_BY_LAST_WORD = {
    "timezone|tz": ("UTC", "Europe/Paris"),
    "time": ("12:00", "13:30"),
    "domain|host|hostname|site": _BY_FORMAT["hostname"],
    "ip": _BY_FORMAT["ipv4"],
    "lang|language|locale": ("de", "fr"),
    "country": ("DE", "FR"),
    "currency": ("EUR", "JPY"),
    "city|location": ("Paris", "Tokyo"),
    "colou?r": ("#3366ff", "#ff6633"),
    "version": ("1.2.3", "2.3.4"),
    "phone": ("+12025550142", "+12025550143"),
    "cell": ("A1", "B2"),
    "range": ("A1:B2", "A1:C3"),
    "sql": ("SELECT 1", "SELECT 2"),
    "revision|rev|ref|commit": ("HEAD", "main"),
}
_URL_FORMATS = ("uri", "url", "uri-reference", "iri")
_URLS = frozenset({"url", "uri", "link", "href", "endpoint", "webhook"})
_ADDRESS = re.compile(r"https?://[\w.-]+\w(?:/[\w./?=&%#@-]*[\w/])?")
_DOMAIN = re.compile(r"\b(?:[a-z\d-]+\.)+(?:com|org|net|io|dev|gov|edu|ai)\b")
_DOCUMENTS = (".xlsx", ".docx", ".pptx")
_ENDS = frozenset({"end", "to", "until", "before", "due", "max", "latest"})
_DATES = frozenset({"date", "since", "until", "day", "deadline"})
_IDS = frozenset({"id", "iid", "number", "uid", "pid"})
_PROSE = frozenset({"query", "q", "text", "content", "body", "description", "message", "title", "summary", "prompt"})
_FOLDERS = frozenset({"dir", "directory", "folder", "cwd", "root"})
_FILES = frozenset({"file", "filename", "filepath"})
_NEW = frozenset({"destination", "dest", "dst", "output", "out", "new", "save", "target"})
_REMOVING = frozenset({"delete", "remove", "move", "rename", "unlink", "trash"})
# A large value for one of these only makes the call slow.
_WAITS = frozenset({"timeout", "duration", "delay", "wait", "sleep", "interval", "seconds", "ms", "steps", "retries"})
_NUMBERS_BY_WORD = {
    "page|depth|index|level": (2, 3),
    "year": (2024, 2023),
    "month|day|hour": (3, 4),
    "lat|latitude": (48.85, 35.68),
    "lon|lng|longitude": (2.35, 139.69),
    "port": (8421, 8422),
}


def words_of(name: str) -> list[str]:
    """The words of a name in any case style, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


@dataclass(frozen=True)
class Subject:
    """The tool whose arguments are made up."""

    name: str
    description: str = ""
    style: Style = "usual"
    extension: str = ".txt"  # of a file that nothing else is known about

    def about(self, field: str) -> str:
        """Many Python tools describe their fields only in a docstring, as in "city: A name, e.g. 'Paris'"."""
        line = re.search(
            rf"^[\s*-]*(?::param )?`?{re.escape(field)}`?(?: \([^)]*\))?: +(.*)", self.description, re.MULTILINE
        )
        return line[1] if line and field else ""


@dataclass(frozen=True)
class Hints:
    """What is known about one field, apart from its constraints."""

    name: str
    description: str
    format: str
    subject: Subject

    @property
    def words(self) -> list[str]:
        return words_of(self.name) or ["value"]

    @property
    def last_word(self) -> str:
        """In the singular, since a list's items go by the list's name."""
        word = self.words[-1]
        return word if word in _WAITS or word.endswith(("ss", "us")) else word.removesuffix("s")

    @property
    def serial(self) -> int:
        """Tells this field's values from those of the others. Tools that share a field's name share its values."""
        return 1000 + zlib.crc32("-".join([*self.words[:-1], self.last_word]).encode()) % 8000

    @property
    def is_a_wait(self) -> bool:
        return not _WAITS.isdisjoint(self.words)


def examples_in(description: str) -> list[str]:
    """The values that a description quotes, as in "a city, e.g. 'Paris'" or "local branches ('local')"."""
    description = description[:_MAX_DESCRIPTION]
    cue = _CUE.search(description)
    if cue is None:
        return []
    quoted = ["".join(groups) for groups in _QUOTED.findall(description, cue.start())]
    return [text for text in quoted or _UNQUOTED_EXAMPLE.findall(description) if not _PLACEHOLDER.search(text)]


def strings_for(hints: Hints) -> Iterator[str]:
    """Best first. The caller takes those that fit the schema."""
    if hints.subject.style == "json" and not hints.format:
        yield from _json_texts(hints)
    if hints.subject.style == "described" and (hints.format in _URL_FORMATS or hints.last_word in _URLS):
        yield from _addresses_in(f"{hints.description} {hints.subject.description}")
    yield from _by_format(hints.format, hints)
    is_path = _is_path(hints)
    if is_path:
        yield from _paths(hints)
    if hints.subject.style == "uuid" and hints.last_word in _IDS | {"key"}:
        yield from _by_format("uuid", hints)
    examples = examples_in(hints.description)
    if "json" in words_of(hints.description[:80]):
        # Quotes in such a description mostly stand around the keys of a larger example.
        yield from (text for text in examples if text[0] in "[{")
        yield from _json_texts(hints)
    yield from (text for text in examples if hints.last_word not in _IDS or "://" not in text)
    yield from _by_name(hints)
    yield from _markers(hints)


def numbers_for(hints: Hints) -> Iterator[float]:
    """Unlikely to be a default, so that a request shows where the number went."""
    if hints.subject.style == "project" or hints.is_a_wait:
        yield from (1, 2)
    if hints.last_word in _IDS:
        yield from (hints.serial, hints.serial + 1)
    if not {"per", "size", "max"} & set(hints.words):
        yield from _looked_up(_NUMBERS_BY_WORD, hints.last_word)
    yield from (13, 14) if _ENDS.intersection(hints.words) else (12, 7)
    yield from (3, 2, 0.5, 0.25, 1)


def _by_format(name: str, hints: Hints) -> tuple[str, ...]:
    serials = (hints.serial, hints.serial + 1)
    if name in _URL_FORMATS:
        return tuple(f"https://example.com/docs/page-{serial}.html" for serial in serials)
    if name == "email":
        return tuple(f"user{serial}@example.com" for serial in serials)
    if name == "uuid":
        return tuple(f"00000000-0000-4000-8000-00000000{serial}" for serial in serials)
    values = _LATER[name] if name in _LATER and _ENDS.intersection(hints.words) else _BY_FORMAT.get(name, ())
    if hints.subject.style == "future":
        return tuple(value.replace("2025-", "2045-") for value in values)
    return values


def _by_name(hints: Hints) -> tuple[str, ...]:
    word, description = hints.last_word, hints.description.lower()
    if word in _URLS:
        return _by_format("uri", hints)
    if word in ("email", "mail"):
        return _by_format("email", hints)
    if word in ("uuid", "guid") or (word in _IDS and "uuid" in description):
        return _by_format("uuid", hints)
    if re.search(r"yyyy-mm-dd(?![t ]h)", description):
        return _by_format("date", hints)
    if word in ("datetime", "timestamp", "at") or re.search(r"iso[ -]?8601|rfc[ -]?3339|yyyy-mm-dd", description):
        return _by_format("date-time", hints)
    if word in _DATES:
        return _by_format("date", hints)
    if word in _IDS:
        return ("1", "2") if hints.subject.style == "project" else (str(hints.serial), str(hints.serial + 1))
    if "old" in hints.words and word in ("text", "string", "str"):
        return ("sample text", "other text")  # as they stand in the sample file
    if word == "query" and "sql" in words_of(f"{hints.description} {hints.subject.description}"):
        word = "sql"
    return _looked_up(_BY_LAST_WORD, word)


def _markers(hints: Hints) -> Iterator[str]:
    if hints.subject.style == "project":
        yield "example"
    name = "".join(hints.words[:-1])[:12] + hints.last_word[:12]
    # Prose has a space, which shows whether it is encoded.
    space = " " if hints.last_word in _PROSE else ""
    yield from (f"{adjective}{space}{name}" for adjective in ("sample", "other"))
    yield from (str(hints.serial), str(hints.serial + 1), "ab", "cd")


def _addresses_in(description: str) -> list[str]:
    """For a tool that takes only the pages of one site."""
    return [
        *_ADDRESS.findall(description),
        *(f"https://{each}/docs/page.html" for each in _DOMAIN.findall(description)),
    ]


def _json_texts(hints: Hints) -> tuple[str, ...]:
    objects = tuple(f'{{"name": "sample{serial}"}}' for serial in (hints.serial, hints.serial + 1))
    if re.search(r"\b(array|list)\b", hints.description[:80], re.IGNORECASE):
        return tuple(f"[{text}]" for text in objects)
    return objects


def _is_path(hints: Hints) -> bool:
    if hints.last_word in _FOLDERS | _FILES | {"path"}:
        return True
    return hints.last_word in ("source", "destination", "src", "dst") and "file" in words_of(hints.subject.name)


def _paths(hints: Hints) -> tuple[str, ...]:
    style, tool_words = hints.subject.style, set(words_of(hints.subject.name))
    is_folder = hints.last_word in _FOLDERS or "repo" in hints.words
    if not is_folder and _FILES.isdisjoint(hints.words):
        is_folder = "file" not in tool_words and not tool_words.isdisjoint({*_FOLDERS, "files", "tree", "list"})
        is_folder = is_folder or (style == "project" and "file" not in hints.subject.name.lower())
    if style == "other-path":
        is_folder = not is_folder
    if style in ("project", "in-project"):
        return (".",) if is_folder else ("README.md",)

    extension = "" if is_folder else _extension(hints)
    if _NEW.intersection(hints.words):
        return tuple(f"{_UNUSED}/new-{serial}{extension}" for serial in (hints.serial, hints.serial + 1))
    if is_folder and _REMOVING.isdisjoint(tool_words):
        return (SAMPLES, f"{SAMPLES}/folder")
    # Only the server can make a document, so there is no spare one.
    stem = "sample" if _REMOVING.isdisjoint(tool_words) or extension in _DOCUMENTS else "spare"
    return (f"{SAMPLES}/{stem}{extension}", f"{SAMPLES}/{stem}-2{extension}")


def _extension(hints: Hints) -> str:
    subject = hints.subject
    return _extension_in(f"{hints.name} {hints.description} {subject.name} {subject.description}") or subject.extension


def _extension_in(text: str) -> str | None:
    if named := _EXTENSION.search(text, endpos=_MAX_DESCRIPTION):
        return named[0]
    known = (word for word in words_of(text[:_MAX_DESCRIPTION]) if word in _EXTENSION_BY_WORD)
    return next((f".{_EXTENSION_BY_WORD[word]}" for word in known), None)


def usual_extension(descriptions: Sequence[str]) -> str:
    """The kind of file that a server is about, for those of its tools that do not say."""
    counts = Counter(filter(None, map(_extension_in, descriptions)))
    return next((found for found, count in counts.most_common(1) if 3 * count > len(descriptions)), ".txt")


def _looked_up(table: dict[str, tuple[T, T]], word: str) -> tuple[T, ...]:
    return next((values for pattern, values in table.items() if re.fullmatch(pattern, word)), ())
