"""The loop of either side: run the command on some cases, and compare again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from eval_compare.api.rechecks.command import Command, Site
from eval_compare.api.rechecks.usable import NoUsableResults, refuse_unusable
from eval_compare.core.matching.match import Runs
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Comparison, Suspect
from eval_compare.core.model.runs import Run
from eval_compare.errors import plural, quote_some

_FIRST_ROUND = 10
_SMALLEST_BUDGET = 16

Judge = Callable[[Runs, Sequence[Reason]], Comparison]
"""It compares the runs, and adds the given reasons to its own."""


@dataclass(frozen=True)
class Judged:
    judge: Judge
    runs: Runs
    reasons: tuple[Reason, ...]
    """What only the rechecks know. Whoever compares these runs again must pass them on."""
    comparison: Comparison

    @classmethod
    def of(cls, judge: Judge, runs: Runs, reasons: tuple[Reason, ...] = ()) -> Self:
        return cls(judge, runs, reasons, judge(runs, reasons))

    def with_runs(self, runs: Runs, *reasons: Reason) -> Self:
        return self.of(self.judge, runs, (*self.reasons, *reasons))

    def with_reason(self, reason: Reason) -> Self:
        return self.with_runs(self.runs, reason)

    def with_recheck(self, run: Run, *, on_base: bool) -> Self:
        runs = self.runs
        if on_base:
            judged = self.with_runs(replace(runs, base_rechecks=[*runs.base_rechecks, run]))
        else:
            judged = self.with_runs(replace(runs, rechecks=[*runs.rechecks, run]))
        refuse_unusable(run, judged.comparison)
        return judged


class Rounds:
    """One side's rounds. Together they ask for at most as many cases as one run has, or 16."""

    def __init__(self, command: Command, site: Site, most: int, first: Comparison) -> None:
        self.asked: list[Suspect] = []
        self._command = command
        self._site = site
        self._most = most
        self._budget = max(_SMALLEST_BUDGET, first.cases.matched + len(first.cases.added))
        self._number = 0
        self._narrow = True

    def run(
        self, judged: Judged, wanted: Callable[[Judged], Sequence[Suspect]]
    ) -> Iterator[Judged]:
        """Yields what is known before the first round, and after each."""
        yield judged
        while self._number < self._most and (cases := wanted(judged)[: self._next_size()]):
            self._number += 1
            self.asked += cases
            name = f"{'base recheck' if self._site.is_base else 'recheck'} {self._number}"
            self._announce(name, cases)
            try:
                recheck = self._command.run(name, self._site, cases, narrow=self._narrow)
                judged = judged.with_recheck(recheck, on_base=self._site.is_base)
            except NoUsableResults:
                if not self._command.was_narrowed or self._number == self._most:
                    raise
                # A provider can have one name in the configuration and another in the results.
                self._command.output.say("That gave no results. The next one selects more widely.")
                self._narrow = False
                continue
            yield judged

    def _next_size(self) -> int:
        """A few of the likeliest suspects often settle a large break, so rounds start small."""
        spent = len(self.asked)
        return min(max(_FIRST_ROUND, 3 * spent), self._budget - spent)

    def _announce(self, name: str, cases: Sequence[Suspect]) -> None:
        count = plural(len(cases), "case")
        names = quote_some(dict.fromkeys(case.case_id for case in cases), 5)
        self._command.output.say(
            f"{name.capitalize()} of at most {self._most}, of {count}: {names}"
        )
