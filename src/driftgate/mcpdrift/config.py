"""mcpdrift's config, which stands in where a project has none of ours."""

from typing import Any

from driftgate.config.parse import SERVER_KEYS, Config, read_servers
from driftgate.config.values import Value
from driftgate.files.documents import parse_json

CONFIG = ".mcpdrift.json"
BASELINES = ".mcpdrift"


def parse_config(data: bytes, source: str) -> Config:
    document = Value(parse_json(data, source), "", source)
    servers = document.members().get("servers", Value({}, "servers", source))
    return Config(read_servers(servers, _server_settings), source=source)


def _server_settings(server: Value) -> dict[str, Any]:
    # mcpdrift hands its whole environment to the server, and its users' servers count on that.
    settings: dict[str, Any] = {"inherit_env": True}
    for key, member in server.members().items():
        if key in ("command", "env", "cwd") and member.raw is not None:
            settings[key] = SERVER_KEYS[key](member)
    return settings
