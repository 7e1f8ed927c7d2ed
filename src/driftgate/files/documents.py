"""JSON and YAML files as people save them, with errors that name the cause and the line."""

import json
from typing import Any

from driftgate import sizes
from driftgate.errors import EvolutionError
from driftgate.files import strict_json
from driftgate.files.decoding import decode, line_at
from driftgate.text import Sentence, say, shorten


class Unquoted(str):
    """A scalar that was written without quotes, and so may be meant as a number or a boolean."""


def parse_json(data: bytes, source: str) -> Any:
    text = decode(data, source, "JSON_PARSE_ERROR", sizes.MAX_BYTES)
    suggestion = say("Correct it there, or write the file again.")
    try:
        return strict_json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        message = say(f"{{}} is not valid JSON at {place}: {{}}.", source, _syntax_fault(text, error))
        raise EvolutionError("JSON_PARSE_ERROR", message, path=source, suggestion=suggestion) from None
    except strict_json.UnsafeJson as fault:
        message = say(f"{{}} has, at line {line_at(text, fault.offset)}, {{}}.", source, fault.problem)
        raise EvolutionError(fault.code, message, path=source, suggestion=suggestion) from None


def parse_yaml(data: bytes, source: str) -> Any:
    """Every scalar is the string that was typed, except that an unquoted null, `~` or nothing is `None`."""
    from driftgate.files import plain_yaml

    return plain_yaml.load(decode(data, source, plain_yaml.ERROR_CODE, sizes.MAX_YAML_BYTES), source)


def _syntax_fault(text: str, error: json.JSONDecodeError) -> Sentence:
    found = text[error.pos : error.pos + 80].partition("\n")[0]
    if error.pos >= len(text.rstrip()):
        return say("the file ends too early")
    if found.startswith(("//", "/*", "#")):
        return say("JSON has no comments")
    if found.startswith(("}", "]")) and text[: error.pos].rstrip().endswith(","):
        return say("a trailing comma comes before it")
    # The parser's messages are fixed text.
    return say(error.msg.removesuffix(" at").lower() + " at {}", shorten(found, 30) or "\n")
