"""What arguments can refer to: sample files in the scratch folder, and ids from earlier results."""

import base64
import contextlib
import os
import re
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from driftgate.contract.generated import CallPlan
from driftgate.contract.model import Item
from driftgate.observe.calls.results import json_values, texts_of
from driftgate.observe.generated.words import SAMPLES, words_of

_SAMPLE = re.compile(re.escape(SAMPLES) + r"/([\w-]+)(\.\w+)?")
_TEXT = b"# Sample\n\nThe first line has sample text.\nThe second line has other text.\n" + b"One more line.\n" * 20
_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# A file of any other kind is left to the tool that creates such files.
_CONTENTS = {
    **dict.fromkeys((".txt", ".md"), _TEXT),
    ".json": b'{"name": "sample", "items": [1, 2]}\n',
    ".yaml": b"name: sample\nitems: [1, 2]\n",
    ".csv": b"name,amount\nsample,1\nother,2\n",
    ".html": b"<html><head><title>Sample</title></head><body><p>Sample text.</p></body></html>\n",
    ".xml": b"<items><item>sample</item></items>\n",
    ".png": base64.b64decode(_PIXEL),
}

_HANDLES = ("id", "uuid", "key", "slug", "handle", "name", "title", "number", "uri", "path")
_ID_IN_PROSE = re.compile(
    r"""\b(?:id|key|handle)\b["'`*]*[:= ]+["'`*#( ]*([\w-]*\d[\w-]*) | \#(\d+)\b
      | \b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b
      | \b(?:created|added|saved)\b[^\d\n]{0,40}?\b([\w-]*\d[\w-]*)""",
    re.VERBOSE | re.IGNORECASE,
)
_MOST_VALUES_SEARCHED = 200
_CANDIDATES = 3


class Samples:
    """The sample files of one start. Each is made when a call names it, and again after a tool has removed it."""

    def __init__(self, scratch: Path, user: int | None) -> None:
        """To be made before the server starts. After that the server could put a link in the folder's place."""
        self._user = user
        folder = scratch / SAMPLES.rpartition("/")[2]
        folder.mkdir(exist_ok=True)
        self._folder = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        if user is not None:
            os.fchown(self._folder, user, user)
        self._make("sample", ".txt")

    def provide(self, arguments: str) -> None:
        for stem, extension in _SAMPLE.findall(arguments):
            self._make(stem, extension)

    def close(self) -> None:
        os.close(self._folder)

    def _make(self, stem: str, extension: str) -> None:
        name = stem + extension
        # It is there already, or a tool has removed the whole folder.
        with contextlib.suppress(OSError):
            if not extension:
                os.mkdir(name, dir_fd=self._folder)
            elif extension in _CONTENTS:
                handle = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=self._folder)
                with open(handle, "wb") as file:
                    file.write(_CONTENTS[extension])
            if self._user is not None:
                os.chown(name, self._user, self._user, dir_fd=self._folder, follow_symlinks=False)


def call_id(tool: str) -> str:
    """How a reference such as `${calls.add_note.id}` names the tool."""
    return re.sub(r"[^\w-]", "_", tool)


def handles_in(result: Item) -> dict[str, Any]:
    """The values by which a later call could name what this result tells of."""
    texts = texts_of(result)
    handles: dict[str, Any] = {}
    waiting = deque([result.get("structuredContent"), *json_values(texts)])
    for _ in range(_MOST_VALUES_SEARCHED):
        value = waiting.popleft() if waiting else None
        if isinstance(value, list):
            waiting += value[:1]
        for key, member in value.items() if isinstance(value, dict) else ():
            if isinstance(member, dict | list):
                waiting.append(member)
            elif member and type(member) in (str, int) and key.isidentifier() and _kind_of(key) in _HANDLES:
                handles.setdefault(key, member)
    if not handles and (found := _ID_IN_PROSE.search(" ".join(texts)[:500])):
        handles["id"] = next(filter(None, found.groups()))
    return handles


def with_handles(tool: str, arguments: Item, known: Mapping[str, Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """Values for the fields that name something, taken from one earlier result at a time, the likeliest first.

    `known` has each earlier tool's handles. A value is a reference, paired with what it stood for on this server.
    """
    fields = [name for name in _leaves(arguments) if _kind_of(name) in _HANDLES]
    if not fields:
        return iter(())
    about = {word.removesuffix("s") for name in (tool, *fields) for word in words_of(name)[-2:]}
    sources = sorted(known, key=lambda source: -len(about & {word.removesuffix("s") for word in words_of(source)}))
    choices = ({field: found for field in fields if (found := _handle_for(field, source, known))} for source in sources)
    return islice(filter(None, choices), _CANDIDATES)


def optional_ids(plan: CallPlan) -> dict[str, Any]:
    """The id fields that the first call goes without, each with a made-up value."""
    return {
        name: value
        for call in plan.variations
        for name, value in call.arguments.items()
        if name not in plan.first.arguments and _kind_of(name) == "id" and type(value) in (str, int)
    }


def _handle_for(field: str, source: str, known: Mapping[str, Mapping[str, Any]]) -> tuple[str, Any] | None:
    alike = [key for key in known[source] if _kind_of(key) == _kind_of(field)]
    key = max(alike, key=lambda key: words_of(key) == words_of(field), default=None)
    return None if key is None else (f"${{calls.{source}.{key}}}", known[source][key])


def _leaves(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, key)
    elif isinstance(value, list):
        yield from _leaves(value[0] if value else None, name)
    elif type(value) in (str, int):
        yield name


def _kind_of(name: str) -> str:
    word = "".join(words_of(name)[-1:]).removesuffix("s")
    return "id" if word in ("uuid", "handle") else word
