"""Starting a launch file's entry as its host would: from another folder, with the host's variables filled in."""

import os
import re
from dataclasses import replace
from pathlib import Path

from driftgate.config.published import published_copy
from driftgate.contract.model import Contract
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.references import with_dummy_defaults
from driftgate.observe.observer import Listed
from driftgate.toolchains.launch_files import ROOT_VARIABLES, Entry

# A host's own variables, which are no part of the environment. `${NAME}` and `${NAME:-default}` are as in our config.
_HOST_VARIABLE = re.compile(
    r"\$\{(CLAUDE_P(?:LUGIN|ROJECT)_\w+|__dirname|extensionPath|workspacePath|DESKTOP|DOCUMENTS|DOWNLOADS"
    r"|pathSeparator|/|user_config\.[\w-]+)(?::-[^}]*)?\}"
)
_SETTING = "user_config."


def starts_own_code(entry: Entry) -> bool:
    is_inside = any(ROOT_VARIABLES[entry.kind] in text for text in (*entry.words, *entry.env.values(), entry.cwd or ""))
    return is_inside and not is_fetched(entry)


def is_fetched(entry: Entry) -> bool:
    """Whether it names a published copy or a remote server, which no change to the project can show anything of."""
    root = f"${{{ROOT_VARIABLES[entry.kind]}}}"
    words = tuple(word.replace(root, ".") for word in entry.words)
    return "://" in words[0] or published_copy(ServerSpec(entry.name, words)) is not None


def start(entry: Entry, server: Listed, withheld: frozenset[str] = frozenset()) -> Contract | EvolutionError:
    """The config's variables stand for what a user has set, apart from those that are `withheld`."""
    run = server.run
    root, elsewhere = run.host.root / entry.root, run.temporary_folder()

    def filled(text: str) -> str:
        text = _HOST_VARIABLE.sub(lambda found: _value_of(found[1], entry, root, elsewhere), text)
        return with_dummy_defaults(text, run.host.environ)

    configured = {name: value for name, value in server.spec.env.items() if name not in withheld}
    env = {"CLAUDE_PLUGIN_ROOT": str(root)} if entry.kind == "plugin" else {}
    for name, value in entry.env.items():
        is_the_users = name in configured and "${" in value and ROOT_VARIABLES[entry.kind] not in value
        env[name] = configured[name] if is_the_users else filled(value)
    spec = replace(
        server.spec,
        command=tuple(map(filled, entry.words)),
        url=None,
        headers={},
        env=configured | env,
        cwd=str(elsewhere / filled(entry.cwd or "")),
    )
    outcome = run.replay(run.own_spec(spec))
    return outcome if isinstance(outcome, EvolutionError) else outcome.contract


def _value_of(variable: str, entry: Entry, root: Path, elsewhere: Path) -> str:
    if variable == ROOT_VARIABLES[entry.kind]:
        return str(root)
    if variable in ROOT_VARIABLES.values():
        return ""  # another host's, which this one does not set
    if variable in ("/", "pathSeparator"):
        return os.sep
    if not variable.startswith(_SETTING):
        return str(elsewhere)

    setting = entry.settings.get(variable.removeprefix(_SETTING), {})
    default = setting.get("default")
    if setting.get("type") in ("directory", "file"):
        # Never a folder of the person who runs the check.
        return str(elsewhere if setting["type"] == "directory" else elsewhere / "file")
    if isinstance(default, bool) or setting.get("type") == "boolean":
        return str(default is True).lower()
    if isinstance(default, str | int | float):
        return str(default)
    return str(setting.get("min", 1)) if setting.get("type") == "number" else "dummy"
