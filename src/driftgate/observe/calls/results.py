"""Reading the result of a call: what its text and JSON hold, whether it is an error, and whether it is valid."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.model import Era, Item
from driftgate.files import strict_json
from driftgate.observe.calls.error_wording import is_error
from driftgate.text import Sentence, literal, say

# For each kind of content block, the strings that it must have.
_REQUIRED = {
    "text": ("text",),
    "image": ("data", "mimeType"),
    "audio": ("data", "mimeType"),
    "resource_link": ("uri", "name"),
    "resource": (),
}
# The TypeScript client takes no null in place of any of these.
_OPTIONAL_IN_RESULT = {"isError": bool, "_meta": dict}
_OPTIONAL_IN_BLOCK = {"annotations": dict, "_meta": dict}
_OPTIONAL_IN_LINK = {"title": str, "description": str, "mimeType": str, "size": int, "icons": list}
_OPTIONAL_IN_RESOURCE = {"mimeType": str, "_meta": dict}
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
# Python's 1.x client parses a URI, and throws on a bare path.
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_BASE64 = re.compile(r"[A-Za-z0-9+/]*")


def blocks_of(result: Item) -> list[Item]:
    content = result.get("content")
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict)]


def texts_of(result: Item) -> list[str]:
    texts = [block.get("text") for block in blocks_of(result) if block.get("type") == "text"]
    return [text for text in texts if isinstance(text, str)]


def resource_texts_of(result: Item) -> list[str]:
    texts = [object_at(block, "resource").get("text") for block in blocks_of(result) if block.get("type") == "resource"]
    return [text for text in texts if isinstance(text, str)]


def json_values(texts: Iterable[str]) -> list[Any]:
    """The values of the texts that are JSON. Prose may start with a bracket too."""
    values = []
    for text in texts:
        try:
            values.append(strict_json.loads(text, allow_duplicates=True))
        except (ValueError, strict_json.UnsafeJson):
            continue
    return values


def json_of(result: Item) -> list[Any]:
    """Each JSON value of a result: its `structuredContent`, and then its texts."""
    in_text = json_values(texts_of(result))
    if result.get("structuredContent") is None:
        return in_text
    return [result["structuredContent"], *in_text]


def error_in(result: Item) -> str | None:
    """The server's own words, unredacted, if the result is an error or reads as one. Otherwise `None`.

    Many servers catch an exception and return `Error: …`, `{"error": …}` or `{"success": false}` with no `isError`.
    """
    texts = [text for text in texts_of(result) if text.strip()]
    if result.get("isError"):
        return " ".join(texts)
    # Python's frameworks give each item of a list a block of its own, and one item's error is not the call's.
    documents = json_values(texts)
    if texts and is_error(documents if len(documents) == len(texts) else texts[0]):
        return " ".join(texts)
    if is_error(result.get("structuredContent")):
        return json.dumps(result["structuredContent"], ensure_ascii=False)
    return None


def protocol_fault(result: Item, era: Era) -> Sentence | None:
    """Why an official client would throw on this result, whatever the tool's schema says."""
    return next(_result_faults(result, era), None)


def _result_faults(result: Item, era: Era) -> Iterator[Sentence]:
    if result.get("resultType", "complete") != "complete" and era == "stateless":
        yield say("it is not complete: its {} is {}", "resultType", literal(result["resultType"], 40))
    yield from _type_faults(result, _OPTIONAL_IN_RESULT)
    if era == "handshake":
        yield from _type_faults(result, {"structuredContent": dict})
    if not isinstance(result.get("content"), list):
        yield say("it has no list of {}", "content")
        return
    for block in result["content"]:
        yield from _block_faults(block)


def _block_faults(block: Any) -> Iterator[Sentence]:
    kind = object_at(block).get("type")
    if not isinstance(kind, str) or kind not in _REQUIRED:
        yield say("it has a block of the kind {}, which the protocol lacks", literal(kind, 40))
        return
    for key in _REQUIRED[kind]:
        if not isinstance(block.get(key), str):
            yield say("its {} block has no string {}", kind, key)
            return

    yield from _type_faults(block, _OPTIONAL_IN_BLOCK)
    yield from _annotation_faults(object_at(block, "annotations"))
    if kind in ("image", "audio") and not _is_base64(block["data"]):
        yield say("the data of its {} block is not base64", kind)
    if kind == "resource_link":
        yield from _type_faults(block, _OPTIONAL_IN_LINK)
        yield from _uri_faults(block["uri"])
    if kind == "resource":
        yield from _resource_faults(object_at(block, "resource"))


def _annotation_faults(annotations: Item) -> Iterator[Sentence]:
    priority = annotations.get("priority", 0)
    if type(priority) not in (int, float) or not 0 <= priority <= 1:
        yield say("a block's {} is not a number from 0 to 1", "priority")
    audience = annotations.get("audience", [])
    if not isinstance(audience, list) or any(role not in ("user", "assistant") for role in audience):
        yield say("a block's {} is not a list of {} and {}", "audience", "user", "assistant")
    if "lastModified" in annotations and not _TIMESTAMP.fullmatch(str(annotations["lastModified"])):
        yield say("a block's {} is not a time with its zone", "lastModified")


def _resource_faults(resource: Item) -> Iterator[Sentence]:
    if not isinstance(resource.get("uri"), str):
        yield say("its embedded resource has no {}", "uri")
        return
    yield from _uri_faults(resource["uri"])
    if not isinstance(resource.get("text"), str) and not _is_base64(resource.get("blob")):
        yield say("its embedded resource has no {} and no base64 {}", "text", "blob")
    yield from _type_faults(resource, _OPTIONAL_IN_RESOURCE)


def _uri_faults(uri: str) -> Iterator[Sentence]:
    if not _SCHEME.match(uri.strip()):
        yield say("a resource's {} has no scheme, such as {}", "uri", "file:")


def _type_faults(parent: Item, kinds: Mapping[str, type]) -> Iterator[Sentence]:
    for key, kind in kinds.items():
        if key in parent and not isinstance(parent[key], kind):
            yield say("its {} is null or of the wrong type", key)


def _is_base64(value: Any) -> bool:
    """As JavaScript's `atob` reads it: white space is skipped, and the padding is optional."""
    if not isinstance(value, str):
        return False
    text = "".join(value.split())
    if len(text) % 4 == 0:
        text = text.removesuffix("=").removesuffix("=")
    return len(text) % 4 != 1 and _BASE64.fullmatch(text) is not None
