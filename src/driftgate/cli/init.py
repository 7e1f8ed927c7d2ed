"""`driftgate init`: find the servers, try them, and only then write the config, the baselines and the workflows."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from driftgate.check.record import contract_warnings
from driftgate.cli.console import progress, warn
from driftgate.cli.servers import project_root, selection
from driftgate.config.parse import Config
from driftgate.config.published import published_warning
from driftgate.config.selection import Selection
from driftgate.contract.baseline import serialise
from driftgate.contract.masking import mask
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.files.disk import write_atomically
from driftgate.init.action_source import installed_from
from driftgate.init.advice import left_to_the_user, next_steps, what_is_guarded
from driftgate.init.clients import portable
from driftgate.init.config_text import config_text, ignore_paths_text
from driftgate.init.detect import guess_recipes
from driftgate.init.installing import can_have_own_environment
from driftgate.init.laptop import runs_installed_copy, tried_here
from driftgate.init.planning import plan, plan_configured
from driftgate.init.project_files import ProjectFiles, joined, read_project_files, relative
from driftgate.init.proof import Proof, prove_configured, prove_new, with_package
from driftgate.init.python import foreign_module
from driftgate.init.recipe import SECOND_ENTRY, Found, Recipe, install_script, program_of, script_lines
from driftgate.init.releases import with_releases
from driftgate.init.search import Search
from driftgate.init.secrets import without_secrets
from driftgate.init.workflows import Workflow, workflow_files
from driftgate.report.words import counted
from driftgate.repository.git import Git
from driftgate.repository.project import CONFIG, baseline_path, load_config, servers_with_baselines
from driftgate.repository.trees import DiskTree
from driftgate.text import listing, say, visible
from driftgate.toolchains.manifests import CARGO_TOML, GO_MOD


def run(args: argparse.Namespace) -> int:
    checkout = read_project_files(project_root(args))
    config = load_config(DiskTree(checkout.root))
    search = Search(checkout, sets_up=not args.no_setup, progress=progress, announce=_announce, warn=warn)

    if config.source:
        print(f"Kept {config.source}.")
        recipes = _complete_config(search, selection(args), config)
        new_servers = []
    else:
        new_servers = _write_config(search, selection(args))
        recipes = [server.recipe for server in new_servers]

    workflow = _workflow(checkout, recipes)
    for path, text in workflow_files(workflow, forks=args.forks, commands=args.commands).items():
        _write_new(checkout.top, path, text.encode())

    for warning in left_to_the_user(checkout, recipes, workflow):
        warn(warning)
    for server in new_servers:
        print()
        for line in what_is_guarded(server):
            _announce(line)
    print()
    for line in next_steps(workflow, forks=args.forks, commands=args.commands):
        _announce(line)
    return 0


def found_servers(args: argparse.Namespace) -> list[ServerSpec]:
    """The servers as the config would have them, for a command that is run before `init`. Nothing is written."""
    checkout = read_project_files(project_root(args))
    search = Search(checkout, sets_up=not args.no_setup, progress=progress, announce=_aside, warn=warn)
    chosen = selection(args)
    specs = []
    for server in _named(search.servers(_guesses(search, chosen)), checkout.root, chosen):
        recipe = with_package(search, server.recipe)
        install = script_lines(recipe.install, joined(checkout.root, recipe.spec.cwd))
        specs.append(replace(recipe.spec, setup="\n".join(filter(None, [*install, recipe.spec.setup])) or None))
    return specs


def _write_config(search: Search, chosen: Selection) -> list[Found]:
    root = search.checkout.root
    chosen, secrets = without_secrets(chosen)
    if secrets:
        os.environ.update(secrets)  # for the trials
        words = "{} is committed, so it names {} and holds no secret. If CI needs the real one, give it as {}."
        warn(say(words, CONFIG, listing(list(secrets)), "${NAME}"))

    guesses = _guesses(search, chosen)
    try:
        servers = search.servers(guesses)
        if search.sets_up:
            servers = [tried_here(search.checkout, server, progress) for server in servers]
        proof = prove_new(search, _named(servers, root, chosen))
    except EvolutionError as error:
        message = say("{} Nothing was written.", error.message)
        raise EvolutionError(error.code, message, path=error.path, suggestion=error.suggestion, log=error.log) from None

    servers, users_run_releases = with_releases(search.checkout, proof.servers)
    config = config_text(servers, proof.varying, users_run_releases=users_run_releases).encode()
    if proof.varying:
        raise _unsteady_new_listing(proof, root, config)
    _write_new(root, CONFIG, config)
    _write_baselines(search, servers)
    return servers


def _guesses(search: Search, chosen: Selection) -> dict[Path, list[Recipe]]:
    checkout = search.checkout
    if chosen.names_its_own_server:
        return {checkout.root: [_given_recipe(search, chosen)]}

    guesses: dict[Path, list[Recipe]] = {}
    for folder, recipes in guess_recipes(checkout).items():
        guesses[folder] = []
        for recipe in recipes:
            # A set-up would install the source in the copy's place.
            if search.sets_up or not runs_installed_copy(checkout, recipe):
                guesses[folder].append(replace(recipe, spec=chosen.overridden(recipe.spec)))
    return guesses


def _given_recipe(search: Search, chosen: Selection) -> Recipe:
    (spec,) = chosen.servers(Config())
    if chosen.command:
        spec = replace(spec, command=portable(chosen.command, search.checkout.root))
    recipe = plan(search.checkout, spec)

    will_install_the_source = search.sets_up and can_have_own_environment(recipe)
    _warn_unless_source(search.checkout, recipe, trusts_the_path=will_install_the_source)
    return recipe


def _warn_unless_source(checkout: ProjectFiles, recipe: Recipe, *, trusts_the_path: bool = False) -> None:
    if warning := published_warning(recipe.spec):
        warn(warning)
    elif module := foreign_module(checkout, recipe.spec):
        warn(say("The module {} is not in this project, so no edit to the source can fail the check.", module))
    elif not trusts_the_path and runs_installed_copy(checkout, recipe):
        program = program_of(recipe.spec)
        warn(say("The {} on your PATH runs an installed copy, so no edit to the source can fail your check.", program))


def _named(servers: list[Found], root: Path, chosen: Selection) -> list[Found]:
    """NAME names a lone server, and picks one out of several."""
    names = [server.recipe.spec.name for server in servers if not server.recipe.is_second_entry]
    if len(names) > 1 and chosen.name in names:
        return [server for server in servers if server.recipe.spec.name in (chosen.name, chosen.name + SECOND_ENTRY)]
    if len(names) > 1 and chosen.name:
        message = say("There are several servers, and none is named {}.", chosen.name)
        raise EvolutionError("USAGE", message, suggestion=say("Leave out the name, or give one of {}.", listing(names)))
    if len(names) > 1 or chosen.names_its_own_server:
        return servers

    # A baseline that is already there keeps its server's name.
    recorded = servers_with_baselines(DiskTree(root))
    name = chosen.name or (recorded[0] if len(recorded) == 1 else names[0])
    return [server.named(name + SECOND_ENTRY * server.recipe.is_second_entry) for server in servers]


def _complete_config(search: Search, chosen: Selection, config: Config) -> list[Recipe]:
    """Take the baselines that an existing config lacks."""
    specs = chosen.servers(config)
    if not specs:
        raise chosen.nothing_selected(config)

    recipes = []
    tried = []
    for spec in specs:
        recipe = plan_configured(search.checkout, spec)
        _warn_unless_source(search.checkout, recipe)
        if not (search.checkout.root / baseline_path(spec.name)).exists():
            server = search.configured_server(recipe)
            tried.append(server)
            recipe = server.recipe
        recipes.append(recipe)
    if not tried:
        return recipes

    proof = prove_configured(search, tried, config.policy.ignore_paths)
    if proof.varying:
        raise _unsteady_listing(proof, say("To ignore those places, add the lines below to {}.", config.source))
    _write_baselines(search, proof.servers)
    return recipes


def _unsteady_new_listing(proof: Proof, root: Path, config: bytes) -> EvolutionError:
    """To ignore a place is the user's decision, so they get a config to read, and no baseline yet."""
    for server in proof.servers:
        if len(mask(server.contract, proof.varying).tools or ()) < len(server.contract.tools or ()):
            error = _unsteady_listing(proof, say("Whole tools come and go. Make their names steady, and try again."))
            error.log = ""
            return error

    _write_new(root, CONFIG, config)
    advice = say("{} has the lines below. If you agree to ignore those places, run {} again.", CONFIG, "driftgate init")
    return _unsteady_listing(proof, advice)


def _unsteady_listing(proof: Proof, advice: str) -> EvolutionError:
    message = say(
        "The listing changes from one start to the next, at {}, so no baseline was written.", listing(proof.varying)
    )
    return EvolutionError("UNSTABLE_LISTING", message, suggestion=advice, log=ignore_paths_text(proof.varying))


def _write_baselines(search: Search, servers: list[Found]) -> None:
    for server in servers:
        name = server.recipe.spec.name
        for warning in (*server.recipe.warnings, *contract_warnings(server.contract)):
            warn(f"{name}: {warning}")
        tools = counted(len(server.contract.tools or ()), "tool")
        _write_new(search.checkout.root, baseline_path(name), serialise(server.contract), f" ({tools})")

    if not search.sets_up:
        warn("with --no-setup, the install and the build were not tried, and neither was a clean copy.")
    elif any(server.recipe.spec.command for server in servers):
        print("Tried twice, each time in a clean copy of the project, with the same listing.")


def _workflow(checkout: ProjectFiles, recipes: list[Recipe]) -> Workflow:
    git = Git(checkout.root)
    branch = git.default_branch() or git.line("branch", "--show-current") or "main"
    on_host = [recipe.folder for recipe in recipes if not recipe.runs_in_image]
    go_modules = [relative(folder / GO_MOD, checkout.top) for folder in on_host if checkout.has(folder / GO_MOD)]
    return Workflow(
        folder="/".join(checkout.root.relative_to(checkout.top).parts),
        branch=branch.removeprefix("origin/"),
        install=install_script(recipes, checkout.root),
        on_host=bool(on_host),
        go_module=next(iter(go_modules), None),
        is_rust=any(checkout.has(folder / CARGO_TOML) for folder in on_host),
        action=installed_from(checkout.top),
    )


def _announce(line: str) -> None:
    print(visible(line), flush=True)


def _aside(line: str) -> None:
    print(visible(line), file=sys.stderr, flush=True)


def _write_new(folder: Path, path: str, data: bytes, detail: str = "") -> None:
    if (folder / path).exists() or (folder / path).is_symlink():
        print(f"Kept {path}.")
        return
    write_atomically(folder / path, data)
    print(f"Wrote {path}{detail}.")
