"""The comparison, from runs to what every report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs

from eval_compare.core import listing
from eval_compare.core.controls import find_controls
from eval_compare.core.details import CaseDetails
from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.reasons import Effect, Reason, note
from eval_compare.core.model.result import Comparison, Controls, Rechecks
from eval_compare.core.summaries import overall_pass_rate, summarise
from eval_compare.core.trade import find_trade
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.core.verdict.base_now import on_the_base_as_it_is_now
from eval_compare.core.verdict.judge import Verdict, judge
from eval_compare.core.verdict.usual import Usuals, learn_usual, set_aside
from eval_compare.core.verdict.waivers import reported_by, wide_sizes
from eval_compare.core.wide_falls import wide_falls

_MOST_TO_RUN_AGAIN = 50


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What only the caller knows."""

    attempt: Attempt = field(default_factory=Attempt)
    reasons: Sequence[Reason] = ()
    waiver: Waiver | None = None

    def with_reasons(self, more: Sequence[Reason]) -> "Circumstances":
        return replace(self, reasons=[*self.reasons, *more])


class _Judged(NamedTuple):
    suite: Suite
    usuals: Usuals
    verdict: Verdict
    controls: Controls


def compare(runs: Runs, rules: Rules, known: Circumstances) -> Comparison:
    judged = _judge(runs, rules, known)
    comparison = _described(runs, known.attempt, judged)
    if known.waiver is None or not (
        comparison.findings or any(r.effect for r in comparison.reasons)
    ):
        return comparison

    waiver = known.waiver
    if waiver.reported:
        sizes = wide_sizes(judged.suite, judged.verdict.changes, waiver.reported)
        waiver = waiver.up_to_its_sizes(sizes)
    # The record stays that of the results, so that deleting the accept comment undoes it.
    left = _judge(runs, replace(rules, waiver=waiver), known)
    rest = structs.replace(_described(runs, known.attempt, left), record=comparison.record)
    if rest.findings or any(reason.effect for reason in rest.reasons):
        return structs.replace(
            rest, reasons=[*rest.reasons, note("accepted-in-part", by=known.waiver.by)]
        )
    return structs.replace(
        comparison,
        verdict=rest.verdict,
        waiver=known.waiver,
        suspects=rest.suspects,
        base_suspects=rest.base_suspects,
    )


def _judge(runs: Runs, rules: Rules, known: Circumstances) -> _Judged:
    suite = match(runs, rules)
    usuals = learn_usual(suite)
    verdict = judge(suite, usuals, known.attempt, known.reasons, rules.waiver)
    controls = find_controls(suite, verdict.tries)
    if rebased := on_the_base_as_it_is_now(runs, rules, suite, verdict):
        suite = match(rebased.runs, rules)
        usuals = learn_usual(suite)
        notices = [*known.reasons, *rebased.notices]
        verdict = judge(suite, usuals, known.attempt, notices, rules.waiver)
    return _Judged(suite, usuals, verdict, controls)


def _described(runs: Runs, attempt: Attempt, judged: _Judged) -> Comparison:
    suite, usuals, verdict, controls = judged
    cases = listing.listed_cases(suite, verdict)
    with_findings = [cases[case] for case in verdict.findings]
    findings = [case for case in with_findings if case.effect]
    can_run = suite.candidate.has & ~suite.is_total
    runnable = [case for case in verdict.findings if can_run[case]]
    to_run_again = [case for case in runnable[:_MOST_TO_RUN_AGAIN] if cases[case].effect]
    models = summarise(suite, usuals, verdict)
    details = CaseDetails(suite)
    return Comparison(
        verdict=verdict.recommendation,
        reasons=sorted(verdict.notices, key=lambda reason: -reason.effect),
        findings=findings,
        excused=[case for case in with_findings if case.effect is Effect.NONE],
        waiver=None,
        suspects=listing.suspects(suite, suite.candidate, verdict.suspects),
        base_suspects=listing.suspects(suite, suite.baseline, verdict.base_suspects),
        controls=controls,
        rechecks=Rechecks(
            runs=len(runs.rechecks),
            attempts=attempt.earlier.attempts,
            case_runs=attempt.earlier.case_runs + sum(run.size for run in runs.rechecks),
            base_runs=len(runs.base_rechecks),
            base_case_runs=sum(run.size for run in runs.base_rechecks),
        ),
        noise=verdict.noise.summary,
        shared_edits=listing.shared_edits(suite, verdict, cases),
        subset=listing.subset(suite),
        trade=find_trade(suite, verdict, cases, models),
        wide_falls=wide_falls(verdict.notices, findings, models),
        to_run_again=listing.suspects(suite, suite.candidate, to_run_again),
        pass_rate=overall_pass_rate(suite, verdict, models),
        models=models,
        flag_deltas=listing.flag_deltas(suite, verdict.changes),
        tags=listing.tags(suite, verdict.changes),
        cases=listing.by_status(verdict.changes, cases),
        baseline=listing.source_of(suite, BASELINE),
        candidate=listing.source_of(suite, CANDIDATE, with_means=not verdict.changes.pairs),
        history_runs=suite.usable_base_runs - 1,
        usual_places=_usual_places(suite, usuals),
        input_files=runs.files,
        unknown_fields=suite.candidate.run.unknown_fields,
        removed_files=listing.removed_files(suite),
        record=verdict.record,
        reported=reported_by(
            suite, verdict.changes, verdict.noise, verdict.findings, verdict.notices
        ),
        details=details.details,
        base_values=details.base_values,
    )


def _usual_places(suite: Suite, usuals: Usuals) -> tuple[int, ...]:
    unused = set_aside(usuals)
    history = enumerate(suite.history, 1)
    return (0, *(place for place, rows in history if rows.has.any() and place not in unused))
