"""Every page of every list. A listing that fails is an error, never an empty list."""

from typing import Any

from driftgate import sizes
from driftgate.client import faults
from driftgate.client.negotiation import Session
from driftgate.contract.equality import sorted_json
from driftgate.contract.model import Contract, Item
from driftgate.contract.noise import without_noise
from driftgate.contract.spec import ServerSpec
from driftgate.contract.surfaces import SURFACES, TEMPLATES, TOOLS, Surface, checked_items
from driftgate.text import say


async def list_contract(session: Session, greeting: Item, spec: ServerSpec) -> Contract:
    capabilities = greeting.get("capabilities")
    if capabilities is None:
        capabilities = {}
    if not isinstance(capabilities, dict):
        raise faults.protocol_error(say("The server's {} are not an object.", "capabilities"))

    lists: dict[str, Any] = {}
    for surface in SURFACES:
        is_declared = capabilities.get(surface.capability) not in (None, False)
        # Some servers have tools without declaring them, and some declare resources without the templates method.
        may_be_missing = surface is TEMPLATES or not is_declared
        lists[surface.attribute] = []
        if is_declared or surface is TOOLS:
            lists[surface.attribute] = await _all_pages(session, surface, may_be_missing)
    contract = Contract(
        **lists,
        capabilities=capabilities,
        greeting=greeting,
        protocol_version=session.revision,
        client_capabilities=spec.client_capabilities,
        refused_messages=list(session.refused),
    )
    return without_noise(contract)


async def list_tools(session: Session) -> list[Item]:
    return without_noise(Contract(await _all_pages(session, TOOLS, may_be_missing=True))).tools or []


async def _all_pages(session: Session, surface: Surface, may_be_missing: bool) -> list[Item]:
    try:
        first, cursor = await _page(session, surface, None)
    except faults.RefusalError as refusal:
        if may_be_missing and refusal.rpc_code == faults.METHOD_NOT_FOUND:
            return []
        raise
    if cursor is None:
        return first

    items = list(first)
    earlier = {sorted_json(item) for item in first}
    followed = set()
    while cursor is not None:
        if cursor in followed:
            message = say(
                "The server repeats the cursor {} in {}, so the list never ends.", f'"{cursor}"', surface.method
            )
            raise faults.protocol_error(message)
        followed.add(cursor)
        if len(followed) >= sizes.MAX_PAGES:
            raise faults.over_limit(f"{sizes.MAX_PAGES:,} pages in one list")
        if cursor:
            page, cursor = await _page(session, surface, cursor)
        else:
            page, cursor = await _after_empty_cursor(session, surface, first)
        # Pages may overlap. Two equal items on one page are the server's own duplicate, and stay.
        texts = [sorted_json(item) for item in page]
        items += [item for item, text in zip(page, texts, strict=True) if text not in earlier]
        earlier.update(texts)
        if len(items) > sizes.MAX_ITEMS:
            raise faults.over_limit(f"{sizes.MAX_ITEMS:,} entries in one list")
    return items


async def _after_empty_cursor(session: Session, surface: Surface, first: list[Item]) -> tuple[list[Item], str | None]:
    """An empty string is a real cursor, but some servers mean "no more" by it. Their answer tells which."""
    try:
        page, cursor = await _page(session, surface, "")
    except faults.RefusalError as refusal:
        if refusal.rpc_code == faults.INVALID_PARAMS:
            return [], None
        raise
    starts_over = bool(page) and _identities(surface, page) == _identities(surface, first)
    stalls = not page and cursor == ""
    if starts_over or stalls:
        return [], None
    return page, cursor


def _identities(surface: Surface, items: list[Item]) -> list[str]:
    return sorted(item[surface.identity] for item in items)


async def _page(session: Session, surface: Surface, cursor: str | None) -> tuple[list[Item], str | None]:
    result = await session.request(surface.method, {} if cursor is None else {"cursor": cursor})
    session.note_refusals(surface.method, result)
    following = result.get("nextCursor")
    if surface.key not in result:
        raise faults.protocol_error(say("The server's answer to {} has no {}.", surface.method, surface.key))
    if not isinstance(following, str | None):
        raise faults.protocol_error(say("The server's {} in {} is not a string.", "nextCursor", surface.method))
    # Go writes an empty list as null.
    items = [] if result[surface.key] is None else result[surface.key]
    return checked_items(surface, items, say("the server's answer to {}", surface.method)), following
