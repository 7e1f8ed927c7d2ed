"""How a Go or Rust project's server is built and started.

The build goes into `setup`, and the command names what it made: `go run` would compile within the time to start.
"""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init.manifests import likeliest_servers, read_text
from driftgate.init.project_files import ProjectFiles, joined, relative
from driftgate.init.recipe import Recipe, as_command
from driftgate.toolchains.launchers import words_of
from driftgate.toolchains.manifests import CARGO_TOML, GO_MOD, manifest_in

_BUILT = ".driftgate/bin"
_MAIN_PACKAGE = re.compile(r"^package main\b", re.MULTILINE)


def guess_commands(checkout: ProjectFiles, folder: Path) -> list[str]:
    """The likeliest first."""
    if checkout.has(folder / GO_MOD):
        programs = _go_programs(checkout, folder)
        return [as_command(["go", "run", programs[name]]) for name in likeliest_servers(programs)]
    if checkout.has(folder / CARGO_TOML):
        return [as_command(["cargo", "run", "--bin", name]) for name in likeliest_servers(_rust_programs(folder))]
    return []


def built_first(checkout: ProjectFiles, spec: ServerSpec, folder: Path) -> Recipe | None:
    """The recipe for a plain `go run` or `cargo run`. `None` for any other command."""
    start = joined(checkout.root, spec.cwd)
    match words_of(spec.command):
        case ["go", "run", package, *arguments] if package.startswith(".") and not package.endswith(".go"):
            program = f"{_BUILT}/{spec.name}"
            build = f"{as_command(['go', 'build', '-o', program, package])}\necho '*' > {_BUILT}/.gitignore"
        case ["cargo", "run", *rest] if chosen := _chosen_rust_program(rest, folder):
            name, arguments = chosen
            workspace = [place for place in checkout.upwards(folder) if checkout.has(place / CARGO_TOML)][-1]
            # Named, so that no setting of this machine sends the program elsewhere.
            target = relative(workspace / "target", start)
            locked = " --locked" if checkout.has(workspace / "Cargo.lock") else ""
            program = f"{target}/debug/{name}"
            build = f"cargo build{locked} --bin {shlex.quote(name)} --target-dir {shlex.quote(target)}"
        case _:
            return None
    spec = replace(spec, command=as_command([program, *arguments]), setup=build)
    return Recipe(spec, folder, runs_in_image=False)


def _go_programs(checkout: ProjectFiles, folder: Path) -> dict[str, str]:
    """The path of each main package, by its name."""
    programs = {}
    for file in [*sorted(folder.glob("*.go")), *sorted(folder.glob("cmd/*.go")), *sorted(folder.glob("cmd/*/*.go"))]:
        if checkout.has(file) and _MAIN_PACKAGE.search(read_text(file)):
            programs[file.parent.name] = "." if file.parent == folder else f"./{relative(file.parent, folder)}"
    return programs


def _rust_programs(folder: Path) -> list[str]:
    manifest = manifest_in(folder, CARGO_TOML)
    declared = manifest.get("bin")
    names = [object_at(entry).get("name") for entry in declared] if isinstance(declared, list) else []
    if (folder / "src/main.rs").is_file() and not names:
        names.append(object_at(manifest, "package").get("name"))
    names += [file.stem for file in sorted(folder.glob("src/bin/*.rs"))]
    return [name for name in dict.fromkeys(names) if isinstance(name, str)]


def _chosen_rust_program(words: list[str], folder: Path) -> tuple[str, list[str]] | None:
    """The program and its arguments, from what follows `cargo run`. `None` if an option may change the build."""
    end = words.index("--") if "--" in words else len(words)
    programs = _rust_programs(folder)
    match [word for word in words[:end] if word not in ("-q", "--quiet", "--release", "--locked")]:
        case ["--bin", name] if name in programs:
            return name, words[end + 1 :]
        case [] if len(programs) == 1:
            return programs[0], words[end + 1 :]
    return None
