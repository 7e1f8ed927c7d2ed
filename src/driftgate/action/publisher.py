"""Posting the commit status and the pull request's comment. A failure of either never changes the verdict."""

from driftgate.action.events import Target
from driftgate.action.github import statuses
from driftgate.action.github.api import GitHubError
from driftgate.action.github.comments import ReportComment
from driftgate.action.settings import Action
from driftgate.policy.verdict import Verdict
from driftgate.report.markdown import render_markdown
from driftgate.report.summary import status_line, tally


class Publisher:
    def __init__(self, action: Action, target: Target, base: str | None) -> None:
        """`base` is the commit that a pull request is judged on, where that is known."""
        self._action = action
        self._target = target
        self._base = base
        self.is_refused = False
        self.has_set_status = False

    def set_pending(self) -> None:
        self._set_status("pending", "Checking the MCP contract")

    def set_result(self, verdict: Verdict) -> None:
        words = status_line(verdict)
        if verdict.changes:
            words += f" ({tally(verdict)})"
        self._set_status(_state(verdict), words)

    def restore(self, status: statuses.Status) -> None:
        self._send_status(status.state, status.description, status.link)

    def comment(self, verdict: Verdict) -> None:
        if self._target.pull is None:
            return
        markdown = render_markdown(verdict, links=self._action.settings.links)
        try:
            ReportComment(self._action, self._target.pull.number).write(markdown, may_create=verdict.has_news)
        except GitHubError as error:
            if error.is_forbidden:
                self._explain_refusal("comment", "pull-requests: write")
            else:
                self._action.runner.annotate("warning", f"The comment could not be posted. {error.message}")

    def _set_status(self, state: str, words: str) -> None:
        self._send_status(state, statuses.describe(words, self._base), self._action.settings.run_url)

    def _send_status(self, state: str, description: str, link: str | None) -> None:
        if self.is_refused:
            return
        body = {"state": state, "context": self._target.context, "description": description}
        if link:
            body["target_url"] = link
        try:
            self._action.api.send("POST", f"statuses/{self._target.commit}", body)
            self.has_set_status = True
        except GitHubError as error:
            if error.is_forbidden and not self.has_set_status:
                self.is_refused = True
                self._explain_refusal("status", "statuses: write")
            elif state != "pending":
                message = f"The status could not be set to {state}, so a required check will not show it. {error}"
                self._action.runner.annotate("error", message, "Status not set")

    def _explain_refusal(self, what: str, permission: str) -> None:
        runner, pull = self._action.runner, self._target.pull
        message = f"The token may not write, so no {what} was posted. The job summary has the report."
        if pull and pull.is_fork and self._target.event == "pull_request":
            runner.annotate("notice", f"{message} `driftgate init --forks` adds a workflow that posts for forks.")
        else:
            runner.annotate("notice", message)
            runner.annotate("warning", f"To post the {what}, give the job the permission `{permission}`.")


def _state(verdict: Verdict) -> str:
    if verdict.errors:
        return "error"
    if verdict.passed:
        return "success"
    return "failure"
