"""Bytes to text, however an editor, a shell or git left them."""

import json
import re

from driftgate import sizes
from driftgate.errors import ErrorCode, EvolutionError
from driftgate.text import say

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


def decode(data: bytes, source: str, code: ErrorCode, max_bytes: int) -> str:
    """The text with LF line ends and no byte order mark. `code` is the code of any error."""
    if len(data) > max_bytes:
        raise too_large(source, max_bytes)
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = say(f"{{}} is not valid {error.encoding.upper()} text at line {line}.", source)
        raise EvolutionError(code, message, path=source, suggestion=say("Save the file as UTF-8.")) from None
    text = text.lstrip("\ufeff")
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text)
    _refuse_non_content(text, source, code)
    return text


def too_large(source: str, max_bytes: int) -> EvolutionError:
    message = say(f"{{}} is larger than the limit of {sizes.megabytes(max_bytes)}.", source)
    return EvolutionError("LIMIT_EXCEEDED", message, path=source, suggestion=say("Check that this is the right file."))


def empty(source: str, code: ErrorCode) -> EvolutionError:
    suggestion = say("Restore it from git, or write it again.")
    return EvolutionError(code, say("{} is empty.", source), path=source, suggestion=suggestion)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _refuse_non_content(text: str, source: str, code: ErrorCode) -> None:
    if not text or text.isspace():
        raise empty(source, code)
    if text.startswith(_LFS_POINTER):
        raise EvolutionError(
            code,
            say("{} is a Git LFS pointer, not the file that it points to.", source),
            path=source,
            suggestion=say("Exclude it from LFS in {} and commit the file itself.", ".gitattributes"),
        )
    if ("<<<<<<<" in text or ">>>>>>>" in text) and (marker := _CONFLICT_MARKER.search(text)):
        raise EvolutionError(
            code,
            say(f"{{}} has a merge conflict marker at line {line_at(text, marker.start())}.", source),
            path=source,
            suggestion=say("Resolve the conflict. For a baseline, run {} to write it again.", "driftgate snapshot"),
        )
