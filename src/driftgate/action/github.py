"""Requests to GitHub's REST API, with bounded retries.

PyGithub's own retries resend a POST blindly and sleep without limit, so they are turned off.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from github import Auth, Github

from driftgate.errors import EvolutionError
from driftgate.text import say, shorten

_BACKOFF_SECONDS = (0.5, 1.5, 4.0)
_RATE_LIMIT_SECONDS = 60.0  # GitHub's advice where it names no time
_MAX_WAIT_SECONDS = 90.0  # over a whole run
_TIMEOUT_SECONDS = 15
_MAX_PAGES = 100


class GitHubError(EvolutionError):
    def __init__(self, doing: str, status: int | None, detail: str, wait: float | None) -> None:
        """`wait` is `None` for a fault that trying again will not cure."""
        answer = say(f"it answered {status}, {{}}", detail) if status else say("{}", detail)
        advice = "Run the job again." if wait is not None else "Check the token, and the workflow's permissions."
        super().__init__("GITHUB_ERROR", say("GitHub failed on {}: {}.", doing, answer), suggestion=say(advice))
        self.status = status
        self.wait = wait

    @property
    def is_forbidden(self) -> bool:
        return self.status == 403 and self.wait is None


class GitHubApi:
    def __init__(self, api_url: str, name: str, token: str | None) -> None:
        self.name = name
        self._waited = 0.0
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=api_url.rstrip("/"),
            retry=None,
            timeout=_TIMEOUT_SECONDS,
            seconds_between_requests=None,
            seconds_between_writes=None,
            user_agent="driftgate",
        ).requester

    def get(self, path: str, **parameters: Any) -> Any:
        return self._retrying(lambda: self._request("GET", self._url(path), parameters))[1]

    def pages(self, path: str, **parameters: Any) -> Iterator[Any]:
        for page in range(1, _MAX_PAGES + 1):
            query = parameters | {"per_page": 100, "page": page}
            headers, items = self._retrying(lambda query=query: self._request("GET", self._url(path), query))
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return
        raise GitHubError(f"GET {path}", None, "too many pages", None)

    def send(self, verb: str, path: str, body: Mapping[str, Any], is_done: Callable[[], bool] = lambda: False) -> None:
        """A write that failed may still have happened, so `is_done` is asked before it is sent again."""
        attempts = 0

        def attempt() -> None:
            nonlocal attempts
            attempts += 1
            if attempts == 1 or not is_done():
                self._request(verb, self._url(path), body=body)

        self._retrying(attempt)

    def login(self) -> str | None:
        """Whose token this is. REST knows a user's, and GraphQL an app's."""
        try:
            return str(self._retrying(lambda: self._request("GET", "/user"))[1]["login"])
        except GitHubError as error:
            if error.wait is not None:
                raise
        try:
            query = {"query": "query { viewer { login } }"}
            answer = self._retrying(lambda: self._request("POST", self._requester.graphql_url, body=query))[1]
            return str(answer["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"
        except (GitHubError, KeyError, TypeError):
            return None

    def _url(self, path: str) -> str:
        return f"/repos/{self.name}/{path}"

    def _request(
        self, verb: str, url: str, query: dict[str, Any] | None = None, body: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], Any]:
        doing = f"{verb} {url}"
        try:
            status, headers, text = self._requester.requestJson(verb, url, parameters=query, input=body)
        except (OSError, ValueError, RuntimeError) as error:
            # The text of such an error can quote the request's headers.
            raise GitHubError(doing, None, type(error).__name__, 0) from None
        try:
            data = json.loads(text or "null")
        except ValueError:
            data = None
        if 200 <= status < 300 and (verb != "GET" or isinstance(data, dict | list)):
            return headers, data
        detail = str(data.get("message") or "") if isinstance(data, dict) else ""
        raise GitHubError(doing, status, shorten(detail or "with nothing to read", 200), _wait(status, headers, detail))

    def _retrying(self, attempt: Callable[..., Any]) -> Any:
        for backoff in _BACKOFF_SECONDS:
            try:
                return attempt()
            except GitHubError as error:
                if error.wait is None or self._waited + (wait := max(error.wait, backoff)) > _MAX_WAIT_SECONDS:
                    raise
                self._waited += wait
                time.sleep(wait)
        return attempt()


def _wait(status: int, headers: Mapping[str, Any], message: str) -> float | None:
    if status >= 500 or status in (200, 408):
        return 0
    if status not in (403, 429):
        return None
    if str(headers.get("retry-after", "")).isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and str(headers.get("x-ratelimit-reset", "")).isdigit():
        return max(0, float(headers["x-ratelimit-reset"]) - time.time())
    return _RATE_LIMIT_SECONDS if status == 429 or "rate limit" in message.lower() else None
