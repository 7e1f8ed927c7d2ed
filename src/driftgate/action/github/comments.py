"""The one comment that each status context keeps on a pull request."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

from driftgate.action.github.api import ACTIONS_BOT, GitHubError
from driftgate.action.settings import Action
from driftgate.compare.changes import digest

_RETIRED = "This was a second copy of driftgate's report. The current one is above."


class ReportComment:
    def __init__(self, action: Action, pull_number: int) -> None:
        self._action = action
        self._path = f"issues/{pull_number}/comments"
        settings = action.settings
        # Status contexts ignore case, so the comment's key does too.
        key = quote(settings.context.lower()[:100]).replace("--", "-%2D")
        self._marker = f"<!-- driftgate:{key} -->"
        self._scope = f"<!-- scope:{digest(settings.input('working-directory'), settings.input('server'))} -->"

    def write(self, markdown: str, *, may_create: bool) -> None:
        body = f"{self._marker}\n{self._scope}\n{markdown}"
        existing = self._find()
        if not existing:
            if may_create:
                self._create(body)
            return
        first, *duplicates = existing
        self._warn_if_shared(first)
        if first["body"].strip() != body.strip() and not self._edit(first, body):
            self._create(body)
        # Two runs at once can each create one. Without its marker, a copy is never found again.
        for duplicate in duplicates:
            self._edit(duplicate, _RETIRED)

    def _create(self, body: str) -> None:
        self._action.api.send("POST", self._path, {"body": body}, is_done=lambda: bool(self._find()))

    def _edit(self, comment: Any, body: str) -> bool:
        """False if someone has deleted the comment meanwhile."""
        try:
            self._action.api.send("PATCH", f"issues/comments/{comment['id']}", {"body": body})
        except GitHubError as error:
            if error.status == 404:
                return False
            raise
        return True

    def _warn_if_shared(self, comment: Any) -> None:
        if "<!-- scope:" in comment["body"] and self._scope not in comment["body"]:
            message = "A step for another server or folder used the same status-context, so each overwrites the other."
            self._action.runner.annotate("warning", f"{message} Give each step its own.")

    def _find(self) -> list[Any]:
        """Ours, oldest first. Anyone can paste the marker, so the author must match too."""
        found = []
        for comment in self._action.api.pages(self._path):
            if not (comment.get("body") or "").startswith(self._marker):
                continue
            author = (comment.get("user") or {}).get("login")
            if author == ACTIONS_BOT or author == self._login:
                found.append(comment)
        return found

    @cached_property
    def _login(self) -> str:
        return self._action.api.login() or ACTIONS_BOT
