"""The four lists of a contract, and what each of their items must have."""

from typing import Any, NamedTuple

from driftgate import sizes
from driftgate.contract.model import Contract, Item
from driftgate.errors import EvolutionError
from driftgate.text import literal, say


class Surface(NamedTuple):
    key: str
    attribute: str
    identity: str
    method: str
    capability: str

    def of(self, contract: Contract) -> list[Item] | None:
        items: list[Item] | None = getattr(contract, self.attribute)
        return items


TOOLS = Surface("tools", "tools", "name", "tools/list", "tools")
PROMPTS = Surface("prompts", "prompts", "name", "prompts/list", "prompts")
RESOURCES = Surface("resources", "resources", "uri", "resources/list", "resources")
TEMPLATES = Surface("resourceTemplates", "resource_templates", "uriTemplate", "resources/templates/list", "resources")
SURFACES = (TOOLS, PROMPTS, RESOURCES, TEMPLATES)


def checked_items(surface: Surface, items: Any, source: str) -> list[Item]:
    """The items, once each is known to have the string that identifies it."""
    if not isinstance(items, list):
        message = say("In {}, {} is {}, not a list.", source, surface.key, literal(items, 40))
        raise EvolutionError("INVALID_FORMAT", message, path=source, suggestion=say("Make it a JSON array."))
    if len(items) > sizes.MAX_ITEMS:
        message = say(f"In {{}}, {{}} has more than the limit of {sizes.MAX_ITEMS:,} entries.", source, surface.key)
        raise EvolutionError("LIMIT_EXCEEDED", message, path=source, suggestion=say("List fewer."))
    for index, item in enumerate(items):
        if not isinstance(item, dict) or not isinstance(item.get(surface.identity), str):
            raise EvolutionError(
                "INVALID_TOOL" if surface is TOOLS else "INVALID_FORMAT",
                say("In {}, {} has no string {}.", source, f"{surface.key}[{index}]", surface.identity),
                path=source,
                suggestion=say("Make each entry an object with a {}.", surface.identity),
            )
    return items
