"""Choosing between uv and pip. Each ignores the other's settings, so the choice decides which index is asked."""

import ast
import importlib.util
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from driftgate.observe.package.build_area import BuildArea
from driftgate.observe.package.record import Blocked
from driftgate.observe.package.surroundings import tools_environment

_UV_MAIN_INDEX = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_CONFIG_FILE")
_UV_PLACES = (*_UV_MAIN_INDEX, "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_PIP_PLACES = ("PIP_INDEX_URL", "PIP_NO_INDEX", "PIP_CONFIG_FILE", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS")
_LINE_OF_PIP_CONFIG = re.compile(r"^(?:global|install)\.([\w-]+)=(['\"].*['\"])\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Uv:
    program: str
    variables: dict[str, str] = field(default_factory=dict)  # these send it where pip would look too


def choose_uv(area: BuildArea) -> Uv | None:
    """`None` if pip is to be used. The server's own `env` counts for more than the machine's settings."""
    program = area.find_tool("uv")
    config_tells_uv = _sets_any(area.source.spec.env, _UV_PLACES)
    config_tells_pip = _sets_any(area.source.spec.env, _PIP_PLACES)
    if program is None:
        # pip would seek a private name in the public index.
        if config_tells_uv and not config_tells_pip:
            raise Blocked("tool", "uv")
        return None

    if config_tells_pip and not config_tells_uv:
        return None
    if _sets_any(area.source.env, _UV_MAIN_INDEX):
        return Uv(program)

    pip = _pip_settings(area)
    has_mirror = pip.get("PIP_INDEX_URL") or pip.get("PIP_NO_INDEX", "").lower() in ("1", "true", "yes", "on")
    # A mirror tends to come with certificates and credentials that only pip knows of.
    if has_mirror and (config_tells_pip or not config_tells_uv):
        return None
    return Uv(program, _further_places(pip, area.source.env))


def _sets_any(env: Mapping[str, str], names: tuple[str, ...]) -> bool:
    return any(env.get(name) for name in names)


def _pip_settings(area: BuildArea) -> dict[str, str]:
    """From pip's files and variables, each under the name of its variable."""
    settings = {}
    if importlib.util.find_spec("pip"):
        done = area.run([sys.executable, "-I", "-m", "pip", "config", "list"], area.root)
        for key, value in _LINE_OF_PIP_CONFIG.findall(done.output):
            settings["PIP_" + key.upper().replace("-", "_")] = ast.literal_eval(value)
    return settings | tools_environment(area.source.env, area.source.cwd)


def _further_places(pip: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """pip's places beside the public index, as uv spells them. uv's own settings stay as they are."""
    variables = {}
    # pip passes over a folder that is missing, and uv would stop there.
    links = [place for place in pip.get("PIP_FIND_LINKS", "").split() if "://" in place or os.path.exists(place)]
    if links:
        variables["UV_FIND_LINKS"] = ",".join(links)
    if indexes := pip.get("PIP_EXTRA_INDEX_URL", "").split():
        variables["UV_EXTRA_INDEX_URL"] = " ".join(indexes)
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # the newest release in any of them, as pip takes
    if hosts := pip.get("PIP_TRUSTED_HOST", "").split():
        variables["UV_INSECURE_HOST"] = " ".join(hosts)
    return {name: value for name, value in variables.items() if not env.get(name)}
