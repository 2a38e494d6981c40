"""Requests through PyGithub, with our own retries.

PyGithub's retries are off, because they repeat a POST and can sleep for an hour.
"""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote as percent_encode

import requests
from github import Auth, Github
from github.Requester import Requester
from pydantic import BaseModel, TypeAdapter, ValidationError

from eval_compare.errors import EvalCompareError, quote

T = TypeVar("T")
Headers = Mapping[str, str]

TIMEOUT = 30
_PAUSES = (0.5, 1.0, 3.0)
_PATIENCE = 180
"""Seconds that one step will wait for rate limits, in all."""
_AT_ONCE = 16
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')


class GitHubError(EvalCompareError):
    def __init__(self, problem: str, fix: str, status: int = 0) -> None:
        super().__init__("github", problem, fix)
        self.status = status


class MissingPermissionError(GitHubError):
    """A 403, or the 404 with which GitHub hides what the token may not see."""


class TransientError(GitHubError):
    """A failure that may pass. `wait` is the seconds that GitHub asked us to wait, if it did."""

    def __init__(self, problem: str, wait: float | None = None) -> None:
        super().__init__(problem, "Run the job again later.")
        self.wait = wait


class CertificateError(GitHubError):
    """The server's certificate cannot be verified, which no later try will change."""

    def __init__(self, problem: str) -> None:
        fix = (
            "If the server or a proxy has a private certificate authority, set REQUESTS_CA_BUNDLE "
            "to a PEM file that holds it and the public ones. For the container action, that file "
            "must be in the workspace."
        )
        super().__init__(problem, fix)


def connection_failure(purpose: str, error: Exception) -> GitHubError:
    """Returns the error to raise. The text of `error` can hold a secret URL, so it is not told."""
    problem = f"GitHub could not be reached to {purpose}"
    # requests raises a plain OSError where the file of authorities does not exist.
    is_of_tls = isinstance(error, requests.exceptions.SSLError) or type(error) is OSError
    if is_of_tls and "certificate" in str(error).lower():
        return CertificateError(f"{problem}: the server's certificate could not be verified.")
    return TransientError(f"{problem} ({type(error).__name__}).")


class Need(NamedTuple):
    """What a request is for, and the permission that it takes."""

    purpose: str
    permission: str


class _Pending(Future[T]):
    def result(self, timeout: float | None = None) -> T:
        """A signal that arrives just as a wait begins does not end it, so it waits in steps."""
        while timeout is None and not self.done():
            futures.wait([self], timeout=0.1)
        return super().result(timeout)


class Client:
    """One repository's API. Leaving the `with` block stops the work that `start` began."""

    def __init__(self, api_url: str, graphql_url: str | None, repository: str, token: str) -> None:
        self.requests_left: int | None = None
        """What the rate limit had left at the first reply, where the server has a limit."""
        self._api_url = api_url.rstrip("/")
        self._graphql_url = graphql_url
        self._root = f"/repos/{repository}"
        self._token = token
        self._per_thread = threading.local()
        self._deadline: float | None = None
        self._slots = threading.Semaphore(_AT_ONCE)
        self._started: list[Future[Any]] = []
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        futures.wait(self._started, timeout=1)

    def start(self, work: Callable[[], T]) -> Future[T]:
        """Starts `work` in the background. It must not wait for other work that was started here.

        An executor's threads would keep a cancelled job alive for as long as a request hangs.
        """
        future: Future[T] = _Pending()

        def run() -> None:
            with self._slots:
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

        self._started.append(future)
        threading.Thread(target=run, daemon=True).start()
        return future

    def retrying(self, attempt: Callable[[], T]) -> T:
        for pause in _PAUSES:
            try:
                return attempt()
            except TransientError as error:
                if error.wait is None:
                    time.sleep(pause)
                elif self._can_wait(error.wait):
                    time.sleep(error.wait)
                else:
                    raise
        return attempt()

    def _can_wait(self, seconds: float) -> bool:
        if self._deadline is None:
            self._deadline = time.monotonic() + _PATIENCE
        return time.monotonic() + seconds <= self._deadline

    def once(
        self,
        verb: str,
        path: str,
        shape: type[T],
        need: Need,
        body: object = None,
        **query: str | int,
    ) -> tuple[T, Headers]:
        """Makes one request. `path` is under the repository, unless it is a whole URL."""
        if self._closed:
            raise GitHubError(f"There is no longer a need to {need.purpose}.", "")
        url = path if "://" in path else self._root + percent_encode(path)
        try:
            status, headers, text = self._requester.requestJson(verb, url, query, input=body)
        except (OSError, AssertionError, RuntimeError) as error:
            raise connection_failure(need.purpose, error) from None
        if status >= 400:
            raise _refusal(status, headers, text, need)
        if self.requests_left is None and path != self._graphql_url:
            self.requests_left = _number(headers, "x-ratelimit-remaining")
        if status == 302 or not text:
            text = "null"
        try:
            return TypeAdapter(shape).validate_json(text), headers
        except ValidationError:
            problem = f"GitHub's answer was not understood when asked to {need.purpose}."
            raise TransientError(problem) from None

    def get(self, path: str, shape: type[T], need: Need, **query: str | int) -> T:
        answer, _ = self.retrying(partial(self.once, "GET", path, shape, need, **query))
        return answer

    def send(self, verb: str, path: str, shape: type[T], need: Need, body: object = None) -> T:
        """Sends a write and retries it, so the write must do no harm if it is repeated."""
        answer, _ = self.retrying(partial(self.once, verb, path, shape, need, body))
        return answer

    def pages(
        self, path: str, shape: type[T], need: Need, **query: str | int
    ) -> Iterator[tuple[T, bool]]:
        """Yields each page, and whether another follows."""
        query["per_page"] = 100
        while True:
            page, headers = self.retrying(partial(self.once, "GET", path, shape, need, **query))
            following = _NEXT_PAGE.search(headers.get("link", ""))
            yield page, following is not None
            if following is None:
                return
            path, query = following[1], {}

    def login(self, need: Need) -> str | None:
        """Returns whose token this is. It asks GraphQL, since REST refuses the job's token."""
        try:
            answer = self.graphql("query { viewer { login } }", need)
            return str(answer["data"]["viewer"]["login"])
        except (GitHubError, LookupError, TypeError):
            return None

    def graphql(self, query: str, need: Need, **variables: str) -> Any:
        if not self._graphql_url:
            self._graphql_url = self._requester.graphql_url
        body = {"query": query, "variables": variables}
        return self.send("POST", self._graphql_url, object, need, body)

    @property
    def _requester(self) -> Requester:
        """A requester keeps the request in flight on its connection, so threads cannot share it."""
        if not is_token(self._token):
            raise GitHubError(
                "The github-token input is empty or not a token.",
                "Remove github-token from the step to use the job's own token, "
                "or check the secret that it names.",
            )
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


def is_token(text: str) -> bool:
    """Returns whether the text can be sent in a header."""
    return re.fullmatch(r"[!-~]+", text) is not None


class _Complaint(BaseModel):
    message: str = ""


def _refusal(status: int, headers: Headers, text: str, need: Need) -> GitHubError:
    try:
        message = _Complaint.model_validate_json(text).message[:300]
    except ValidationError:
        message = ""
    problem = f"GitHub answered {status} when asked to {need.purpose}"
    problem += f": {quote(message)}." if message else "."

    wait = _rate_limit_wait(status, headers, message)
    if wait is not None:
        return TransientError(f"{problem} Its rate limit lifts in {wait:.0f} seconds.", wait)
    if status >= 500:
        return TransientError(problem, _number(headers, "retry-after"))
    if status == 401:
        return GitHubError(problem, "Check the github-token input.", status)
    if "locked" in message:
        return GitHubError(problem, "Unlock the conversation to get the comment.", status)
    if status in (403, 404):
        fix = f"Add {quote(need.permission)} under the workflow's permissions."
        return MissingPermissionError(problem, fix, status)
    return GitHubError(problem, "Run the job again.", status)


def _rate_limit_wait(status: int, headers: Headers, message: str) -> float | None:
    """Returns the seconds until a rate limit lifts, or None for any other refusal."""
    if status not in (403, 429):
        return None
    asked = _number(headers, "retry-after")
    if asked is not None:
        return asked
    reset = _number(headers, "x-ratelimit-reset")
    if reset is not None and _number(headers, "x-ratelimit-remaining") == 0:
        return max(0.0, reset - time.time()) + 1
    if status == 429 or "rate limit" in message.lower():
        return 60
    return None


def _number(headers: Headers, name: str) -> int | None:
    text = headers.get(name, "")
    return int(text) if text.isdecimal() else None
