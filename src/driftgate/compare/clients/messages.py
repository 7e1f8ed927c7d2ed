"""What the official clients refuse in a response apart from its items: the envelope, the greeting and a list's rest."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.as_written import ABSENT, Steps, value_at
from driftgate.compare.clients import members
from driftgate.compare.clients.model import Clients, Refusal, names_of
from driftgate.contract.model import Era, Item, RefusedMessage
from driftgate.contract.surfaces import SURFACES

_ENVELOPE = ("jsonrpc", "id", "result")
_LIST_KEYS = {surface.method: surface.key for surface in SURFACES}
_KINDS = {str: "a string that they do not take", int: "a number", float: "a number", list: "a list", dict: "an object"}


def refused_in(method: str, response: Item, era: Era) -> list[RefusedMessage]:
    """`response` is the whole message, with its `result`."""
    speaking = Clients.STATELESS if era == "stateless" else Clients.HANDSHAKE
    found: list[RefusedMessage] = []
    for key in sorted(response.keys() - _ENVELOPE):
        # The TypeScript clients drop such a message, and wait for another until they time out.
        value = "null" if response[key] is None else "there"
        found.append(_entry(method, (key,), f"{value} beside the result", Clients.TYPESCRIPT & speaking))
    for refusal in _result_refusals(method, response["result"], era):
        if clients := refusal.lose_list & speaking:
            found.append(_entry(method, refusal.steps, _kind_at(response["result"], refusal.steps), clients))
    return found


def _result_refusals(method: str, result: Item, era: Era) -> Iterator[Refusal]:
    if method == "initialize":
        yield from members.member_refusals(result, members.HANDSHAKE_GREETING)
    elif method == "server/discover":
        yield from members.member_refusals(result, members.stateless_greeting(result))
    elif method in _LIST_KEYS:
        yield from members.member_refusals(result, members.page(_LIST_KEYS[method], is_stateless=era == "stateless"))
        if era == "stateless" and isinstance(result.get("resultType"), str):
            yield from members.member_refusals(result, members.COMPLETE_PAGE)
    elif era == "stateless":
        yield from members.member_refusals(result, members.STATELESS_RESULT)


def _entry(method: str, steps: Steps, value: str, clients: Clients) -> RefusedMessage:
    return {"method": method, "at": ".".join(steps), "value": value, "clients": names_of(clients)}


def _kind_at(result: Item, steps: Steps) -> str:
    """The value itself may be a secret, or differ at each start."""
    value: Any = result
    for step in steps:
        value = value[int(step)] if isinstance(value, list) else value_at(value, (step,))
    if value is ABSENT:
        return "missing"
    return _KINDS.get(type(value)) or {None: "null", True: "true", False: "false"}[value]
