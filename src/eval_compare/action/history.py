"""Which uploads make up a history, and how many of them a step can afford."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from eval_compare.action.uploads import Upload

MOST_REQUESTS = 60
"""A repository's jobs share 1,000 requests an hour."""
FEWEST_RUNS = 3
"""With less history the verdict cannot tell noise, so these are worth more than that limit."""

_OTHER_REQUESTS = 13
"""What a step may spend beside the search: on commits, settings, comments and the status."""
_SHARE_OF_RATE_LIMIT = 0.25
_FEWEST_DISPATCHES = 3


def earlier_uploads(
    uploads: Iterable[Upload], count: int, baseline: Upload | None = None
) -> Iterator[Upload]:
    """Yields at most `count` of `uploads`, which are nearest first and do not include the baseline.

    A dispatch may have evaluated a pull request, whose failures would then pass for noise. So
    beside a push or a scheduled run of its commit it only fills spare room, where several
    succeeded. A dispatch that evaluated a pull request and blocked it did not succeed.
    """
    outranking: dict[str, Upload] = {}
    if baseline and not baseline.is_dispatched:
        outranking[baseline.commit.sha] = baseline
    spare = []
    if count == 0:
        return
    for upload in uploads:
        if upload.is_expired:
            continue
        push = outranking.get(upload.commit.sha)
        if push and upload.is_dispatched:
            if upload.run.conclusion == "success" and upload.run.workflow == push.run.workflow:
                spare.append(upload)
            continue
        if not upload.is_dispatched:
            outranking[upload.commit.sha] = upload
        yield upload
        count -= 1
        if count == 0:
            return
    if len(spare) >= _FEWEST_DISPATCHES:
        yield from spare[:count]


def limit_passed(
    history: Sequence[Upload], spent: int, requests_left: int | None
) -> Literal["requests", "rate-limit"] | None:
    """Returns what this history would pass, on top of the requests that the search has `spent`."""
    requests = _OTHER_REQUESTS + spent + sum(len(upload.artifacts) for upload in history)
    if requests_left is not None and requests > requests_left:
        return "rate-limit"
    if len(history) <= FEWEST_RUNS:
        return None
    if requests_left is not None and requests > requests_left * _SHARE_OF_RATE_LIMIT:
        return "rate-limit"
    if requests > MOST_REQUESTS:
        return "requests"
    return None
