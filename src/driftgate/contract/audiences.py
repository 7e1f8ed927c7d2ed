"""What each kind of client gets from a server, which may list other things to each."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from driftgate.contract.calls import CallRecord
from driftgate.contract.model import Audience, Contract, Tool, era_of, tool_names


def listing_for(contract: Contract, audience: Audience) -> Contract | None:
    """What these clients get, or `None` if they were not asked or cannot connect."""
    if contract.audiences is None:
        return None
    if audience in contract.audiences:
        return contract.audiences[audience]
    if audience == "capable-stateless":
        plain = listing_for(contract, "stateless")
        return None if plain is None or plain.tools is None else as_listing(plain)
    if audience == "stateless":
        return as_listing(contract, with_calls=True) if is_stateless(contract) else None
    return None if is_stateless(contract) else as_listing(contract)


def as_listing(contract: Contract, *, with_calls: bool = False) -> Contract:
    """Only the parts that can differ from one kind of client to another."""
    calls = contract.calls if with_calls else None
    return replace(
        contract, calls=calls, client_capabilities=None, revisions=None, stdout=None, audiences=None, http=None
    )


def is_stateless(contract: Contract) -> bool:
    return era_of(contract.protocol_version or "") == "stateless"


def every_listing(contract: Contract) -> Iterator[Contract]:
    yield contract
    yield from (contract.audiences or {}).values()


def every_tool(contract: Contract) -> list[Tool]:
    """The tools that any client gets. One that several kinds get is as the first of them has it."""
    tools: list[Tool] = []
    for listing in every_listing(contract):
        names = tool_names(tools)
        tools += [tool for tool in listing.tools or () if tool["name"] not in names]
    return tools


def with_each_listing(contract: Contract, edit: Callable[[Contract], Contract]) -> Contract:
    """The contract with the same edit made to it, and to what each other kind of client gets."""
    if not contract.audiences:
        return edit(contract)
    return replace(edit(contract), audiences={name: edit(listing) for name, listing in contract.audiences.items()})


def with_stateless_calls(contract: Contract, records: tuple[CallRecord, ...] | None) -> Contract:
    audiences = contract.audiences or {}
    if "stateless" not in audiences or audiences["stateless"].tools is None:
        return contract
    return replace(contract, audiences=audiences | {"stateless": replace(audiences["stateless"], calls=records)})
