"""The views of MCP Apps: the `ui://` resources that display tools' results."""

from driftgate.contract.items import object_at
from driftgate.contract.model import Tool


def view_uri(tool: Tool) -> str | None:
    """The view that a host would fetch for this tool. As in hosts, the older flat key is only a fallback."""
    uri = object_at(tool, "_meta").get("ui/resourceUri")
    uri = object_at(tool, "_meta", "ui").get("resourceUri", uri)
    if isinstance(uri, str) and uri.startswith("ui://"):
        return uri
    return None
