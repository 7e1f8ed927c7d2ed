"""From the shared flags to running servers on this machine."""

import argparse
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from driftgate.check.request import Obtain, Request
from driftgate.cli.console import progress
from driftgate.config.selection import Selection, parse_pairs
from driftgate.config.values import Value
from driftgate.contract.observation import Outcome
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.host import Host
from driftgate.observe.all import observe_all
from driftgate.observe.plan import Plan
from driftgate.repository.checkout import find_checkout
from driftgate.repository.trees import DiskTree
from driftgate.text import say


def project_root(args: argparse.Namespace) -> Path:
    root: Path = args.root
    if not root.is_dir():
        raise EvolutionError("FILE_READ_ERROR", say("{} is not a folder.", root), suggestion=say("Check {}.", "--root"))
    return root.absolute()


def selection(args: argparse.Namespace) -> Selection:
    return Selection(
        name=args.name,
        command=args.command,
        url=args.url,
        env=parse_pairs(args.env, "=", "--env"),
        headers=parse_pairs(args.header, ":", "--header"),
        timeout=None if args.timeout is None else Value(args.timeout, "--timeout", "the command line").seconds(),
    )


def local_servers(root: Path, *, run_setup: bool, top: Path | None = None) -> Obtain:
    def obtain(specs: Sequence[ServerSpec], plans: Mapping[str, Plan]) -> Mapping[str, Outcome]:
        cache = None
        if any(plan.base or plan.revision for plan in plans.values()):
            from platformdirs import user_cache_path

            cache = user_cache_path("driftgate", appauthor=False) / "sides"
        with progress() as show:
            return observe_all(
                specs, Host(root, os.environ, top, cache=cache, run_setup=run_setup, progress=show), plans
            )

    return obtain


def request(args: argparse.Namespace) -> Request:
    root = project_root(args)
    checkout = find_checkout(root)
    files = checkout.files(DiskTree(root)) if checkout else DiskTree(root)
    obtain = local_servers(root, run_setup=not args.no_setup, top=checkout.git.path if checkout else None)
    return Request(files, selection(args), obtain, args.fail_on, checkout=checkout)
