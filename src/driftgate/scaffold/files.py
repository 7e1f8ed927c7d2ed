"""The text of the config that `driftgate init` writes."""

from typing import Any

import yaml

from driftgate.capture.spec import ServerSpec


def config_text(spec: ServerSpec) -> str:
    settings: dict[str, Any] = {
        "command": list(spec.command) if isinstance(spec.command, tuple) else spec.command,
        "url": spec.url,
        "setup": spec.setup,
        "cwd": spec.cwd,
        "env": dict(spec.env),
        "headers": dict(spec.headers),
        "timeout": None if spec.timeout == ServerSpec.timeout else spec.timeout,
    }
    config = {
        "servers": {spec.name: {key: value for key, value in settings.items() if value}},
        "require-baseline": True,
    }
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=1000)
