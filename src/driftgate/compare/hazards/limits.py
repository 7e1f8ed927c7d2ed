"""What each client is reported to refuse, with the source of the report. None was reproduced against a client.

The official SDKs' clients are not here: we run those, and `compare/clients` has what they refuse.
"""

from typing import Any, NamedTuple

CLIENTS = {
    "anthropic": "Anthropic API",
    "claude-desktop": "Claude Desktop",
    "openai": "OpenAI API",
    "gemini": "Gemini",
    "vscode": "VS Code",
    "cursor": "Cursor",
    "typescript-sdk": "TypeScript SDK",
    "python-sdk": "Python SDK",
    "openai-strict": "OpenAI API in strict mode",
    "typescript-sdk-2-beta": "TypeScript SDK 2",
}
# Strict mode refuses what most servers emit, and "typescript-sdk" covers version 2. So these are checked on request.
DEFAULT_CLIENTS = tuple(client for client in CLIENTS if client not in ("openai-strict", "typescript-sdk-2-beta"))
# These refuse a whole request over one tool's name or schema, so a new hazard for one of them fails a check.
POPULAR_CLIENTS = ("anthropic", "claude-desktop", "openai", "vscode")


class Limit(NamedTuple):
    check: str  # the name of a check, and the rule of its hazards
    client: str
    value: Any  # what the check needs to know of this client
    source: str


_ANTHROPIC = "https://platform.claude.com/docs/agents-and-tools/tool-use/define-tools"
_OPENAI = "openai/openai-python: src/openai/types/shared_params/function_definition.py"
_OPENAI_STRICT = "https://developers.openai.com/api/docs/guides/structured-outputs"
_GEMINI = "googleapis/python-genai: google/genai/types.py"
_VSCODE = "microsoft/vscode-copilot-chat: src/extension/tools/common/toolSchemaNormalizer.ts"
_COMBINATORS = ("oneOf", "anyOf", "allOf")


def _github(path: str) -> str:
    return f"https://github.com/{path}"


LIMITS = [
    Limit("name-characters", "anthropic", r"[A-Za-z0-9_-]+", _ANTHROPIC),
    Limit("name-characters", "openai", r"[A-Za-z0-9_-]+", _OPENAI),
    Limit("name-characters", "gemini", r"[A-Za-z_][A-Za-z0-9_.:-]*", _GEMINI),
    Limit("name-length", "anthropic", 128, _ANTHROPIC),
    Limit("name-length", "claude-desktop", 64, _github("hostinger/api-mcp-server/issues/48")),
    Limit("name-length", "openai", 64, _OPENAI),
    Limit("name-length", "gemini", 128, _GEMINI),
    Limit("qualified-name-length", "cursor", 60, _github("awslabs/mcp/issues/1283")),
    Limit("tool-count", "openai", 128, _github("anomalyco/opencode/issues/4909")),
    Limit("tool-count", "gemini", 512, _GEMINI),
    Limit("tool-count", "vscode", 128, "microsoft/vscode-docs: docs/copilot/agents/agent-tools.md"),
    Limit("tool-count", "cursor", 80, _github("Snowflake-Labs/mcp/issues/77")),
    Limit("root-keyword", "anthropic", _COMBINATORS, _github("makenotion/notion-mcp-server/issues/340")),
    Limit("root-keyword", "openai", (*_COMBINATORS, "enum", "not"), _github("langchain-ai/langchainjs/issues/9804")),
    Limit("root-without-properties", "openai", None, _github("openai/openai-agents-python/issues/449")),
    Limit("field-name", "anthropic", r"[A-Za-z0-9_.-]{1,64}", _github("vantage-sh/vantage-mcp-server/issues/43")),
    Limit("field-name", "gemini", r"[A-Za-z0-9_]{1,64}", _GEMINI),
    Limit("meta-schema", "anthropic", "2020-12", _github("hyperdxio/hyperdx/pull/2925")),
    Limit("meta-schema", "vscode", "draft-07", _VSCODE),
    Limit("array-without-items", "vscode", None, _VSCODE),
    Limit("untyped-enum", "gemini", None, _github("google-gemini/gemini-cli/issues/4400")),
    Limit("empty-enum-value", "gemini", None, _github("sbroenne/mcp-server-excel/issues/607")),
    Limit("string-format", "gemini", ("enum", "date-time"), _github("google-gemini/gemini-cli/issues/4031")),
    Limit("not-strict", "openai-strict", None, _OPENAI_STRICT),
]
