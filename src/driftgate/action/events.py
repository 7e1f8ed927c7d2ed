"""From the event that started the workflow to the commit that gets a verdict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.action.github.api import GitHubApi, GitHubError
from driftgate.action.github.pulls import PullRequest, commit_id, read_pull
from driftgate.action.settings import Settings
from driftgate.errors import EvolutionError
from driftgate.files.disk import read_file
from driftgate.files.documents import parse_json
from driftgate.text import say

# The only events on which a server is started, contacted or called. On these, either the code is the repository's
# own, or GitHub withholds the write token and the secrets. Any other event can only read a snapshot.
_SAFE_EVENTS = frozenset(
    {"pull_request", "merge_group", "push", "schedule", "workflow_dispatch", "repository_dispatch", "release"}
)
_DRIFT_EVENTS = ("push", "schedule", "workflow_dispatch", "repository_dispatch", "release")


class NothingToCheck(Exception):
    """The event has no commit that needs a verdict."""


@dataclass(frozen=True)
class Event:
    name: str
    payload: Any


@dataclass(frozen=True)
class QueueEntry:
    base: str
    base_branch: str


@dataclass(frozen=True)
class Target:
    """With neither a pull request nor a queue entry, the commit is checked for drift from its own baselines."""

    event: str
    commit: str  # gets the status
    context: str  # the status's name
    pull: PullRequest | None = None
    queue_entry: QueueEntry | None = None
    was_retargeted: bool = False  # the event is the pull request's move to another base

    @property
    def may_run_servers(self) -> bool:
        return self.event in _SAFE_EVENTS


def read_event(settings: Settings) -> Event:
    name = settings.variable("GITHUB_EVENT_NAME")
    path = settings.variable("GITHUB_EVENT_PATH")
    return Event(name, parse_json(read_file(Path(path)), path))


@contextmanager
def reading_payload(event: Event) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        message = say("The payload of the {} event is not as expected: {}.", event.name, repr(error))
        raise EvolutionError("INVALID_EVENT", message, suggestion=say("Check how the workflow was started.")) from None


def find_target(event: Event, settings: Settings, api: GitHubApi) -> Target:
    with reading_payload(event):
        if event.name in ("pull_request", "pull_request_target"):
            return _pull_request_target(event, settings, api)
        if event.name == "workflow_run":
            pull = _pull_of_run(event.payload["workflow_run"], api)
            return Target(event.name, pull.head, settings.context, pull)
        if event.name == "merge_group":
            return _queue_target(event, settings)
        if event.name in _DRIFT_EVENTS:
            return _drift_target(event, settings)
    advice = say("Use {}, {}, {} or {}.", "pull_request", "merge_group", "push", "schedule")
    raise EvolutionError("INVALID_EVENT", say("driftgate does not run on {} events.", event.name), suggestion=advice)


def _pull_request_target(event: Event, settings: Settings, api: GitHubApi) -> Target:
    described = {"number": event.payload.get("number"), **event.payload["pull_request"]}
    pull = read_pull(described, api.name)
    # GitHub also reports an edit after the merge. The checkout is then of the base, and the report must stay.
    if not pull.is_open:
        raise NothingToCheck("The pull request is closed.")
    edits = event.payload.get("changes") or {}
    return Target(event.name, pull.head, settings.context, pull, was_retargeted="base" in edits)


def _queue_target(event: Event, settings: Settings) -> Target:
    group = event.payload["merge_group"]
    branch = str(group.get("base_ref") or "the base").removeprefix("refs/heads/")
    entry = QueueEntry(commit_id(group["base_sha"]), branch)
    return Target(event.name, commit_id(group["head_sha"]), settings.context, queue_entry=entry)


def _drift_target(event: Event, settings: Settings) -> Target:
    if event.payload.get("deleted"):
        raise NothingToCheck("The push deleted its branch.")
    return Target(event.name, commit_id(settings.variable("GITHUB_SHA")), f"{settings.context}/drift")


def _pull_of_run(run: Any, api: GitHubApi) -> PullRequest:
    """Found from what GitHub recorded about the run. The run's own list of pull requests is empty for a fork."""
    if run.get("event", "pull_request") != "pull_request":
        raise NothingToCheck("The run was not for a pull request.")
    if run.get("conclusion") == "action_required":
        raise NothingToCheck("The run waits for a maintainer's approval.")
    if run.get("conclusion") == "skipped":
        raise NothingToCheck("The run was skipped.")
    if _has_later_run(run, api):
        raise NothingToCheck("A later run checks the same commit.")

    owner = run["head_repository"]["full_name"].partition("/")[0]
    pulls = []
    for described in api.pages("pulls", state="open", head=f"{owner}:{run['head_branch']}"):
        if described["head"]["sha"] == run["head_sha"]:
            pulls.append(read_pull(described, api.name))
    if not pulls:
        raise NothingToCheck("The run's commit is no longer the head of an open pull request.")

    # A status belongs to a commit. A second pull request onto a laxer branch must not set it for the main one.
    for pull in pulls:
        if pull.is_onto_default:
            return pull
    return pulls[0]


def _has_later_run(run: Any, api: GitHubApi) -> bool:
    """A snapshot does not say which base it was built on, but a later run's base is never the older one."""
    if "workflow_id" not in run:
        return False
    path = f"actions/workflows/{int(run['workflow_id'])}/runs"
    try:
        others = api.get(path, head_sha=run["head_sha"], event="pull_request", per_page=100)["workflow_runs"]
    except GitHubError as error:
        if error.wait is not None:
            raise
        return False  # the token may not list runs
    for other in others:
        is_same_source = (other["head_repository"] or {}).get("full_name") == run["head_repository"]["full_name"]
        is_same_branch = other["head_branch"] == run["head_branch"]
        will_report = other["conclusion"] in (None, "success", "failure")
        if other["id"] > run["id"] and is_same_source and is_same_branch and will_report:
            return True
    return False
