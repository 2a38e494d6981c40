"""The comparison, from runs to what every report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eval_compare.core import listing
from eval_compare.core.details import CaseDetails
from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.attempts import Waiver, hashed
from eval_compare.core.model.grid import BASELINE, CANDIDATE
from eval_compare.core.model.reasons import Effect, Reason
from eval_compare.core.model.result import Comparison, Rechecks
from eval_compare.core.summaries import overall_pass_rate, rises, summarise
from eval_compare.core.verdict.attempts import Attempt, gate_name
from eval_compare.core.verdict.base_now import on_the_base_as_it_is_now
from eval_compare.core.verdict.judge import Verdict, judge
from eval_compare.core.verdict.usual import Usuals, learn_usual, set_aside


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What only the caller knows."""

    attempt: Attempt = field(default_factory=Attempt)
    reasons: Sequence[Reason] = ()
    waiver: Waiver | None = None


def compare(runs: Runs, rules: Rules, known: Circumstances) -> Comparison:
    attempt, waiver = known.attempt, known.waiver
    suite = match(runs, rules)
    usuals = learn_usual(suite)
    verdict = judge(suite, usuals, attempt, known.reasons)
    if rebased := on_the_base_as_it_is_now(runs, rules, suite, verdict):
        suite = match(rebased.runs, rules)
        usuals = learn_usual(suite)
        verdict = judge(suite, usuals, attempt, [*known.reasons, *rebased.notices])

    cases = listing.listed_cases(suite, verdict)
    with_findings = [cases[case] for case in verdict.findings]
    models = summarise(suite, usuals, verdict)
    blockers = _blockers(suite, verdict)
    if waiver and not (
        verdict.recommendation == "block"
        and (waiver.reported is None or blockers <= waiver.reported)
    ):
        waiver = None
    details = CaseDetails(suite)
    return Comparison(
        verdict="pass" if waiver else verdict.recommendation,
        reasons=sorted([*verdict.notices, *rises(models)], key=lambda reason: -reason.effect),
        findings=[case for case in with_findings if case.effect is not Effect.NONE],
        excused=[case for case in with_findings if case.effect is Effect.NONE],
        waiver=waiver,
        suspects=[] if waiver else listing.suspects(suite, suite.candidate, verdict.suspects),
        base_suspects=listing.suspects(suite, suite.baseline, verdict.base_suspects),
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
        blockers=blockers,
        details=details.details,
        base_values=details.base_values,
    )


def _usual_places(suite: Suite, usuals: Usuals) -> tuple[int, ...]:
    unused = set_aside(usuals)
    history = enumerate(suite.history, 1)
    return (0, *(place for place, rows in history if rows.has.any() and place not in unused))


def _blockers(suite: Suite, verdict: Verdict) -> frozenset[str]:
    names = [gate_name(notice) for notice in verdict.notices if notice.gate]
    for case, finding in verdict.findings.items():
        if finding.effect is Effect.BLOCK and suite.ratings.is_serious[case]:
            names.append(hashed(suite.cases.models[case], suite.cases.keys[case]))
    return frozenset(names)
