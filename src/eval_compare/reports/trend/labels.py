"""How the runs of a trend are named."""

from collections.abc import Sequence
from typing import NamedTuple

from eval_compare.core.history.runs import Runs
from eval_compare.errors import quote


class RunLabel(NamedTuple):
    name: str
    """The name of a file or of a commit."""
    date: str = ""
    commit: str = ""
    behind: int = 0
    """How many commits it lies behind the branch's newest."""


class Link(NamedTuple):
    text: str
    url: str


class RunNames(NamedTuple):
    labels: Sequence[RunLabel]
    """The labels are redacted, and the oldest is first."""
    repository_url: str = ""

    def name(self, run: int) -> str:
        label = self.labels[run]
        return f"{quote(label.name)} of {label.date}" if label.date else quote(label.name)

    def numbered(self, run: int) -> str:
        return f"run {run + 1} ({self.name(run)})"

    def cause(self, last_good: int, first_bad: int) -> tuple[str, Link | None]:
        """Returns a sentence if one commit cannot be blamed, and the link to what changed."""
        old, new = self.labels[last_good], self.labels[first_bad]
        if not new.commit:
            return "", None
        if old.behind - new.behind > 1:
            commits = f"{old.behind - new.behind:,} commits"
            sentence = f"It came with one of the {commits} after {quote(old.name)}."
            url = f"{self.repository_url}compare/{old.commit}...{new.commit}"
            return sentence, Link(commits, url)
        sentence = "The run before it was of the same commit." if old.commit == new.commit else ""
        return sentence, Link("commit", f"{self.repository_url}commit/{new.commit}")


def span(runs: Runs) -> str:
    first, last = runs[0] + 1, runs[-1] + 1
    return f"run {first}" if first == last else f"runs {first} to {last}"
