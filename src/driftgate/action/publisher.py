"""The commit status and the pull request comment. A failure of either never changes the verdict."""

from typing import Any
from urllib.parse import quote

from driftgate.action.events import Target
from driftgate.action.github import GitHubApi, GitHubError
from driftgate.action.runner import Runner
from driftgate.action.settings import Settings
from driftgate.compare.changes import digest
from driftgate.policy.verdict import Verdict
from driftgate.report.summary import status_line, tally

_ACTIONS_BOT = "github-actions[bot]"
_DESCRIPTION_CHARACTERS = 140


class Publisher:
    def __init__(self, api: GitHubApi, target: Target, settings: Settings, runner: Runner) -> None:
        self._api = api
        self._target = target
        self._runner = runner
        self._run_url = settings.run_url
        self._may_set_status = True
        self._is_pending = False
        # Status contexts ignore case, so the comment's key does too.
        self._marker = f"<!-- driftgate:{quote(target.context.lower()[:100]).replace('--', '-%2D')} -->"
        self._scope = f"<!-- scope:{digest(settings.input('working-directory'), settings.input('server'))} -->"

    def start(self) -> None:
        self._set_status("pending", "Checking the MCP contract")

    def finish(self, verdict: Verdict) -> None:
        state = "error" if verdict.errors else "success" if verdict.passed else "failure"
        details = f" ({tally(verdict)})" if verdict.changes else ""
        self._set_status(state, status_line(verdict) + details)

    def comment(self, verdict: Verdict, markdown: str) -> None:
        try:
            self._upsert(f"{self._marker}\n{self._scope}\n{markdown}", may_create=verdict.has_news)
        except GitHubError as error:
            if error.is_forbidden:
                self._explain_refusal("comment", "pull-requests: write")
            else:
                self._runner.annotate("warning", f"The comment could not be posted. {error.message}")

    def _set_status(self, state: str, description: str) -> None:
        body = {"state": state, "context": self._target.context, "description": description[:_DESCRIPTION_CHARACTERS]}
        link = {"target_url": self._run_url} if self._run_url else {}
        try:
            if self._may_set_status:
                self._api.send("POST", f"statuses/{self._target.commit}", body | link)
                self._is_pending = True
        except GitHubError as error:
            if error.is_forbidden and not self._is_pending:
                self._may_set_status = False
                self._explain_refusal("status", "statuses: write")
            elif state != "pending":
                message = f"The status could not be set to {state}, so a required check will not show it. {error}"
                self._runner.annotate("error", message, "Status not set")

    def _explain_refusal(self, what: str, permission: str) -> None:
        message = f"The token may not write, so no {what} was posted. The job summary has the report."
        if self._target.is_fork and not self._target.is_privileged:
            self._runner.annotate("notice", f"{message} `driftgate init --forks` adds a workflow that posts for forks.")
        else:
            self._runner.annotate("notice", message)
            self._runner.annotate("warning", f"To post the {what}, give the job the permission `{permission}`.")

    def _upsert(self, body: str, *, may_create: bool) -> None:
        number, existing = self._target.pull_request, self._find()
        if existing["body"].strip() == body.strip() if existing else not may_create:
            return
        # Asked last, so that a newer run has the least time to get in between.
        if self._api.get(f"pulls/{number}")["head"]["sha"] != self._target.commit:
            self._runner.annotate("notice", "The pull request has a newer commit, so the comment is left to its run.")
        elif existing is None:
            self._create(body)
        else:
            self._edit(existing, body)

    def _create(self, body: str) -> None:
        path = f"issues/{self._target.pull_request}/comments"
        self._api.send("POST", path, {"body": body}, is_done=lambda: self._find() is not None)

    def _edit(self, existing: Any, body: str) -> None:
        if "<!-- scope:" in existing["body"] and self._scope not in existing["body"]:
            message = "A step for another server or folder used the same status-context, so each overwrites the other."
            self._runner.annotate("warning", f"{message} Give each step its own.")
        try:
            self._api.send("PATCH", f"issues/comments/{existing['id']}", {"body": body})
        except GitHubError as error:
            if error.status != 404:
                raise
            self._create(body)

    def _find(self) -> Any:
        """Our comment. Anyone can paste the marker, so the author must match too."""
        login = None
        for comment in self._api.pages(f"issues/{self._target.pull_request}/comments"):
            if (comment.get("body") or "").startswith(self._marker):
                author = (comment.get("user") or {}).get("login")
                if author == _ACTIONS_BOT or author == (login := login or self._api.login() or _ACTIONS_BOT):
                    return comment
        return None
