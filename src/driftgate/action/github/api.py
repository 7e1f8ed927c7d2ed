"""Requests to GitHub's API, with bounded retries.

PyGithub's own retries resend a POST blindly and sleep without limit, so they are turned off.
"""

import copy
import json
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, TypeVar

from github import Auth, Github

from driftgate.errors import EvolutionError
from driftgate.text import say, shorten

Result = TypeVar("Result")

ACTIONS_BOT = "github-actions[bot]"
# Unpinned, answers could change shape. Enterprise Servers have this version, and github.com until March 2028.
API_VERSION = "2022-11-28"

_BACKOFF_SECONDS = (0.5, 1.5, 4.0)
_RATE_LIMIT_SECONDS = 60.0  # GitHub's advice where it names no time
_MAX_WAIT_SECONDS = 90.0  # over a whole run
_TIMEOUT_SECONDS = 15
_MAX_PAGES = 100


class GitHubError(EvolutionError):
    def __init__(self, doing: str, status: int | None, detail: str, wait: float | None) -> None:
        """`wait` is `None` for a fault that trying again will not cure."""
        answer = say("{}", detail)
        if status:
            answer = say(f"it answered {status}, {{}}", detail)
        advice = say("Run the job again.")
        if wait is None:
            advice = say("Check the token, and the workflow's permissions.")
        super().__init__("GITHUB_ERROR", say("GitHub failed on {}: {}.", doing, answer), suggestion=advice)
        self.status = status
        self.wait = wait

    @property
    def is_forbidden(self) -> bool:
        return self.status == 403 and self.wait is None

    @property
    def is_missing(self) -> bool:
        """GitHub answers 422 for a commit that it does not know."""
        return self.status in (404, 422)

    @property
    def is_unavailable(self) -> bool:
        """The token may not ask for this, or the server does not offer it."""
        return self.is_forbidden or self.is_missing


@dataclass(frozen=True)
class _Answer:
    headers: Mapping[str, Any]
    data: Any


class GitHubApi:
    """Paths are relative to one repository."""

    def __init__(self, api_url: str, name: str, token: str | None) -> None:
        self.name = name
        self._waited = 0.0
        self._api_url = api_url.rstrip("/")
        self._token = token
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=api_url.rstrip("/"),
            api_version=API_VERSION,
            retry=None,
            timeout=_TIMEOUT_SECONDS,
            seconds_between_requests=None,
            seconds_between_writes=None,
            user_agent="driftgate",
        ).requester

    def of(self, name: str) -> "GitHubApi":
        """Another repository on the same host, with the same token."""
        other = copy.copy(self)
        other.name = name
        return other

    def get(self, path: str, **parameters: Any) -> Any:
        return self._get(self._url(path), parameters).data

    def find(self, path: str, **parameters: Any) -> Any:
        """As `get`, but `None` where there is no such thing."""
        try:
            return self.get(path, **parameters)
        except GitHubError as error:
            if error.is_missing:
                return None
            raise

    def pages(self, path: str, **parameters: Any) -> Iterator[Any]:
        for page in range(1, _MAX_PAGES + 1):
            answer = self._get(self._url(path), parameters | {"per_page": 100, "page": page})
            yield from answer.data
            if 'rel="next"' not in answer.headers.get("link", ""):
                return
        raise GitHubError(f"GET {path}", None, "too many pages", None)

    def download_address(self, path: str) -> str:
        """Where GitHub redirects a download. The address is signed, and needs no token."""
        answer = self._retrying(partial(self._request, "GET", self._url(path), expects_redirect=True))
        return str(answer.headers["location"])

    def open_download(self, path: str) -> IO[bytes]:
        """A large file as a stream. GitHub redirects to a signed address, which does not get the token."""
        headers = {"User-Agent": "driftgate", "X-GitHub-Api-Version": API_VERSION}
        request = urllib.request.Request(self._api_url + self._url(path), headers=headers)
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        download: IO[bytes] = urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS)
        return download

    def send(self, verb: str, path: str, body: Mapping[str, Any], is_done: Callable[[], bool] = lambda: False) -> None:
        """A write that failed may still have happened, so `is_done` is asked before it is sent again."""
        attempts = 0

        def attempt() -> None:
            nonlocal attempts
            attempts += 1
            if attempts == 1 or not is_done():
                self._request(verb, self._url(path), body=body)

        self._retrying(attempt)

    def graphql(self, query: str, **variables: Any) -> Any:
        """The whole answer, since GraphQL gives its refusals under `errors`. The query must be safe to repeat."""
        body = {"query": query, "variables": variables}
        return self._retrying(partial(self._request, "POST", self._requester.graphql_url, body=body)).data

    def login(self) -> str | None:
        """Whose token this is. REST knows a user's, and GraphQL an app's."""
        try:
            return str(self._get("/user", {}).data["login"])
        except GitHubError as error:
            if error.wait is not None:
                raise
        try:
            login = self.graphql("query { viewer { login } }")["data"]["viewer"]["login"]
        except (GitHubError, KeyError, TypeError):
            return None
        return str(login).removesuffix("[bot]") + "[bot]"

    def _url(self, path: str) -> str:
        return f"/repos/{self.name}/{path}"

    def _get(self, url: str, query: dict[str, Any]) -> _Answer:
        return self._retrying(partial(self._request, "GET", url, query))

    def _request(
        self,
        verb: str,
        url: str,
        query: dict[str, Any] | None = None,
        body: Mapping[str, Any] | None = None,
        expects_redirect: bool = False,
    ) -> _Answer:
        doing = f"{verb} {url}"
        try:
            status, headers, text = self._requester.requestJson(verb, url, parameters=query, input=body)
        except (OSError, ValueError, RuntimeError) as error:
            # The text of such an error can quote the request's headers.
            raise GitHubError(doing, None, type(error).__name__, 0) from None
        data = _parsed(text)
        if expects_redirect:
            is_usable = status == 302 and "location" in headers
        else:
            is_usable = 200 <= status < 300 and (verb != "GET" or isinstance(data, dict | list))
        if is_usable:
            return _Answer(headers, data)
        detail = "with nothing to read"
        if isinstance(data, dict) and data.get("message"):
            detail = str(data["message"])
        raise GitHubError(doing, status, shorten(detail, 200), _wait(status, headers, detail))

    def _retrying(self, attempt: Callable[[], Result]) -> Result:
        for backoff in _BACKOFF_SECONDS:
            try:
                return attempt()
            except GitHubError as error:
                if error.wait is None:
                    raise
                wait = max(error.wait, backoff)
                if self._waited + wait > _MAX_WAIT_SECONDS:
                    raise
                self._waited += wait
                time.sleep(wait)
        return attempt()


def _parsed(text: str | None) -> Any:
    try:
        return json.loads(text or "null")
    except ValueError:
        return None


def _wait(status: int, headers: Mapping[str, Any], message: str) -> float | None:
    """The seconds to wait before trying again, or `None` if that would not help."""
    if status >= 500 or status in (200, 408):
        return 0
    if status not in (403, 429):
        return None
    if str(headers.get("retry-after", "")).isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and str(headers.get("x-ratelimit-reset", "")).isdigit():
        return max(0, float(headers["x-ratelimit-reset"]) - time.time())
    if status == 429 or "rate limit" in message.lower():
        return _RATE_LIMIT_SECONDS
    return None
