"""Where in a contract a finding is. Code reads the parts; the dotted path is only how a location is printed."""

from dataclasses import dataclass, replace
from typing import Literal

# "server" is what a server says about itself, and "project" is a file or a server's entry in the config.
Surface = Literal["tools", "prompts", "resources", "resourceTemplates", "server", "package", "project"]
# The part of a tool: one of its schemas, or the listed calls to it.
ToolPart = Literal["inputSchema", "outputSchema", "calls"]

# A path on any other surface starts with its item, or with its first step.
_PRINTED_SURFACES = ("prompts", "resources", "resourceTemplates", "package")


@dataclass(frozen=True)
class Location:
    surface: Surface
    item: str | None = None  # the name of the tool or prompt, or the URI of the resource
    side: ToolPart | None = None
    steps: tuple[str, ...] = ()  # the keys below that, such as ("properties", "limit")

    @property
    def tool(self) -> str | None:
        return self.item if self.surface == "tools" else None

    @property
    def innermost_field(self) -> str | None:
        name = None
        steps = iter(self.steps)
        for step in steps:
            if step == "properties":
                name = next(steps, name)
        return name

    def below(self, *steps: str) -> "Location":
        return replace(self, steps=(*self.steps, *steps))

    def __str__(self) -> str:
        surface = self.surface if self.surface in _PRINTED_SURFACES else None
        parts = (surface, self.item, self.side, *self.steps)
        return ".".join(part for part in parts if part is not None)
