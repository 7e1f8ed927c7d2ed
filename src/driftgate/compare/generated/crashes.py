"""Telling a programming error from a refusal, by the words of Python's, JavaScript's and Go's own exceptions."""

import re
from typing import NamedTuple

# No data can cause these.
_IN_THE_CODE = re.compile(
    r"""
      name\ '\w+'\ is\ not\ defined | (ReferenceError|Error):\ [\w$]+\ is\ not\ defined | ^[\w$]+\ is\ not\ defined$
    | :\ [\w$]+\ is\ not\ defined(?=["'\\\n]|$)
    | cannot\ access\ (local|free)\ variable\ '\w+' | variable\ '\w+'\ referenced\ before\ assignment
    | Cannot\ access\ '[\w$]+'\ before\ initialization | Assignment\ to\ constant\ variable
    | [\w.<>]+\(\)\ (got\ (an\ unexpected\ keyword|multiple\ values\ for)\ argument\ '\w+'
                    | missing\ \d+\ required\ [\w-]+\ arguments? | takes\ [\w ]+\ positional\ arguments?)
    | '(coroutine|function|method|module)'\ object\ (has\ no\ attribute\ '\w+'|is\ not\ \w+)
    | Object\ of\ type\ (coroutine|function|method|Response)\ is\ not\ JSON\ serializable
    | object\ \w+\ can't\ be\ used\ in\ 'await'\ expression | '(dict|list|str|int)'\ object\ is\ not\ callable
    | (module|type\ object)\ '[\w.]+'\ has\ no\ attribute\ '\w+' | [\w$.]+\ is\ not\ a\ constructor
    | Body\ (is\ unusable|has\ already\ been\ (read|consumed))
    """,
    re.VERBOSE | re.MULTILINE,
)
# A server that carries on after one of these has only looked for something optional.
_MISSING_CODE = re.compile(
    r"No module named '[\w.]+'|cannot import name '\w+'|Cannot find (module|package) '[^'\n]*'"
    r"|does not provide an export named '[\w$]+'"
)
_MISSING_ATTRIBUTE = re.compile(r"'(?P<kind>\w+)' object has no attribute '(?P<name>\w+)'")
_MISSING_METHOD = re.compile(r"[\w$.?()\[\]]{0,80}?(?P<name>[\w$]+)\)? is not a function")
_MAY_BE_THE_DATA = re.compile(
    r"""
      Cannot\ (read|set)\ propert(y|ies)\ [^\n]{0,80} | Cannot\ destructure\ property\ '[\w$]+'
    | Cannot\ convert\ undefined\ or\ null\ to\ object | [\w$.]+\ is\ not\ iterable
    | '\w+'\ object\ is\ not\ (subscriptable|iterable|callable) | unsupported\ operand\ type\(s\)[^\n]{0,60}
    | can\ only\ concatenate\ \w+ | \w+\ indices\ must\ be\ integers | object\ of\ type\ '\w+'\ has\ no\ len
    | (Key|Index|ZeroDivision)Error[:(][^\n]{0,60} | list\ index\ out\ of\ range
    | Object\ of\ type\ \w+\ is\ not\ JSON\ serializable | (too\ many|not\ enough)\ values\ to\ unpack
    | Maximum\ call\ stack\ size\ exceeded | maximum\ recursion\ depth\ exceeded
    | runtime\ error:\ (invalid\ memory\ address|index\ out\ of\ range)
    """,
    re.VERBOSE,
)
_TELLTALE = re.compile(
    r"not |[Cc]annot|can't|can only|before|[Ee]rror|argument|object|[Oo]bject of|attribute|module|constant|Body"
    r"|unsupported|indices|range|unpack|exceeded"
)
_JSON_TYPES = (dict, list, str, int, float, bool)
# The methods that a JavaScript value from JSON has or lacks, depending on its type.
_JSON_METHODS = """
    at charAt charCodeAt concat endsWith entries every fill filter find findIndex findLast flat flatMap forEach
    includes indexOf join keys lastIndexOf localeCompare map match matchAll normalize padEnd padStart pop push
    reduce repeat replace replaceAll reverse search shift slice some sort splice split startsWith substr substring
    toFixed toLocaleString toLowerCase toPrecision toReversed toSorted toString toUpperCase trim trimEnd trimStart
    unshift values
"""


class Crash(NamedTuple):
    words: str
    may_be_the_data: bool  # an unexpected answer from an API could cause it too


def crash_in(text: str, *, has_failed: bool) -> Crash | None:
    """The programming error that a result or a log tells of. Beside a call that worked, only a certain one counts."""
    # A traceback's frames are many, and say nothing of the cause.
    text = "\n".join(line for line in text.splitlines() if _TELLTALE.search(line))
    if found := _IN_THE_CODE.search(text) or (has_failed and _MISSING_CODE.search(text)):
        return Crash(found[0].removeprefix(": "), False)
    crashes = []
    if "has no attribute" in text:
        crashes += [
            Crash(found[0], _may_be_other_json(**found.groupdict())) for found in _MISSING_ATTRIBUTE.finditer(text)
        ]
    if "is not a function" in text:
        crashes += [Crash(found[0], found["name"] in _JSON_METHODS.split()) for found in _MISSING_METHOD.finditer(text)]
    crashes += [Crash(found[0], True) for found in _MAY_BE_THE_DATA.finditer(text)]
    counted = [crash for crash in crashes if has_failed or not crash.may_be_the_data]
    return min(counted, key=lambda crash: crash.may_be_the_data, default=None)


def _may_be_other_json(kind: str, name: str) -> bool:
    """Whether the attribute would be there if the value were of another JSON type, or were there at all."""
    if kind == "NoneType":
        return True
    return kind in [each.__name__ for each in _JSON_TYPES] and any(hasattr(each, name) for each in _JSON_TYPES)
