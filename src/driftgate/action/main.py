"""One run of the action: find the target, check it, and report the one verdict everywhere."""

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NoReturn

from driftgate.action import outputs
from driftgate.action.commits import Commits
from driftgate.action.events import NothingToCheck, Target, find_target
from driftgate.action.github import GitHubApi
from driftgate.action.publisher import Publisher
from driftgate.action.runner import Runner
from driftgate.action.servers import server_source
from driftgate.action.settings import Settings
from driftgate.check.drift import check_drift
from driftgate.check.gate import check_against
from driftgate.check.request import Request
from driftgate.errors import EvolutionError, unexpected
from driftgate.policy.verdict import Invocation, Verdict
from driftgate.process import exit_now, prepare_process
from driftgate.report.markdown import render_markdown
from driftgate.repository.git import Git
from driftgate.repository.trees import DiskTree
from driftgate.text import say

_FORK_NOTE = say(
    "The fork's own run supplied the snapshot, and the verdict is computed here from the base's baseline. "
    "If the base has moved since that run, update the branch."
)


def run() -> NoReturn:
    parser = argparse.ArgumentParser(description="The driftgate action. Its inputs come from the environment.")
    parser.add_argument("--host", action="store_true", help="run servers as this user, on the runner's own toolchain")
    on_host = parser.parse_args().host
    prepare_process()
    exit_now(main(dict(os.environ), on_host=on_host))


def main(environ: Mapping[str, str], *, on_host: bool = False) -> int:
    settings, runner = Settings(environ), Runner(environ)
    publisher, has_comment = None, False
    try:
        api_url = environ.get("GITHUB_API_URL") or "https://api.github.com"
        api = GitHubApi(api_url, settings.variable("GITHUB_REPOSITORY"), settings.token)
        target = find_target(settings, api)
        publisher = Publisher(api, target, settings, runner)
        publisher.start()
        has_comment = settings.wants_comment and target.pull_request is not None
        verdict = _check(settings, target, api, runner, on_host)
    except NothingToCheck as reason:
        runner.annotate("notice", f"Nothing to check. {reason}")
        return 0
    except KeyboardInterrupt:
        # The runner kills us in a few seconds, which leaves time for the status alone.
        has_comment = False
        verdict = Verdict([], error=EvolutionError("INTERRUPTED", say("The run was cancelled.")))
    except Exception as error:
        if environ.get("DRIFTGATE_DEBUG"):
            raise
        verdict = Verdict([], error=error if isinstance(error, EvolutionError) else unexpected(error))
    _report(verdict, settings, runner, publisher, has_comment)
    return verdict.exit_code


def _check(settings: Settings, target: Target, api: GitHubApi, runner: Runner, on_host: bool) -> Verdict:
    obtain = server_source(settings, target, runner, on_host=on_host)
    git, prefix = _checkout(settings)
    base, fetched_files = target.sides(Commits(git, api, prefix))
    files = fetched_files or DiskTree(settings.root, boundary=settings.workspace)
    request = Request(files, settings.selection, obtain, settings.fail_on, settings.input("template"))
    verdict = check_against(request, base) if base else check_drift(request)
    flags = {
        "--root": prefix,
        **request.selection.as_flags(),
        "--base": base.newest_commit[:12] if base and not target.is_onto_default else None,
        "--fail-on": settings.fail_on,
    }
    invocation = Invocation(request.selection.name, flags)
    return replace(verdict, invocation=invocation, origin=_FORK_NOTE if target.is_privileged else None)


def _checkout(settings: Settings) -> tuple[Git, str]:
    """The checkout, and the project's folder in it. Checkout's `path` can put the repository in a subfolder."""
    workspace = settings.workspace
    if not settings.input("snapshot") and not settings.root.is_dir():
        message = say("The {} {} does not exist.", "working-directory", settings.prefix)
        raise EvolutionError(
            "INVALID_CONFIG", message, suggestion=say("Correct it, or check the repository out first.")
        )
    inside = [
        folder for folder in (*reversed(settings.root.parents), settings.root) if folder.is_relative_to(workspace)
    ]
    top = next((folder for folder in inside if (folder / ".git").exists()), workspace)
    return Git(top, trust_owner=True), "/".join(settings.root.relative_to(top).parts)


def _report(
    verdict: Verdict, settings: Settings, runner: Runner, publisher: Publisher | None, has_comment: bool
) -> None:
    links = {"run": settings.run_url} if settings.run_url else {}
    if publisher:
        with _carrying_on(runner, "The status"):
            try:
                publisher.finish(verdict)
            except KeyboardInterrupt:  # cancelled while waiting to retry, with a few seconds left
                publisher.finish(verdict)
    with _carrying_on(runner, "The log"):
        outputs.write_log(runner, verdict)
    with _carrying_on(runner, "The outputs"):
        runner.set_outputs(outputs.verdict_outputs(verdict))
    with _carrying_on(runner, "The summary and the report files"):
        markdown = render_markdown(verdict, outputs.SUMMARY_BYTES, links)
        runner.add_summary(markdown)
        runner.set_outputs(outputs.write_files(settings, verdict, markdown))
    if publisher and has_comment:
        with _carrying_on(runner, "The comment"):
            publisher.comment(verdict, render_markdown(verdict, links=links))


@contextmanager
def _carrying_on(runner: Runner, what: str) -> Iterator[None]:
    """One way of reporting that fails takes neither the others nor the verdict with it."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        runner.annotate("error", f"{what} could not be written: {type(error).__name__}: {error}")
