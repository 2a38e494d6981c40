"""What is remembered of one run of the candidate, so that a later attempt can count it.

A look is the candidate's first run, or one recheck. It holds numbers and hashed keys only.
"""

from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace


def hashed(*names: str) -> str:
    text = "\0".join(names).encode(errors="replace")
    return blake2b(text, digest_size=5).hexdigest()


class Look(Struct, frozen=True, kw_only=True):
    digest: str
    """Of all its results. Two attempts with one digest may be one file judged twice."""
    parts: tuple[str, ...] = ()
    """A digest of each file of a first run that has several. A re-run may renew only some."""
    suite: str | None
    """Of its cases and their tests, where it ran them all. Then every case not listed passed."""
    failed: tuple[str, ...]
    """The cases that failed, or scored far below their usual level. Most telling first."""
    only_scores: tuple[str, ...] = ()
    """The serious cases in `failed` that passed, with a low score."""
    passed: tuple[str, ...] = ()
    """Only where `suite` is None."""
    unusable: tuple[str, ...] = ()
    """The cases that errored or were cached."""
    results: int = 0
    """How many cases it ran."""
    breaks_p: float = 1.0
    """The chance that an unchanged system breaks this much. 0 where that blocked."""
    falls: dict[str, float] = {}
    """Per hashed model and metric, how many standard errors it is below the usual level."""
    means: dict[str, float] = {}
    """Per hashed model and metric, how far the mean of a whole run is from the baseline's."""

    def cut_to(self, cases: int) -> "Look":
        """The same with at most this many cases in each list. It never claims a pass in error."""
        is_whole = max(len(self.failed), len(self.unusable)) <= cases
        return replace(
            self,
            suite=self.suite if is_whole else None,
            failed=self.failed[:cases],
            only_scores=tuple(sorted(set(self.failed[:cases]).intersection(self.only_scores))),
            passed=self.passed[:cases],
            unusable=self.unusable[:cases],
        )


class Waiver(Struct, frozen=True, kw_only=True):
    """Someone with write permission accepted the block of this commit."""

    by: str
    reason: str
    url: str = ""
    reported: frozenset[str] | None = None
    """`Comparison.blockers` as they had been reported to that person. None where not known."""
