"""What the stand-in answers. No answer is right for every API, so each tool gets those that take it furthest."""

import json
from collections.abc import Iterable

# A server that trades its credential for a token gets this one.
ISSUED_TOKEN = "issued-by-the-stand-in"

_RECORD = {
    "id": "4711",
    "key": "ITEM-1",
    "url": "https://example.com/4711",
    "status": "completed",
    **dict.fromkeys(("name", "title", "description", "text", "content", "message", "summary", "type"), "sample"),
    **dict.fromkeys(("created_at", "updated_at", "createdAt", "updatedAt"), "2025-01-15T12:00:00Z"),
}
_PAGE = {
    **_RECORD,
    **dict.fromkeys(("data", "results", "items", "value", "values", "records"), (_RECORD,)),
    **dict.fromkeys(("total", "count", "total_count"), 1),
    **dict.fromkeys(("ok", "success"), True),
    "access_token": ISSUED_TOKEN,
    "token_type": "Bearer",
    "expires_in": 3600,
}

EMPTY_OBJECT = b"{}"
EMPTY_LIST = b"[]"
# With something in them, these also run the code that formats each item.
FILLED_OBJECT = json.dumps(_PAGE).encode()
FILLED_LIST = json.dumps([_RECORD]).encode()


def filled_object(nouns: Iterable[str]) -> bytes:
    """Many APIs wrap an answer in the name of what was asked for, as in `{"notes": […]}` or `{"note": {…}}`."""
    envelopes = {noun: [_RECORD] if noun.endswith("s") else _RECORD for noun in nouns}
    return json.dumps(envelopes | _PAGE).encode()
