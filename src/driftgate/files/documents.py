"""JSON and YAML files as people save them, with errors that name the cause and the line."""

import json
from typing import Any

from driftgate import sizes
from driftgate.errors import EvolutionError
from driftgate.files import strict_json
from driftgate.files.decoding import decode
from driftgate.text import say


class Unquoted(str):
    """A scalar that was written without quotes, and so may be meant as a number or a boolean."""


def parse_json(data: bytes, source: str) -> Any:
    text = decode(data, source, "JSON_PARSE_ERROR", sizes.MAX_BYTES)
    try:
        return strict_json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        message = say(f"{{}} is not valid JSON at {place}: {{}}.", source, say(error.msg.removesuffix(" at")))
        suggestion = say("Correct it there, or write the file again. JSON has no comments and no trailing commas.")
        raise EvolutionError("JSON_PARSE_ERROR", message, path=source, suggestion=suggestion) from None
    except strict_json.UnsafeJson as fault:
        suggestion = say("Correct that, or write the file again.")
        raise EvolutionError(
            fault.code, say("{} has {}.", source, fault.problem), path=source, suggestion=suggestion
        ) from None


def parse_yaml(data: bytes, source: str) -> Any:
    """Every scalar is the string that was typed, except that an unquoted null, `~` or nothing is `None`."""
    from driftgate.files import plain_yaml

    return plain_yaml.load(decode(data, source, plain_yaml.ERROR_CODE, sizes.MAX_YAML_BYTES), source)
