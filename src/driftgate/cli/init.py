"""`driftgate init`"""

import argparse
from dataclasses import replace
from pathlib import Path

from driftgate.capture.spec import ServerSpec
from driftgate.cli.console import warn
from driftgate.cli.servers import live_servers, project_root, selection
from driftgate.cli.snapshot import record
from driftgate.config.parse import Config
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.files.disk import write_atomically
from driftgate.repository.git import Git
from driftgate.repository.project import CONFIG, baseline_path, load_config, servers_with_baselines
from driftgate.repository.trees import DiskTree
from driftgate.scaffold.detect import guess_servers, install_command, runs_in_image
from driftgate.scaffold.files import config_text
from driftgate.scaffold.workflows import ACTION, Workflow, workflow_files
from driftgate.text import say, visible

_NEXT_STEPS = """
Next:
  1. In the workflow, replace {owner} with the owner of the driftgate repository that you use.
  2. Commit these files and open a pull request.
  3. In the branch's protection rules, require the status "{context}".
  4. Also require branches to be up to date, or use a merge queue: two changes that pass alone can break together."""


def run(args: argparse.Namespace) -> int:
    root = project_root(args)
    config = load_config(DiskTree(root))
    if config.source:
        print(f"Kept {config.source}.")
        specs = _complete(args, root, config)
    else:
        spec, contract = _find_server(args, root)
        specs = [spec]
        _write_new(root, CONFIG, config_text(spec))
        _write_baseline(args, root, spec.name, contract)
    git = Git(root)
    top = Path(git.line("rev-parse", "--show-toplevel") or root)
    workflow = Workflow(
        folder=(git.line("rev-parse", "--show-prefix") or "").rstrip("/"),
        branch=(git.default_branch() or git.line("branch", "--show-current") or "main").removeprefix("origin/"),
        # A config that was already there says for itself how its servers are installed.
        install=None if config.source and any(spec.setup for spec in specs) else install_command(root, specs[0]),
        on_host=not all(runs_in_image(root, spec) for spec in specs),
    )
    for path, text in workflow_files(workflow, forks=args.forks, commands=args.commands).items():
        _write_new(top, path, text)
    print(_NEXT_STEPS.format(owner=ACTION.partition("/")[0], context=visible(workflow.context)))
    if not args.forks:
        print("For pull requests from forks, run this again with --forks.")
    return 0


def _complete(args: argparse.Namespace, root: Path, config: Config) -> list[ServerSpec]:
    """Take the baselines that an existing config lacks."""
    if not (specs := selection(args).servers(config)):
        raise selection(args).nothing_selected(config)
    lacking = [spec for spec in specs if not (root / baseline_path(spec.name)).exists()]
    for name, outcome in live_servers(args)(lacking, {}).items():
        if isinstance(outcome, EvolutionError):
            raise outcome
        _write_baseline(args, root, name, outcome.contract)
    return specs


def _find_server(args: argparse.Namespace, root: Path) -> tuple[ServerSpec, Contract]:
    """The first guess that starts and answers."""
    chosen = selection(args)
    candidates = chosen.servers(Config())
    if any("${" not in value for value in (*chosen.env.values(), *chosen.headers.values())):
        warn(f"values given with --env or --header are written to {CONFIG}. For a secret, write ${{NAME}}.")
    if not candidates:
        guesses = guess_servers(root)
        # A baseline that is already there keeps its server's name.
        recorded = servers_with_baselines(DiskTree(root))
        name = args.name or (recorded[0] if len(recorded) == 1 else None)
        candidates = [chosen.overridden(replace(guess, name=name or guess.name)) for guess in guesses]
    failures = []
    for spec in candidates:
        print(f"Trying {visible(str(spec.command or spec.url))}", flush=True)
        install = install_command(root, spec)
        # Node's packages go into the project. Python's would go into the user's environment, which is theirs to change.
        is_local = install and install.startswith("np") and not (root / "node_modules").exists()
        outcome = live_servers(args, install if is_local else None)([spec], {})[spec.name]
        if isinstance(outcome, Observation):
            return spec, outcome.contract
        failures.append((outcome, install))
    advice = say("You can name its command: {}.", 'driftgate init --command "python server.py"')
    if not failures:
        raise EvolutionError("NO_SERVER", say("No MCP server was found in {}.", root), suggestion=advice)
    failure, install = max(failures, key=lambda entry: entry[0].code != "COMMAND_NOT_FOUND")
    advice = say("If its dependencies are missing, run {} first. {}", install, advice) if install else advice
    message = say("{} Nothing was written.", failure.message)
    raise EvolutionError(failure.code, message, suggestion=advice, log=failure.log)


def _write_baseline(args: argparse.Namespace, root: Path, server: str, contract: Contract) -> None:
    path = baseline_path(server)
    print(f"Kept {path}." if (root / path).exists() else record(args, server, contract, ()))


def _write_new(folder: Path, path: str, text: str) -> None:
    if (folder / path).exists() or (folder / path).is_symlink():
        print(f"Kept {path}.")
    else:
        write_atomically(folder / path, text.encode())
        print(f"Wrote {path}.")
