"""The files by which a project's users start its server: a plugin's, a bundle's, `server.json` and `package.json`.

Anything in them may be missing or of the wrong type.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.toolchains.manifests import PACKAGE_JSON, bins_of, parse_manifest, strings

# Gives a file's content by its path in the project, or `None` if there is no such file.
Read = Callable[[str], bytes | None]
Kind = Literal["plugin", "bundle", "extension"]

# The variable through which each kind of host tells where it has put the project's files.
ROOT_VARIABLES: dict[Kind, str] = {"plugin": "CLAUDE_PLUGIN_ROOT", "bundle": "__dirname", "extension": "extensionPath"}
_PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
_USUAL_FOLDERS = ("", "plugin", "mcpb")
_MAX_ENTRIES = 20


@dataclass(frozen=True)
class Entry:
    """One server that a host starts from the project's own files."""

    kind: Kind
    name: str
    file: str
    root: str  # the folder that the host installs
    words: tuple[str, ...]  # the command and its arguments, as written
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str | None = None
    settings: Mapping[str, Item] = field(default_factory=dict)  # what a bundle asks its user for, by name

    def own_paths(self) -> list[str]:
        """The project's files and folders that the command names."""
        pattern = rf"\$\{{{ROOT_VARIABLES[self.kind]}\}}(?:/|\$\{{/\}})([\w./@-]+)"
        return [posixpath.join(self.root, path) for word in self.words for path in re.findall(pattern, word)]


@dataclass(frozen=True)
class Registration:
    """What a `server.json` tells the registry's clients."""

    # For each way to get the server, such as "npm" or a remote's URL: what a user must supply for it.
    required: Mapping[str, frozenset[str]]
    remotes: frozenset[tuple[str, str]]  # each transport and URL
    arguments: Mapping[str, tuple[str, ...]]  # of each package


@dataclass(frozen=True)
class NodePackage:
    name: str
    commands: Mapping[str, str]  # each with its file

    def fetched_command(self) -> str | None:
        """What `npx NAME` runs: the package's only file, or else the command that is named like the package."""
        if len(set(self.commands.values())) == 1:
            return next(iter(self.commands))
        own = self.name.rpartition("/")[2]
        return own if own in self.commands else None


@dataclass(frozen=True)
class LaunchFiles:
    entries: tuple[Entry, ...] = ()
    installed_roots: frozenset[tuple[Kind, str]] = frozenset()  # each folder that a host installs, with entries or not
    registrations: Mapping[str, Registration | None] = field(default_factory=dict)  # `None` for one that is no JSON
    packages: Mapping[str, NodePackage] = field(default_factory=dict)  # the published ones, by their manifest's path


def launch_files_in(read: Read, folders: Sequence[str]) -> LaunchFiles:
    """The launch files in these folders of a project, and in the places below them where such files are kept."""
    reader = _Reader(read)
    registrations, packages = {}, {}
    for folder in folders:
        for root in dict.fromkeys(reader.roots_in(folder)):
            reader.read_root(root)
        path = posixpath.join(folder, "server.json")
        if read(path) is not None:
            registrations[path] = _registration(reader.json(path))
        path = posixpath.join(folder, PACKAGE_JSON)
        if isinstance((package := reader.json(path)).get("name"), str) and package.get("private") is not True:
            commands = {name: posixpath.normpath(file) for name, file in bins_of(package).items()}
            packages[path] = NodePackage(package["name"], commands)
    return LaunchFiles(tuple(reader.entries.values())[:_MAX_ENTRIES], frozenset(reader.roots), registrations, packages)


class _Reader:
    def __init__(self, read: Read) -> None:
        self._read = read
        self.entries: dict[tuple[str, str], Entry] = {}
        self.roots: set[tuple[Kind, str]] = set()

    def json(self, path: str) -> Item:
        return parse_manifest(".json", self._read(path))

    def roots_in(self, folder: str) -> Iterator[str]:
        plugins = _objects(self.json(posixpath.join(folder, ".claude-plugin/marketplace.json")).get("plugins"))
        sources = [source for plugin in plugins[:_MAX_ENTRIES] for source in strings(plugin.get("source"))]
        for below in (*_USUAL_FOLDERS, *sources):
            if (root := _inside(folder, below)) is not None:
                yield root

    def read_root(self, root: str) -> None:
        self._read_plugin(root)
        self._read_bundle(root)
        path = posixpath.join(root, "gemini-extension.json")
        if self._read(path) is not None:
            self._add_each("extension", path, root, object_at(self.json(path), "mcpServers"))

    def _read_plugin(self, root: str) -> None:
        manifest, default = posixpath.join(root, _PLUGIN_MANIFEST), posixpath.join(root, ".mcp.json")
        # Any other `.mcp.json` is the developers' own, and no user gets it.
        if self._read(manifest) is None and ROOT_VARIABLES["plugin"].encode() not in (self._read(default) or b""):
            return
        declared = self.json(manifest).get("mcpServers")
        self._add_each("plugin", manifest, root, object_at(declared))
        for path in filter(None, (default, *(_inside(root, named) for named in strings(declared)[:_MAX_ENTRIES]))):
            document = self.json(path)
            self._add_each("plugin", path, root, object_at(document.get("mcpServers", document)))

    def _read_bundle(self, root: str) -> None:
        path = posixpath.join(root, "manifest.json")
        if self._read(path) is None:
            return
        manifest = self.json(path)
        config = object_at(manifest, "server", "mcp_config")
        settings = {name: object_at(setting) for name, setting in object_at(manifest, "user_config").items()}
        self._add_each("bundle", path, root, {str(manifest.get("name")): config} if config else {}, settings)

    def _add_each(self, kind: Kind, file: str, root: str, servers: Item, settings: Mapping[str, Item] = {}) -> None:
        self.roots.add((kind, root))
        for name, server in servers.items():
            # A remote server has its address in the place of a command.
            start = strings(object_at(server).get("command")) or strings(object_at(server).get("url"))
            if start:
                words = (*start, *strings(server.get("args")))
                env = {key: str(value) for key, value in object_at(server, "env").items()}
                cwd = next(iter(strings(server.get("cwd"))), None)
                self.entries[file, name] = Entry(kind, name, file, root, words, env, cwd, settings)


def _registration(document: Item) -> Registration | None:
    if not document:
        return None
    required: dict[str, frozenset[str]] = {}
    arguments = {}
    for package in _objects(document.get("packages")):
        registry = str(_member(package, "registryType") or _member(package, "registryName"))
        words = [*_objects(_member(package, "runtimeArguments")), *_objects(_member(package, "packageArguments"))]
        needs = _needed([*_objects(_member(package, "environmentVariables")), *words])
        # A user needs only one of a registry's packages, such as the one for their transport.
        way = f"{registry} {object_at(package, 'transport').get('type', 'stdio')}"
        required[way] = required.get(way, needs) & needs
        arguments[way] = tuple(str(word[key]) for word in words for key in ("name", "value") if key in word)
    remotes = set()
    for remote in _objects(document.get("remotes")):
        url = str(remote.get("url")).rstrip("/")
        remotes.add((str(remote.get("type") or remote.get("transport_type")), url))
        required[url] = _needed(_objects(remote.get("headers")))
    return Registration(required, frozenset(remotes), arguments)


def _needed(inputs: list[Item]) -> frozenset[str]:
    """The names of the inputs that are required, and that the file has no value for."""
    needed = [one for one in inputs if _member(one, "isRequired") is True and one.get("default") is None]
    return frozenset(str(one.get("name") or _member(one, "valueHint")) for one in needed if one.get("value") is None)


def _member(owner: Item, key: str) -> Any:
    """The registry's first schemas spelled its keys with underscores."""
    return owner.get(key, owner.get(re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", key)))


def _objects(value: Any) -> list[Item]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _inside(folder: str, path: str) -> str | None:
    """The path from the top of the project, unless it leads outside."""
    joined = posixpath.normpath(posixpath.join(folder, path.removeprefix("${CLAUDE_PLUGIN_ROOT}/")))
    if joined.startswith(("/", "../")) or joined == "..":
        return None
    return "" if joined == "." else joined
