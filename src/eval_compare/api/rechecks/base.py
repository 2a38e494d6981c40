"""Base rechecks: running cases on the base commit, and when their results may lift a block."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eval_compare.api.rechecks.checkout import BaseCommit, Checkout
from eval_compare.api.rechecks.command import Command, Site
from eval_compare.api.rechecks.rounds import Judged, Rounds
from eval_compare.core import listing
from eval_compare.core.matching.match import Rules, match
from eval_compare.core.model.arrays import where
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Reason, doubt, note
from eval_compare.core.model.result import Comparison, Suspect
from eval_compare.core.model.runs import Run
from eval_compare.core.verdict.suspects import FEW
from eval_compare.errors import EvalCompareError, quote
from eval_compare.settings import Settings

_WHOLE_RUN = "base commit"
_MILDEST_FIRST = ("not-compared", "pass", "review", "block")


class BaseRechecks:
    """The base rechecks of one comparison. With no command, only the stored ones count."""

    def __init__(
        self, command: Command | None, checkout: Checkout, commit: BaseCommit, settings: Settings
    ) -> None:
        self._command = command if settings.max_rechecks else None
        self._checkout = checkout
        self._commit = commit
        self._settings = settings

    def can_make_the_baseline(self, judged: Judged) -> bool:
        has_baseline = bool(judged.runs.baseline.tables)
        return bool(self._command) and self._commit.may_be_baseline and not has_baseline

    def as_the_baseline(self, judged: Judged) -> Judged:
        """Returns the comparison with a whole run of the base commit, if it can run the evals."""
        assert self._command
        suite = match(judged.runs, Rules(self._settings))
        cases = listing.suspects(suite, suite.candidate, where(suite.candidate.has))
        try:
            site = self._checkout.site(judged.runs.candidate)
            run = _run_whole(self._command, site, cases)
            made = note("baseline-made-now", commit=self._commit.sha, case_runs=run.size)
            judged = judged.with_runs(replace(judged.runs, baseline=run, history=()), made)
        except EvalCompareError as error:
            failure = note("baseline-not-made", problem=error.problem, fix=error.fix)
            return judged.with_reason(failure)

        # The base checkout may really have run the candidate's code, and would then hide a break.
        failing = [case for case in judged.comparison.cases.still_failing if not case.accepted]
        if names := tuple(dict.fromkeys(case.case_id for case in failing)):
            return judged.with_reason(doubt("fail-on-both-sides", names=names))
        return judged

    def of_suspects(self, before: Judged, stored: Sequence[Run]) -> Judged:
        """Returns the comparison with base rechecks, or without them if they cannot be trusted."""
        if not stored and not (self._command and before.comparison.base_suspects):
            return before
        objection: Reason | None = None
        if self._commit.is_workflow_edited():
            objection = note("workflow-edited")
            if before.comparison.verdict == "block":
                return before.with_reason(objection)

        after = before
        if stored:
            after = before.with_runs(replace(before.runs, base_rechecks=stored))
        if self._command and after.comparison.base_suspects:
            after, failure = self._run(self._command, after)
            if failure and not _excuses(after.comparison, before.comparison):
                return after.with_reason(failure)
            objection = failure or objection

        if objection is None or not _excuses(after.comparison, before.comparison):
            return after
        spent = after.comparison.rechecks.base_case_runs
        unused = note("base-rechecks-unused", case_runs=spent)
        return before.with_runs(before.runs, objection, unused)

    def _run(self, command: Command, judged: Judged) -> tuple[Judged, Reason | None]:
        """Returns how far the rounds got, and what went wrong."""
        latest = judged
        try:
            for step in self._steps(command, judged):
                latest = step
        except EvalCompareError as error:
            return latest, note("base-recheck-failed", problem=error.problem, fix=error.fix)
        controls = latest.comparison.controls
        if controls.failed > controls.passed:
            return latest, note("controls-failed", cases=controls.failed)
        return latest, None

    def _steps(self, command: Command, judged: Judged) -> Iterator[Judged]:
        site = self._checkout.site(judged.runs.baseline)
        rounds = Rounds(command, site, self._settings.max_rechecks, judged.comparison)
        latest = judged
        for latest in rounds.run(judged, _few_suspects):
            yield latest
        if _wants_a_whole_run(latest.comparison):
            whole = _run_whole(command, site, latest.comparison.base_suspects)
            yield from rounds.run(latest.with_recheck(whole, on_base=True), _few_suspects)


def _run_whole(command: Command, site: Site, cases: Sequence[Suspect]) -> Run:
    command.output.say("Running every case on the base commit.")
    run = command.run(_WHOLE_RUN, site, cases, whole=True)
    if table := run.aborted:
        problem = f"The run is incomplete: {quote(table.file)} {table.aborted}."
        raise EvalCompareError("recheck", problem, "See the command's output in the log.")
    return run


def _wants_a_whole_run(comparison: Comparison) -> bool:
    return len(comparison.base_suspects) > FEW


def _few_suspects(judged: Judged) -> list[Suspect]:
    """Returns the base suspects, and one control until the controls speak for the checkout."""
    suspects, controls = judged.comparison.base_suspects, judged.comparison.controls
    if not suspects or _wants_a_whole_run(judged.comparison):
        return []
    if controls.passed >= max(1, controls.failed):
        return suspects
    return [*suspects, *(case for case in controls.untried if case not in suspects)]


def _excuses(after: Comparison, before: Comparison) -> bool:
    """Returns whether the base rechecks made the verdict milder, or put the cause elsewhere."""
    is_milder = _MILDEST_FIRST.index(after.verdict) < _MILDEST_FIRST.index(before.verdict)
    kinds = {case.finding.kind for case in after.findings if case.finding}
    fell_too = any(reason.code == "base-fell-too" for reason in after.reasons)
    return is_milder or fell_too or Kind.OUTSIDE in kinds
