"""Where a project keeps its config, baselines and acceptances."""

from typing import NamedTuple

from driftgate.config.parse import Config, parse_config
from driftgate.contract.model import Contract
from driftgate.errors import EvolutionError
from driftgate.mcpdrift import config as mcpdrift
from driftgate.policy.acceptances import Acceptance, parse_acceptance
from driftgate.repository.readers import read_contract
from driftgate.repository.trees import Tree, blob_id
from driftgate.text import say

CONFIG = ".driftgate.yml"
CONFIGS = (CONFIG, ".driftgate.yaml")
BASELINES = ".driftgate"
ACCEPTANCES = ".driftgate/accepted"
BASELINE_FOLDERS = (BASELINES, mcpdrift.BASELINES)


class File(NamedTuple):
    path: str
    data: bytes

    def is_same(self, other: "File | None") -> bool:
        """git may convert line endings on checkout."""
        return other is not None and _unix(self.data) == _unix(other.data)

    def contract(self, where: str = "") -> Contract:
        return read_contract(self.data, self.path + where)

    def config(self, where: str = "") -> Config:
        if self.path == mcpdrift.CONFIG:
            return mcpdrift.parse_config(self.data, self.path + where)
        return parse_config(self.data, self.path + where)


def baseline_path(server: str) -> str:
    return f"{BASELINES}/{server}.json"


def find_config(tree: Tree) -> File | None:
    return _first(tree, *CONFIGS, mcpdrift.CONFIG)


def config_in(tree: Tree) -> Config:
    """The default one where there is no file. Unknown keys are left to the caller."""
    file = find_config(tree)
    return file.config() if file else Config()


def load_config(tree: Tree, tolerated: Config | None = None) -> Config:
    """A working copy's config. An unknown key is an error, unless the `tolerated` config has the same one."""
    if all(tree.read(path) is not None for path in CONFIGS):
        message = say("There is both a {} and a {}.", *CONFIGS)
        raise EvolutionError("INVALID_CONFIG", message, path=CONFIG, suggestion=say("Delete one of them."))
    config = config_in(tree)
    known = {error.message for error in tolerated.unknown} if tolerated else set()
    for error in config.unknown:
        if error.message not in known:
            raise error
    return config


def find_baseline(tree: Tree, server: str) -> File | None:
    return _first(tree, baseline_path(server), f"{mcpdrift.BASELINES}/{server}.json")


def servers_with_baselines(tree: Tree) -> list[str]:
    servers = set()
    for folder in BASELINE_FOLDERS:
        for name in tree.files(folder):
            if name.endswith(".json"):
                servers.add(name.removesuffix(".json"))
    return sorted(servers)


def read_acceptances(tree: Tree, spent_in: tuple[Tree, ...] = ()) -> list[Acceptance]:
    """A file that is already merged accepts nothing, whether it is known by its name or by its content."""
    names = [name for name in tree.files(ACCEPTANCES) if name.endswith((".yml", ".yaml"))]
    if not names:
        return []

    spent_names: set[str] = set()
    spent_contents: set[str] = set()
    for base in spent_in:
        merged = base.files(ACCEPTANCES)
        spent_names.update(merged.keys())
        spent_contents.update(merged.values())

    acceptances = []
    for name in names:
        if name in spent_names:
            continue
        path = f"{ACCEPTANCES}/{name}"
        data = tree.read(path) or b""
        if blob_id(data) not in spent_contents and blob_id(_unix(data)) not in spent_contents:
            acceptances.append(parse_acceptance(data, path))
    return acceptances


def _first(tree: Tree, *paths: str) -> File | None:
    for path in paths:
        data = tree.read(path)
        if data is not None:
            return File(path, data)
    return None


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
