"""What a project tells its users about starting its server: the README, `server.json` and `.env.example`.

Every value that comes from here is an example, and is replaced by one that reaches nothing real.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.model import Item
from driftgate.init.manifests import read_editor_json, read_text, without_comments
from driftgate.init.project_files import SOURCE_SUFFIXES, ProjectFiles
from driftgate.init.secrets import dummy_variable
from driftgate.launch.secrets import names_a_secret, secrets_in
from driftgate.toolchains.launchers import program_name, without_version
from driftgate.toolchains.manifests import node_bins, project_name, python_scripts, strings

# A name that is reserved for examples, and that no DNS server resolves.
EXAMPLE_HOST = "service.example.com"

_SCRATCH = "${DRIFTGATE_SCRATCH}"
# For a variable that has no example.
_DATABASES = {"REDIS": "redis", "MONGO": "mongodb", "POSTGRES": "postgresql", "DATABASE": "postgresql"}
_BY_ENDING = {"EMAIL": "user@example.com", "PORT": "1234", **dict.fromkeys(("DIR", "FOLDER", "PATH", "ROOT"), _SCRATCH)}
_EXAMPLE_FILES = (".env.example", ".env.sample", ".env.template", "env.example", "example.env")
_CODE_BLOCK = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_START_OF_ENTRY = re.compile(r'\{\s*"(command|args|env|type)"')
_ASSIGNMENT = re.compile(r"^(#? ?)(?:export )?([A-Z][A-Z0-9_]*)=(.*?)(?:[ \t]+#.*)?\r?$", re.MULTILINE)
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_URL = re.compile(r"([a-z][a-z0-9+]*://)([^/@\s]*@)?[^/:\s?]*(:\d+)?[^/\s?]*(/[\w./-]*)?")
_PLAIN_VALUE = re.compile(r"[\w.,:@+/-]{1,200}", re.ASCII)
_PATH_ON_THE_USERS_MACHINE = re.compile(r"~|/|\\|[A-Za-z]:\\|(\./)?path/to|\$\{?(HOME|workspaceFolder)")
# What makes a program with several uses serve MCP on stdio.
_MODE = re.compile(r"(?<!\S)(stdio|mcp|serve|server|start|run|--stdio|--mcp|(?:--transport|-t)[ =]stdio)(?!\S)")
_SURE_MODE = r"((?:mcp |serve )?(?:stdio|--stdio|--mcp|--transport[ =]stdio)|mcp(?: serve)?)(?![\w-])"


@dataclass(frozen=True)
class Manual:
    readme: str = ""
    arguments: tuple[tuple[str, ...], ...] = ()  # of each documented way to start the server, the foremost first
    modes: tuple[tuple[str, ...], ...] = ()  # the sub-commands or flags among those that choose MCP on stdio
    variables: tuple[dict[str, str], ...] = ()  # those that are documented together, the foremost first

    @property
    def all_variables(self) -> dict[str, str]:
        merged: dict[str, str] = {}
        for group in self.variables:
            merged |= {name: value for name, value in group.items() if name not in merged}
        return merged


def read_manual(checkout: ProjectFiles, folder: Path) -> Manual:
    """For the project in the folder. In a monorepo, the documents above it count too."""
    folders = checkout.upwards(folder)
    readmes = [file for place in folders for file in sorted(place.glob("[Rr][Ee][Aa][Dd][Mm][Ee].*"))]
    readme = "\n".join(read_text(file) for file in readmes if file.suffix == ".md" and checkout.has(file))
    names = _own_names(folder)

    entries = [entry for entry in _client_entries(readme) if _is_own(entry, names)]
    launches = [(_own_arguments(entry, names), object_at(entry, "env")) for entry in entries]
    for place in folders:
        launches += _registry_launches(read_editor_json(place / "server.json"), names, is_beside=place == folder)
    variables = [env for _, env in launches]
    for file in (place / name for place in folders for name in _EXAMPLE_FILES):
        if checkout.has(file):
            variables += _assignments(read_text(file))

    arguments = [_harmless_arguments(words) for words, _ in launches]
    modes = [_mode_in(words) for words in arguments] + _modes_in_commands(readme, names)
    return Manual(
        readme,
        tuple(dict.fromkeys(filter(None, arguments))),
        tuple(dict.fromkeys(filter(None, modes))),
        tuple(filter(None, map(_harmless_variables, variables))),
    )


def modes_in_usage(usage: str) -> list[tuple[str, ...]]:
    """The sub-commands and flags in a program's help that may make it serve MCP on stdio."""
    modes: list[tuple[str, ...]] = [(flag,) for flag in ("--stdio", "--mcp") if re.search(rf"{flag}(?![\w-])", usage)]
    if "--transport" in usage and "stdio" in usage:
        modes.append(("--transport", "stdio"))
    for word in ("stdio", "mcp", "serve", "server", "start", "run"):
        in_a_table = rf"^[\s│|]+{word}(\s\s|\s[\[<]|$)"
        among_choices = rf"^\W*usage:.*(?:[\[{{<(|,] ?| ){word}(?: ?[\]}}>)|,]|$)"
        if re.search(f"{in_a_table}|{among_choices}", usage, re.MULTILINE | re.IGNORECASE):
            modes.append((word,))
    return modes


def harmless_value(name: str, example: str) -> str:
    """A value of the example's kind. No secret is copied, and no address or path of a real thing."""
    if url := _URL.match(example):
        scheme, user, port, path = url.groups("")
        return f"{scheme}{user and 'dummy:dummy@'}{EXAMPLE_HOST}{port}{path}"
    if re.search(r"(URL|URI|ENDPOINT|DSN)$", name, re.IGNORECASE):
        database = next((scheme for word, scheme in _DATABASES.items() if word in name.upper()), None)
        return f"{database}://{EXAMPLE_HOST}/0" if database else f"https://{EXAMPLE_HOST}"
    if names_a_secret(name):
        return dummy_variable(re.sub(r"\W+", "_", name).strip("_").upper())
    if re.search(r"(HOST|HOSTNAME|DOMAIN)$", name, re.IGNORECASE):
        return EXAMPLE_HOST
    if _PATH_ON_THE_USERS_MACHINE.match(example.strip("<")):
        suffix = PurePosixPath(example).suffix
        return f"{_SCRATCH}/example{suffix}" if suffix[1:].isalnum() else _SCRATCH
    # A real key may stand under an innocent name.
    if _PLAIN_VALUE.fullmatch(example) and not any(secrets_in(example)):
        return example
    return next((value for ending, value in _BY_ENDING.items() if name.upper().endswith(ending)), "dummy")


def _own_names(folder: Path) -> set[str]:
    names = {*python_scripts(folder), *node_bins(folder), project_name(folder) or "", folder.name}
    return {_spelled_alike(name) for name in names if name}


def _spelled_alike(name: str) -> str:
    return name.lower().replace("_", "-")


def _client_entries(readme: str) -> Iterator[Item]:
    """The objects in code blocks that have a `command`, whatever client's format surrounds them."""
    decoder = json.JSONDecoder()
    for block in _CODE_BLOCK.findall(readme):
        text = without_comments(block) if '"command"' in block else ""
        for start in _START_OF_ENTRY.finditer(text):
            try:
                entry, _ = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            if strings(entry.get("command")):
                yield entry


def _words(entry: Item) -> list[str]:
    return [*strings(entry["command"]), *strings(entry.get("args"))]


def _names_the_server(word: str, names: set[str]) -> bool:
    package = _spelled_alike(without_version(word))
    is_named = not names.isdisjoint({package, program_name(package), package.partition(".")[0]})
    return is_named or word.endswith(SOURCE_SUFFIXES)


def _is_own(entry: Item, names: set[str]) -> bool:
    """A README may also show other people's servers, and a bridge to a hosted one."""
    return any(_names_the_server(word.partition(":latest")[0], names) for word in _words(entry))


def _own_arguments(entry: Item, names: set[str]) -> list[str]:
    """What follows the server's name or file."""
    words = _words(entry)
    for index, word in enumerate(words):
        previous = words[index - 1] if index else ""
        is_an_options_value = previous in ("--directory", "--from", "--with", "--package", "-p", "--project", "--name")
        if _names_the_server(word, names) and not is_an_options_value:
            return [word for word in words[index + 1 :] if word != "--"]
    return []


def _registry_launches(document: Item, names: set[str], *, is_beside: bool) -> list[tuple[list[str], Item]]:
    """The arguments and variables of the stdio packages in a `server.json`. The needed variables come first."""
    launches = []
    for package in _objects(document.get("packages")):
        is_own = is_beside or _spelled_alike(str(package.get("identifier"))) in names
        if not is_own or object_at(package, "transport").get("type", "stdio") != "stdio":
            continue
        words: list[str] = []
        for argument in _objects(package.get("packageArguments") or package.get("package_arguments")):
            if "value" in argument or _is_needed(argument):
                name = strings(argument.get("name")) if argument.get("type") == "named" else []
                words += [*name, *filter(None, [_example_of(argument) or ("" if name else "/path")])]
        variables = _objects(package.get("environmentVariables") or package.get("environment_variables"))
        launches.append((words, {str(one.get("name")): _example_of(one) for one in variables if _is_needed(one)}))
        launches.append((words, {str(one.get("name")): _example_of(one) for one in variables}))
    return launches


def _objects(value: Any) -> list[Item]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _is_needed(setting: Item) -> bool:
    return any(setting.get(key) for key in ("isRequired", "is_required", "isSecret", "is_secret"))


def _example_of(setting: Item) -> str:
    return str(setting.get("value") or setting.get("default") or setting.get("placeholder") or "")


def _assignments(text: str) -> list[Item]:
    """Those in force, and then those that are commented out."""
    found = _ASSIGNMENT.findall(text)
    return [
        {name: value.strip().strip("\"'") for comment, name, value in found if ("#" in comment) == is_commented}
        for is_commented in (False, True)
    ]


def _harmless_variables(examples: Item) -> dict[str, str]:
    return {
        name: harmless_value(name, value if isinstance(value, str) else json.dumps(value))
        for name, value in examples.items()
        if _VARIABLE_NAME.fullmatch(name)
    }


def _harmless_arguments(words: Sequence[str]) -> tuple[str, ...]:
    harmless = []
    for previous, word in zip(["", *words], words, strict=False):
        flag, has_value, value = word.partition("=")
        if not word.startswith("-"):
            holder = previous if previous.startswith("-") and "=" not in previous else ""
            harmless.append(word if _MODE.fullmatch(word) else harmless_value(holder.lstrip("-"), word))
        elif re.fullmatch(r"--?[\w-]+", flag):
            harmless.append(f"{flag}={harmless_value(flag.lstrip('-'), value)}" if has_value else flag)
    return tuple(harmless)


def _mode_in(arguments: Sequence[str]) -> tuple[str, ...]:
    """Sub-commands count only at the start, since a later bare word is some flag's value."""
    text = " ".join(arguments)
    words: list[str] = []
    for found in _MODE.finditer(text):
        if found[0].startswith("-") or text[: found.start()].split() == words:
            words += found[0].split()
    return tuple(words)


def _modes_in_commands(readme: str, names: set[str]) -> list[tuple[str, ...]]:
    """From command lines, such as `uvx notes stdio`."""
    code = "\n".join([*_CODE_BLOCK.findall(readme), *re.findall(r"`([^`\n]+)`", readme)])
    alternatives = "|".join(re.escape(name).replace(r"\-", "[-_]") for name in sorted(names))
    found = re.findall(rf"(?<![\w-])(?:{alternatives})(?:@\S+)? (?:-- )?{_SURE_MODE}", code)
    return [tuple(mode.split()) for mode in found]
