"""Requests through PyGithub, with bounded retries. Its own repeat a POST, and can sleep for an hour."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote as percent_encode

import msgspec
import requests
from github import Auth, Github
from github.Requester import Requester

from eval_compare.errors import EvalCompareError, quote

T = TypeVar("T")

TIMEOUT = 30
_PAUSES = (0.5, 1.0, 3.0)
_PATIENCE = 180
"""Seconds that one step will wait for rate limits, in all."""
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')


class GitHubError(EvalCompareError):
    def __init__(self, problem: str, fix: str, status: int = 0) -> None:
        super().__init__("github", problem, fix)
        self.status = status


class TransientError(GitHubError):
    """Worth another try. `wait` is how long GitHub asked for, if it did."""

    def __init__(self, problem: str, wait: float | None = None) -> None:
        super().__init__(problem, "Run the job again later.")
        self.wait = wait


class Need(NamedTuple):
    """What a request is for, and the permission that it takes."""

    purpose: str
    permission: str


class Client:
    def __init__(self, api_url: str, graphql_url: str | None, repository: str, token: str) -> None:
        self._api_url = api_url.rstrip("/")
        self._graphql_url = graphql_url
        self._root = f"/repos/{repository}"
        self._token = token
        self._per_thread = threading.local()
        self._deadline: float | None = None

    @property
    def _requester(self) -> Requester:
        """A requester keeps the request in flight on its connection, so threads cannot share one."""
        if not re.fullmatch(r"[!-~]+", self._token):
            fix = "Remove github-token from the step to use the job's own token, or check the secret that it names."
            raise GitHubError("The github-token input is empty or not a token.", fix)
        if not hasattr(self._per_thread, "requester"):
            self._per_thread.requester = Github(
                auth=Auth.Token(self._token),
                base_url=self._api_url,
                user_agent="eval-compare",
                timeout=TIMEOUT,
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            ).requester
        requester: Requester = self._per_thread.requester
        return requester

    def retrying(self, attempt: Callable[[], T]) -> T:
        for pause in _PAUSES:
            try:
                return attempt()
            except TransientError as error:
                if error.wait is not None:
                    self._deadline = self._deadline or time.monotonic() + _PATIENCE
                    if time.monotonic() + error.wait > self._deadline:
                        raise
                time.sleep(pause if error.wait is None else error.wait)
        return attempt()

    def once(
        self,
        verb: str,
        path: str,
        shape: type[T],
        need: Need,
        body: object = None,
        **query: str | int,
    ) -> tuple[T, Mapping[str, str]]:
        """One request. `path` is under the repository, unless it is a whole URL."""
        url = path if "://" in path else self._root + percent_encode(path)
        try:
            status, headers, text = self._requester.requestJson(verb, url, query, input=body)
        except (requests.RequestException, AssertionError, RuntimeError) as error:
            # The error's own text can hold a URL, so only its kind is told.
            raise TransientError(
                f"GitHub could not be reached to {need.purpose} ({type(error).__name__})."
            ) from None
        if status >= 400:
            raise _refusal(status, headers, text, need)
        try:
            return msgspec.json.decode(
                text if text and status != 302 else "null", type=shape
            ), headers
        except msgspec.DecodeError:
            raise TransientError(
                f"GitHub's answer was not understood when asked to {need.purpose}."
            ) from None

    def get(self, path: str, shape: type[T], need: Need, **query: str | int) -> T:
        return self.retrying(lambda: self.once("GET", path, shape, need, **query))[0]

    def send(self, verb: str, path: str, shape: type[T], need: Need, body: object = None) -> T:
        """Only for a write that does no harm if it is repeated."""
        return self.retrying(lambda: self.once(verb, path, shape, need, body))[0]

    def pages(
        self, path: str, shape: type[T], need: Need, **query: str | int
    ) -> Iterator[tuple[T, bool]]:
        """Each page, and whether another follows."""
        url: str | None = path
        query["per_page"] = 100

        def fetch() -> tuple[T, Mapping[str, str]]:
            return self.once("GET", url or "", shape, need, **query)

        while url:
            page, headers = self.retrying(fetch)
            found = _NEXT_PAGE.search(headers.get("link", ""))
            url, query = found and found[1], {}
            yield page, url is not None

    def graphql(self, query: str, need: Need) -> Any:
        return self.send(
            "POST", self._graphql_url or self._requester.graphql_url, object, need, {"query": query}
        )


class _Complaint(msgspec.Struct):
    message: str = ""


def _refusal(status: int, headers: Mapping[str, str], text: str, need: Need) -> GitHubError:
    try:
        message = msgspec.json.decode(text, type=_Complaint).message[:300]
    except msgspec.DecodeError:
        message = ""
    problem = f"GitHub answered {status} when asked to {need.purpose}" + (
        f": {quote(message)}." if message else "."
    )
    if status in (403, 429) and (wait := _rate_limit_wait(status, headers, message)) is not None:
        return TransientError(f"{problem} Its rate limit lifts in {wait:.0f} seconds.", wait)
    if status >= 500:
        asked = headers.get("retry-after", "")
        return TransientError(problem, float(asked) if asked.isdigit() else None)
    if status == 401:
        return GitHubError(problem, "Check the github-token input.", status)
    if "locked" in message:
        return GitHubError(problem, "Unlock the conversation to get the comment.", status)
    if status in (403, 404):
        return GitHubError(
            problem, f"Add {quote(need.permission)} under the workflow's permissions.", status
        )
    return GitHubError(problem, "Run the job again.", status)


def _rate_limit_wait(status: int, headers: Mapping[str, str], message: str) -> float | None:
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdigit()
    ):
        return max(0.0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    return 60.0 if status == 429 or "rate limit" in message.lower() else None
