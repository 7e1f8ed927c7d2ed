"""Rules about what clients refuse, hints, apps, headers, prompts, resources and metadata."""

from typing import Any

from driftgate.compare.rules.model import Listing, Rule, fields, tool


def _prompt(*arguments: dict[str, Any]) -> Listing:
    return {"prompts": [{"name": "triage", "arguments": list(arguments)}]}


def _resource(**details: Any) -> Listing:
    return {"resources": [{"uri": "tracker://guide", "name": "guide", **details}]}


def _template(uri: str) -> Listing:
    return {"resourceTemplates": [{"uriTemplate": uri, "name": "issue"}]}


def _app(**ui: Any) -> Listing:
    return tool(_meta={"ui": ui})


def _region(header: str | None = None, kind: Any = "string") -> Listing:
    region = {"type": kind}
    if header:
        region["x-mcp-header"] = header
    return tool(inputSchema=fields(region=region))


_ISSUE = {"name": "issue"}
_NEEDED_ISSUE = {"name": "issue", "required": True}

# fmt: off
RULES = [
    Rule("listing-refused", "breaking", "schema_invalid", "high",
         "An official client refuses a list, or throws on every call to a tool.",
         "One null, mistyped hint or output schema that does not compile costs that client the whole list.",
         (tool(), tool(annotations=None)),
         "Repair the definition. If the code did not change, look for an upgraded SDK or serializer."),
    Rule("hint-risk-raised", "breaking", "annotation_changed", "high",
         "A tool's risk rose along read-only, non-destructive, destructive.",
         "Clients approve calls automatically on these hints.",
         (tool(annotations={"readOnlyHint": True}), tool()),
         "Put the riskier behaviour in a new tool. If the old hint was wrong, accept the change."),
    Rule("task-support-restricted", "breaking", "task_support_changed", "high",
         "A tool must now be called as a task, or no longer can be.", "Calls made the old way fail.",
         (tool(), tool(execution={"taskSupport": "required"})),
         "Set taskSupport to optional, which serves both kinds of caller."),
    Rule("visibility-restricted", "breaking", "app_changed", "high",
         "A tool is now hidden from the model, or from the server's views.", "Hosts no longer let them call it.",
         (tool(), _app(visibility=["app"])),
         "Keep both callers in visibility, and add a new tool for the narrower use."),
    Rule("view-lost", "breaking", "app_changed", "high",
         "A tool's view was dropped, or its URI leads to no resource.", "Hosts can no longer display the results.",
         (_app(resourceUri="ui://results"), tool()),
         "Point resourceUri at a ui:// resource that the server serves."),
    Rule("header-required", "breaking", "header_changed", "high",
         "An existing field gained an x-mcp-header, or another one.",
         "Over HTTP, calls from clients that hold the old listing are rejected.",
         (_region(), _region("Region")),
         "Put the header on a new optional field."),
    Rule("header-invalid", "breaking", "header_changed", "high",
         "A tool has an invalid x-mcp-header.", "Stateless clients drop the tool from the list.",
         (_region(kind="number"), _region("Region", "number")),
         "Use a unique HTTP token, on a string, integer or boolean field outside any union or $ref."),
    Rule("prompt-removed", "breaking", "prompt_removed", "high",
         "A prompt was removed.", "Requests for it fail.",
         (_prompt(), {"prompts": []}),
         "Keep the prompt until its users have moved."),
    Rule("prompt-argument-removed", "breaking", "field_removed", "high",
         "A prompt argument was removed.", "Its value is rejected or ignored.",
         (_prompt(_ISSUE), _prompt()),
         "Keep accepting the argument."),
    Rule("prompt-argument-required", "breaking", "required_changed", "high",
         "A prompt argument is newly required.", "Requests that leave it out fail.",
         (_prompt(_ISSUE), _prompt(_NEEDED_ISSUE)),
         "Make the argument optional."),
    Rule("resource-removed", "breaking", "resource_removed", "high",
         "A resource or resource template was removed.", "Reads of it fail.",
         (_resource(), {"resources": []}),
         "Keep serving the old URI."),
    Rule("resource-type-changed", "breaking", "resource_changed", "high",
         "The MIME type of a resource or template was replaced.", "Readers parse it as the old type.",
         (_resource(mimeType="text/plain"), _resource(mimeType="application/json")),
         "Serve the new type under a new URI."),
    Rule("template-uris-changed", "breaking", "resource_changed", "high",
         "A resource template matches other URIs.", "URIs built from the old template no longer resolve.",
         (_template("tracker://issues/{id}"), _template("tracker://tickets/{id}")),
         "Keep the old template beside the new one."),
    Rule("hint-changed", "non-breaking", "annotation_changed", "low",
         "A hint changed without raising the tool's risk.", "Calls and approvals work as before.",
         (tool(), tool(annotations={"readOnlyHint": True}))),
    Rule("task-support-changed", "non-breaking", "task_support_changed", "low",
         "Task support changed in another way.", "Ordinary calls still work.",
         (tool(), tool(execution={"taskSupport": "optional"}))),
    Rule("app-changed", "non-breaking", "app_changed", "low",
         "A tool gained a view or a caller, or its view has a new URI.", "Hosts take the URI from the tool.",
         (_app(resourceUri="ui://results/1"), _app(resourceUri="ui://results/2"))),
    Rule("header-removed", "non-breaking", "header_changed", "low",
         "A field lost its x-mcp-header.", "Calls work, but a gateway can no longer route on the header.",
         (_region("Region"), _region())),
    Rule("prompt-added", "non-breaking", "prompt_added", "low",
         "A prompt was added.", "No existing request is affected.",
         ({"prompts": []}, _prompt())),
    Rule("prompt-argument-added", "non-breaking", "field_added", "medium",
         "An optional prompt argument was added.", "No existing request is affected.",
         (_prompt(), _prompt(_ISSUE))),
    Rule("prompt-argument-optional", "non-breaking", "required_changed", "medium",
         "A prompt argument became optional.", "Requests that send it still work.",
         (_prompt(_NEEDED_ISSUE), _prompt(_ISSUE))),
    Rule("resource-added", "non-breaking", "resource_added", "low",
         "A resource or resource template was added.", "No existing read is affected.",
         ({"resources": []}, _resource())),
    Rule("metadata-changed", "patch", "metadata_changed", "low",
         "Metadata changed: _meta, an unknown field, a template's variable name, or a default spelled out.",
         "None of these has an effect that the protocol defines.",
         (tool(), tool(_meta={"team": "search"}))),
]
# fmt: on
