"""A comparison as plain, redacted values. The renderers see nothing else.

In a sentence, users' text is quoted as a JSON string, and a renderer escapes it in its own way.
A run can have 50,000 cases, so a list of cases makes each one when it is asked for.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from msgspec import Struct

from eval_compare.core.model.reasons import Effect
from eval_compare.core.model.result import FlagCount, Recommendation, Status, TagSummary
from eval_compare.errors import Code
from eval_compare.reports.context import Context, Origin
from eval_compare.reports.json_schema import Body, Rerun, TradeLine, Waiver

QUOTED = re.compile(r'("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*+")')
"""Users' text in a sentence, as `errors.quote` writes it."""

Marked = list[tuple[str, bool]]
"""Pieces of a text, each with whether it changed."""


class Exhibit(Struct, frozen=True, gc=False):
    """One row of evidence: a sentence of ours, a text of the user's, or both."""

    label: str
    """Our own words, such as "Output before"."""
    note: str = ""
    text: Marked = []
    side: Literal["baseline", "candidate"] = "candidate"
    """The changed pieces of the baseline's text are deletions, and the candidate's insertions."""
    is_early_turn: bool = False
    """It is a turn of a conversation that may be folded away."""


class Exhibits(Protocol):
    def __call__(self, length: int, *, mark_words: bool = True) -> list[Exhibit]:
        """Each text is cut to about `length`. Marking words takes up to some milliseconds."""


class Case(Struct, frozen=True, kw_only=True):
    """One case under one model."""

    case_id: str
    model: str
    severity: str | None
    severity_rank: int
    serious: bool
    tags: Sequence[str]

    status: Status
    effect: Effect
    kind: str
    """The kind of its finding in words, or empty where it has none."""
    failing: bool
    what_happened: str
    """The change in words, such as: pass → fail."""
    remarks: list[str]
    """What else belongs on its line, such as its tries or an edit."""
    record: str
    """How it has done on the base branch, in our own words. Empty with no history."""
    failing_since: Origin | None
    error: str
    """A sentence with the start of the error, where the case is unscored."""

    gains: dict[str, float]
    metric: str
    """The one that tells most about it, and that `history` and `now` are of."""
    history: list[float | None]
    """The baseline's value, then one per history run, newest first."""
    now: float | None
    exhibits: Exhibits


Entry = list[Case]
"""One case, under each model where it is a finding. The weightiest is first."""


class Group(Struct, frozen=True):
    """Cases that are no findings and have the same thing to say."""

    name: str
    title: str
    """The name with a count, such as: 3 cases added."""
    cases: Sequence[Case]
    weight: Literal["weighty", "minor", "jitter"]
    """A short report lists the weighty groups, and leaves out the jitter."""


class SharedEdit(Struct, frozen=True):
    title: str
    exhibits: Exhibits
    """Both texts, in one of its cases."""


class Step(Struct, frozen=True):
    """Something that the author should do next."""

    text: str
    run_url: str = ""
    """The address of the workflow run that the text speaks of."""

    def as_text(self) -> str:
        return f"{self.text} That run is {self.run_url}" if self.run_url else self.text


class AcceptEntries(Struct, frozen=True):
    entries: list[str]
    """The first of them, each as lines of TOML."""
    total: int
    warning: str

    def first(self, most: int) -> tuple[str, list[str]]:
        """Returns the lines to paste, and the sentences that follow them."""
        entries = self.entries[:most]
        remarks = [self.warning] if self.warning else []
        if left_out := self.total - len(entries):
            remarks.append(f"That leaves {left_out:,} more. One entry with a glob covers many.")
        return "\n\n".join(entries), remarks


class MeanRow(Struct, frozen=True, kw_only=True):
    model: str
    metric: str
    is_users_name: bool
    """It is false where `metric` is our own words, such as "pass rate"."""
    before: str = ""
    """It is empty with no baseline."""
    after: str
    change: str = ""
    interval: str = ""
    direction: Literal["better", "worse", ""] = ""
    """It is empty within noise, and for cost, latency and tokens."""


class Report(Struct, frozen=True, kw_only=True):
    verdict: Recommendation
    fails_a_gate: bool
    qualifier: str
    """It goes with the verdict: "confirmed", "unconfirmed", "accepted", "only reported"."""
    qualifier_meaning: str
    headline: str
    points: list[str]
    """The other sentences that stay in the open, weightiest first."""
    trade: list[TradeLine]
    is_quiet: bool
    """It is a pass with nothing to tell."""
    waiver: Waiver | None

    next_steps: list[Step]
    direction_lines: str
    """Settings for the unknown fields that moved or, with no baseline, for all of them."""
    rerun: Rerun | None
    accept_command: str | None
    accept_entries: AcceptEntries | None

    shared_edits: list[SharedEdit]
    findings_title: str
    findings: Sequence[Entry]
    """They are ordered by how much each case adds to the verdict."""
    groups: list[Group]
    """Every other case that changed or fails, each in the first group that fits it."""
    listed_results: int
    """The number of cases under their models, in `findings` and `groups` together."""
    several_models: bool
    only_model: str | None
    """The model's name, where there is one and the results give it."""

    means: list[MeanRow]
    counts: str
    """A sentence with each status. Empty where nothing was compared."""
    tags: dict[str, TagSummary]
    flags: dict[str, FlagCount]
    noise: str

    notes: list[str]
    """Sentences that may be folded away."""
    sources: list[str]
    baseline_files: list[str]
    baseline_is_new: bool
    """Whether the baseline is a new run of the base commit, and not `context.origin`."""
    baseline_sha: str | None
    history_runs: int
    rechecks: str
    """What any further tries cost, such as: 6 extra case runs in 2 rechecks."""
    context: Context

    data: Callable[[], Body]
    """The numbers and the complete lists, which only the JSON report has."""


class ErrorReport(Struct, frozen=True):
    """An error that took the place of a comparison."""

    code: Code
    problem: str
    fix: str
    to_paste: str
    context: Context
