"""How servers word an error that they return as ordinary content, in prose and in JSON.

Only the opening of a text counts, and only the top of a JSON value. Further in, an error is what the result is about.
"""

import re
from typing import Any

_OPENING_CHARACTERS = 300
# Emoji, emphasis and brackets, as in "❌ **Error:**" and "[ERROR]". A quote or a list marker starts quoted material.
_DECORATION = re.compile(r"^[^\w\"'`>|#{-]+|\*\*|__")
_ERROR = "error|exception|erreur|errore|erro|fehler|fout|błąd|chyba|hata|lỗi|kesalahan|ошибка|помилка"
_ERROR_IN_CJK = "错误|錯誤|出错|异常|失败|失敗|エラー|오류|에러|실패"
_STATUS = "bad request|unauthorized|forbidden|not found|too many requests|internal server error|service unavailable"

_ERROR_OPENING = re.compile(
    rf"""
    # "Error: …", "TypeError: …" and "Search API error (401): …"
      (\w[\w.'-]*\ ){{0,3}} [\w.]*({_ERROR}) (\ ?\(?(code\ )?-?\d+\)?|\ \([^)]*\))? \ ?([:!\]]|-\ )
    | (\#+\ )? (fatal\ |internal\ (server\ )?|unknown\ |unexpected\ )? ({_ERROR}) \.?$
    | ({_ERROR})\ (\d+\ )? (\w+ing|while|when|during|al|ao|lors|beim?|durante|при)\b    # Error reading the file
    | error\ (in|on|from|with)\ .*:
    | (an?\ )?(\w+\ )? (error|exception)\ (has\ )?occurr?ed
    | (failed|unable)\ to\ (?!find) | could(\ not|n't)\ (?!find) | (sorry,\ )?something\ went\ wrong
    | ([a-z_]+\ ){{0,3}} failed (:|\ with\ (status|error|code)) | (\w+\ )?(request|fetch|authentication)\ failed
    | не\ удалось | произошла\ ошибка
    | une\ erreur\ (est|s'est) | (se\ produjo|ocurrió)\ un\ error
    | ocorreu\ um\ erro | (es\ ist\ )?ein\ fehler\ (ist\ )?aufgetreten
    | [\w\ ]{{0,20}} ({_ERROR_IN_CJK}) \ ?([:\uff1a]|しました|が発生|가\ 발생|했습니다)
    | (http\ )?[45]\d\d:?\ ({_STATUS}) | (unauthorized|forbidden|permission\ denied|access\ denied)(:|\.?$)
    # An exception's own words, with nothing before them.
    | traceback\ \(most\ recent | errno\ -?\d+\] | (?-i:E(NOENT|ACCES|PERM|CONN[A-Z]+|TIMEDOUT)): | panic:
    | '\w+'\ object\ (has\ no\ attribute|is\ not) | cannot\ read\ propert
    | (name\ )?\S+\ is\ not\ (defined|a\ function)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These open as an error does, and report on errors or measure one.
_ONLY_A_MENTION = re.compile(
    r"""
      (no|zero|without|0|found|last|latest|first|recent|top|most|known|fixed|resolved|example|(?![45]\d\d\b)\d+)\b
    | [\w\ ]*\b(standard|mean|squared?|absolute|relative|percent|sampling|rounding|margin\ of)\ error
    | [^:\uff1a]*[:\uff1a]\s*(none|null|false|n/a|无|なし|없음|\d{1,2}|[-+±]?\d*\.\d\S*|\d+%)\s*([,;|\uff0c]|\.?$)
    | error\ (handling|reporting|logging|tracking|monitoring|budget|correcting)\b(?!\ (the\ )?(request|tool))
    | .{0,6}(没有|无|未发现)
    """,
    re.VERBOSE | re.IGNORECASE,
)

# All of these are spelled in lower case, without `_` and `-`.
_SUCCESS_FLAGS = ("success", "ok", "succeeded", "successful")
_ERROR_KEYS = ("error", "iserror", "err", "errormessage", "errormessages", "errormsg", "exception")
_STATUS_KEYS = ("status", "statuscode", "code", "type", "object", "result")
_MESSAGE_KEYS = ("message", "msg", "detail", "details", "reason")
_ENVELOPE_KEYS = frozenset(
    {*_SUCCESS_FLAGS, *_ERROR_KEYS, *_STATUS_KEYS, *_MESSAGE_KEYS, "title"}
    | {
        "title",
        "errors",
        "errorcode",
        "errortype",
        "hint",
        "suggestion",
        "suggestions",
        "stack",
        "traceback",
        "requestid",
    }
)
# Frameworks put a tool's plain return value under one of these.
_WRAPPERS = ("result", "content", "text", "message")
# An error often repeats an argument or two. More than that is a record that has an error among its fields.
_MOST_OTHER_FIELDS = 2


def is_error(value: Any) -> bool:
    """Whether this text, or this JSON value, says that the call failed."""
    if isinstance(value, str):
        return _opens_as_an_error(value)
    if isinstance(value, list):
        return len(value) == 1 and is_error(value[0])
    if not isinstance(value, dict):
        return False
    if len(value) == 1 and any(is_error(value.get(key)) for key in _WRAPPERS):
        return True
    return _is_error_object({re.sub("[_-]", "", key).lower(): member for key, member in value.items()})


def _opens_as_an_error(text: str) -> bool:
    first_line = text.lstrip()[:_OPENING_CHARACTERS].partition("\n")[0]
    opening = _DECORATION.sub("", first_line).strip()
    return bool(_ERROR_OPENING.match(opening)) and not _ONLY_A_MENTION.match(opening)


def _is_error_object(members: dict[str, Any]) -> bool:
    for flag in _SUCCESS_FLAGS:
        if isinstance(members.get(flag), bool):
            return not members[flag]

    if members.get("id"):
        return False  # a record, such as that of a job which failed
    statuses = [members.get(key) for key in _STATUS_KEYS]
    has_a_message = any(members.get(key) for key in _MESSAGE_KEYS)
    if "error" in statuses or (has_a_message and any(map(_is_failing_status, statuses))):
        return True
    if members.get("errors") and members.get("data", True) is None:  # GraphQL
        return True

    others = [value for key, value in members.items() if value and key not in _ENVELOPE_KEYS]
    holds_data = len(others) > _MOST_OTHER_FIELDS or any(isinstance(value, dict | list) for value in others)
    return not holds_data and any(_tells_of_an_error(members.get(key)) for key in _ERROR_KEYS)


def _tells_of_an_error(value: Any) -> bool:
    """A number under `error` is a count or a measure."""
    if isinstance(value, str):
        return value.strip().lower() not in ("", "none", "null", "ok", "success", "false")
    return value is True or (isinstance(value, dict | list) and bool(value))


def _is_failing_status(status: Any) -> bool:
    if isinstance(status, str):
        return status.lower() in ("error", "fail", "failed", "failure")
    return isinstance(status, int) and 400 <= status < 600
