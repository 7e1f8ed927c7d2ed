"""The snapshots that the pull request's check uploaded. The archive is untrusted, and is never unpacked to disk."""

import io
import re
import urllib.request
import zipfile
import zlib
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any

from driftgate import sizes
from driftgate.action.commands.conversation import Declined
from driftgate.action.github.api import GitHubApi, GitHubError
from driftgate.action.github.pulls import PullRequest
from driftgate.action.github.statuses import Status
from driftgate.errors import EvolutionError
from driftgate.text import Sentence, say

_NAME = "driftgate-snapshot"
_DOWNLOAD_SECONDS = 60
# Python inflates the other methods without regard to the size that the archive states.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_TOO_LARGE = say(f"is larger than the limit of {sizes.megabytes(sizes.MAX_BYTES)}")
_NOT_CHECKED = say("The check has not run on this commit. Approve or start its run, and comment again when it is done.")
_RUNNING = say("The check is still running. Comment again when it is done.")
_EXPIRED = say("The check's snapshot has expired. Run the check again, and then comment again.")


class SnapshotArchive:
    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise _unusable(say("is no ZIP file")) from None
        members = self._archive.infolist()
        if sum(member.file_size for member in members) > sizes.MAX_BYTES:
            raise _unusable(_TOO_LARGE)
        if any(member.compress_type not in _BOUNDED_METHODS for member in members):
            raise _unusable(say("is compressed in a way that GitHub does not use"))

    def name_for(self, server: str, server_count: int) -> str:
        return f"{server}.json"

    def read(self, name: str) -> bytes | None:
        if name not in self._archive.namelist():
            return None
        try:
            with self._archive.open(name) as member:
                return member.read(sizes.MAX_BYTES)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            raise _unusable(say("is damaged")) from None


def finished_status(statuses: Mapping[str, Status], context: str) -> Status:
    status = statuses.get(context.lower())
    if status is None:
        raise Declined(_NOT_CHECKED)
    if status.state == "pending":
        raise Declined(_RUNNING)
    return status


def fetch_snapshots(
    api: GitHubApi, pull: PullRequest, status: Status, statuses: Mapping[str, Status]
) -> SnapshotArchive:
    """From the run that set the status, which is the one whose report the commenter has read."""
    run = api.find(f"actions/runs/{status.run}") if status.run else None
    if run is None or not _is_check_of(run, pull, api.name):
        raise Declined(_NOT_CHECKED)

    names = [f"{_NAME}-{re.sub(r'[^A-Za-z0-9_.-]', '-', status.context)}"]
    # Where one run checks several projects, the plain name does not say whose snapshot it is.
    if [other.run for other in statuses.values()].count(status.run) == 1:
        names.append(_NAME)
    artifact = _find_artifact(api, run["id"], names)
    if artifact is None and run["status"] != "completed":
        raise Declined(_RUNNING)
    if artifact is None:
        words = "The check's run has no artifact named {}. It has expired, or the server did not start."
        raise Declined(say(words + " Run the check again.", names[-1]))
    if artifact["expired"]:
        raise Declined(_EXPIRED)
    if artifact["size_in_bytes"] > sizes.MAX_BYTES:
        raise _unusable(_TOO_LARGE)
    return SnapshotArchive(_download(api, artifact["id"]))


def _is_check_of(run: Any, pull: PullRequest, repository: str) -> bool:
    """A status can link to any run. These facts are GitHub's own."""
    if run["event"] != "pull_request" or run["head_sha"] != pull.head:
        return False
    if (run["head_repository"] or {}).get("full_name") != repository:
        return False
    return any(listed["number"] == pull.number for listed in run["pull_requests"] or [])


def _find_artifact(api: GitHubApi, run_id: int, names: list[str]) -> Any:
    for name in names:
        if artifacts := api.get(f"actions/runs/{run_id}/artifacts", name=name)["artifacts"]:
            # Each attempt of a run can leave one.
            return max(artifacts, key=lambda artifact: artifact["id"])
    return None


def _download(api: GitHubApi, artifact_id: int) -> bytes:
    try:
        address = api.download_address(f"actions/artifacts/{artifact_id}/zip")
    except GitHubError as error:
        if error.status == 410:
            raise Declined(_EXPIRED) from None
        raise
    try:
        with urllib.request.urlopen(address, timeout=_DOWNLOAD_SECONDS) as response:
            data: bytes = response.read(sizes.MAX_BYTES + 1)
    except (OSError, ValueError, HTTPException) as error:
        # Its text can quote the signed address.
        raise GitHubError("downloading the snapshot", None, type(error).__name__, 0) from None
    if len(data) > sizes.MAX_BYTES:
        raise _unusable(_TOO_LARGE)
    return data


def _unusable(problem: Sentence) -> EvolutionError:
    advice = say("Have the check's workflow upload the {} output.", "snapshot-path")
    return EvolutionError("INVALID_FORMAT", say("The check's artifact {}.", problem), suggestion=advice)
