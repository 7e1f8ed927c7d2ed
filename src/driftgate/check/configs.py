"""The config on the base, which gives the policy, and the change's own, which says how to start the servers."""

from dataclasses import dataclass

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.config.parse import Config
from driftgate.errors import EvolutionError
from driftgate.repository.base import Base
from driftgate.repository.project import File, find_config, load_config
from driftgate.repository.trees import Tree, blob_id
from driftgate.text import say


@dataclass(frozen=True)
class Configs:
    on_base: Config
    proposed: Config
    changes: list[SchemaChange]  # says so if the base's cannot be read and the change replaces it

    @property
    def warnings(self) -> list[str]:
        words = "{} It is on the base branch, so it is ignored."
        return [say(words, error.message) for error in self.on_base.unknown]


def read_configs(files: Tree, base: Base) -> Configs:
    on_base = Config()
    changes = []
    if file := find_config(base.newest):
        try:
            on_base = file.config()
        except EvolutionError as error:
            if file.is_same(find_config(files)):
                raise
            changes.append(replacement_of(file, "config-replaced", error))
    return Configs(on_base, load_config(files, tolerated=on_base), changes)


def replacement_of(file: File, rule: str, error: EvolutionError) -> SchemaChange:
    """The finding that lets a change repair a file which the base cannot be judged by."""
    description = say("The base's {} cannot be read, and this change replaces it. {}", file.path, error.message)
    return change(rule, Location("project", file.path), description, values=blob_id(file.data), evidence="undecided")
