"""Whether JavaScript takes a regular expression under the `u` flag, as the TypeScript clients compile it.

That flag is strict: it refuses Python's spellings, and every escape or brace that is not needed. Only the syntax
is read here, in one pass.
"""

import re

_CHARACTER_ESCAPE = r"""
    \\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}  # a surrogate pair
  | \\(?: u[0-9a-fA-F]{4} | u\{0*(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4}\} | x[0-9a-fA-F]{2}
        | c[A-Za-z] | 0(?![0-9]) | [fnrtv] | [\^$\\.*+?()\[\]{}|/] )
"""
_SET_ESCAPE = r"\\[dDsSwW] | \\[pP]\{ (?P<property>[\w=]+) \}"
_TOKEN = re.compile(
    rf"""
    (?P<character> [^\^$\\*+?()\[\]{{}}|] | {_CHARACTER_ESCAPE} )
  | (?P<set> {_SET_ESCAPE} )
  | (?P<class> \[\^? (?P<content> (?:[^\]\\]|\\.)*+ ) \] )
  | (?P<boundary> [\^$|] | \\[bB] )
  | (?P<repeat> (?: [*+?] | \{{ (?P<least>[0-9]+) (?:,(?P<most>[0-9]*))? \}} ) \?? )
  | (?P<lookaround> \(\?<?[=!] )
  | (?P<group> \(\?: | \(\?< (?P<name>(?![0-9])[\w$]+) > | \((?!\?) )
  | (?P<end> \) )
  | (?P<reference> \\[1-9][0-9]* | \\k<[\w$]+> )
    """,
    re.VERBOSE | re.DOTALL,
)
_CLASS_TOKEN = re.compile(rf"(?P<character> [^\\] | \\[b-] | {_CHARACTER_ESCAPE} ) | {_SET_ESCAPE}", re.VERBOSE)
_CONTROLS = {"0": 0, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}

_CATEGORIES = """
    L Lu Ll Lt LC Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp C Cc Cf Cs Co Cn
    Letter Mark Number Punctuation Symbol Separator Other Control Format Surrogate Private_Use Unassigned
    cntrl digit punct
""".split()  # noqa: SIM905
_LONG_CATEGORY = re.compile(r"[A-Z][a-z]+_(?:Letter|Mark|Number|Punctuation|Symbol|Separator)")
_BINARY_PROPERTIES = """
    ASCII ASCII_Hex_Digit AHex Alphabetic Alpha Any Assigned Bidi_Control Bidi_C Bidi_Mirrored Bidi_M Case_Ignorable CI
    Cased Changes_When_Casefolded CWCF Changes_When_Casemapped CWCM Changes_When_Lowercased CWL
    Changes_When_NFKC_Casefolded CWKCF Changes_When_Titlecased CWT Changes_When_Uppercased CWU Dash
    Default_Ignorable_Code_Point DI Deprecated Dep Diacritic Dia Emoji Emoji_Component EComp Emoji_Modifier EMod
    Emoji_Modifier_Base EBase Emoji_Presentation EPres Extended_Pictographic ExtPict Extender Ext Grapheme_Base Gr_Base
    Grapheme_Extend Gr_Ext Hex_Digit Hex IDS_Binary_Operator IDSB IDS_Trinary_Operator IDST ID_Continue IDC ID_Start IDS
    Ideographic Ideo Join_Control Join_C Logical_Order_Exception LOE Lowercase Lower Math Noncharacter_Code_Point NChar
    Pattern_Syntax Pat_Syn Pattern_White_Space Pat_WS Quotation_Mark QMark Radical Regional_Indicator RI
    Sentence_Terminal STerm Soft_Dotted SD Terminal_Punctuation Term Unified_Ideograph UIdeo Uppercase Upper
    Variation_Selector VS White_Space WSpace space XID_Continue XIDC XID_Start XIDS
""".split()  # noqa: SIM905


class _Refused(Exception):
    """Holds the piece of the pattern that is at fault."""


def refused_piece(pattern: str) -> str | None:
    """The first piece that JavaScript refuses, or `None` if it takes the pattern."""
    try:
        tokens = _tokens(pattern, _TOKEN)
        _check_structure(tokens)
        _check_references(tokens)
        for token in tokens:
            if token["class"]:
                _check_ranges(_tokens(token["content"], _CLASS_TOKEN))
    except _Refused as refused:
        return str(refused)
    return None


def _tokens(text: str, grammar: re.Pattern[str]) -> list[re.Match[str]]:
    tokens = []
    position = 0
    while position < len(text):
        token = grammar.match(text, position)
        if token is None:
            length = {"\\": 2, "(": 3}.get(text[position], 1)
            raise _Refused(text[position : position + length])
        if token["property"] and not _is_property(token["property"]):
            raise _Refused(token[0])
        tokens.append(token)
        position = token.end()
    return tokens


def _is_property(name: str) -> bool:
    key, _, value = name.rpartition("=")
    if key in ("Script", "sc", "Script_Extensions", "scx"):
        return value[:1].isupper()  # the scripts grow with each Unicode, so they are not listed here
    is_category = value in _CATEGORIES or _LONG_CATEGORY.fullmatch(value) is not None
    if key in ("General_Category", "gc"):
        return is_category
    return name == value and (is_category or name in _BINARY_PROPERTIES)


def _check_structure(tokens: list[re.Match[str]]) -> None:
    """Groups must close, and a repeat must follow something that can be repeated."""
    open_groups: list[re.Match[str]] = []
    can_repeat = False
    for token in tokens:
        if token["repeat"] and not can_repeat:
            raise _Refused(token[0])
        if token["most"] and float(token["most"]) < float(token["least"]):
            raise _Refused(token[0])
        can_repeat = token.lastgroup in ("character", "set", "class", "reference")
        if token["group"] or token["lookaround"]:
            open_groups.append(token)
        elif token["end"] and not open_groups:
            raise _Refused(token[0])
        elif token["end"]:
            can_repeat = open_groups.pop().lastgroup == "group"
    if open_groups:
        raise _Refused(open_groups[-1][0])


def _check_references(tokens: list[re.Match[str]]) -> None:
    """A name belongs to one group, and a back-reference must have its group."""
    known: set[str] = set()
    captures = [token for token in tokens if token["name"] or token[0] == "("]
    for number, capture in enumerate(captures, start=1):
        known.add(f"\\{number}")
        if capture["name"]:
            by_name = f"\\k<{capture['name']}>"
            if by_name in known:
                raise _Refused(capture[0])
            known.add(by_name)
    for token in tokens:
        if token["reference"] and token[0] not in known:
            raise _Refused(token[0])


def _check_ranges(tokens: list[re.Match[str]]) -> None:
    """In a class, a hyphen between two entries is a range, from one character up to another."""
    index = 0
    while index + 2 < len(tokens):
        low, middle, high = tokens[index : index + 3]
        if middle[0] != "-":
            index += 1
            continue
        if not low["character"] or not high["character"] or _code_point(low[0]) > _code_point(high[0]):
            raise _Refused(f"{low[0]}-{high[0]}")
        index += 3


def _code_point(character: str) -> int:
    if len(character) == 1:
        return ord(character)
    kind = character[1]
    if kind == "c":
        return ord(character[2]) % 32
    if kind not in "ux":
        return _CONTROLS.get(kind, ord(kind))
    digits = character[2:].strip("{}").replace("\\u", " ")
    if " " in digits:
        return ord(bytes.fromhex(digits).decode("utf-16-be"))
    return int(digits, 16)
