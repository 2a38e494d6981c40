"""The comparison, from runs to verdict."""

from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from eval_compare.core import gates, means
from eval_compare.core.accept import Acceptances
from eval_compare.core.align import Aligned, align, shared_metrics
from eval_compare.core.keyed import Keyed, Lineup, line_up
from eval_compare.core.noise import noise_gate, pasts_of
from eval_compare.core.pairs import classify
from eval_compare.core.result import Cases, Comparison, GateFailure
from eval_compare.core.runs import Run, as_text
from eval_compare.core.severity import Rater
from eval_compare.core.verdict import decide
from eval_compare.core.warnings import warnings_about
from eval_compare.errors import EvalCompareError, plural, quote, quote_some
from eval_compare.settings import Policy

NO_BASELINE = Run("", ())


def compare(
    baseline: Run,
    candidate: Run,
    policy: Policy,
    history: Sequence[Run] = (),
    *,
    today: date,
    base_policy: Policy | None = None,
) -> Comparison:
    """`base_policy` is the base commit's, against which the candidate's settings are held."""
    return judge(line_up([candidate, baseline, *history], policy), policy, today, base_policy)


def judge(
    lineup: Lineup, policy: Policy, today: date, base_policy: Policy | None = None
) -> Comparison:
    candidate, baseline = lineup.runs[:2]
    gates.check_gated_metrics(lineup, policy)
    rater = Rater(lineup.naming, policy.severity, (base_policy or policy).severity)
    accepts = Acceptances(
        lineup.naming, policy.accept, base_policy.accept if base_policy else (), today
    )
    models = [align(lineup, model) for model in candidate.cases if model in baseline.cases]
    models = [aligned for aligned in models if aligned.keys]
    pasts = [pasts_of(lineup, aligned) for aligned in models]
    cases = classify(lineup, list(zip(models, pasts, strict=True)), rater, accepts)
    _require_a_comparison(lineup, cases)
    summaries = [means.summarise(lineup, aligned) for aligned in models]

    gated, accepted = [], set[tuple[int, str]]()
    for aligned in models:
        own = _accepted_losses(aligned, accepts)
        gated.append(_without(aligned, own))
        accepted |= {(aligned.candidate_rows[index], metric) for index, metric in own}
    metrics = shared_metrics(lineup)
    if "alpha" not in policy.model_fields_set:
        metrics = [
            name
            for name in metrics
            if gates.limit_on(name, "max_regression", metrics, policy) is None
        ]
    noise = noise_gate(lineup, list(zip(gated, pasts, strict=True)), metrics, policy.alpha)
    failures = [
        *gates.incomplete_runs(lineup),
        *(failure for aligned in gated for failure in gates.mean_drops(aligned, lineup, policy)),
        *(failure for aligned in gated for failure in gates.case_drops(aligned, lineup, policy)),
        *(
            failure
            for model in candidate.cases
            for failure in gates.under_floor(lineup, model, accepted, policy)
        ),
        *gates.too_many_lost(cases, policy),
        *([GateFailure("alpha", noise.summary)] if noise and noise.exceeded else []),
        *gates.usage_rises(summaries, policy),
    ]
    return Comparison(
        verdict=decide(lineup, cases, failures, policy),
        cases=cases,
        pass_rate=means.overall_pass_rate(models, summaries),
        models=summaries,
        flag_deltas=means.flag_deltas(lineup, models),
        tags=means.by_tag(lineup, models, cases),
        gate_failures=failures,
        noise=noise,
        warnings=[*warnings_about(lineup, policy), *accepts.warnings()],
        lineup=lineup,
    )


def _accepted_losses(aligned: Aligned, accepts: Acceptances) -> set[tuple[int, str]]:
    return {
        (index, change.metric)
        for index, changes in (aligned.changes.items() if accepts.in_force else ())
        for change in changes
        if change.gain < 0 and accepts.find(aligned.keys[index], aligned.model, change.metric)
    }


def _without(aligned: Aligned, values: set[tuple[int, str]]) -> Aligned:
    """The pairs as the gates see them."""
    if not values:
        return aligned
    was = {metric: list(column) for metric, column in aligned.baseline.items()}
    now = {metric: list(column) for metric, column in aligned.candidate.items()}
    changes = dict(aligned.changes)
    for index, metric in values:
        was[metric][index] = now[metric][index] = None
        changes[index] = [change for change in changes[index] if change.metric != metric]
    return replace(aligned, baseline=was, candidate=now, changes=changes)


def _require_a_comparison(lineup: Lineup, cases: Cases) -> None:
    if cases.matched > len(cases.unscored):
        return
    candidate, baseline = lineup.runs[:2]
    _require_scores(lineup, "candidate", candidate)
    if not baseline.run.tables:
        return
    if not baseline.cases:
        problem = f"The baseline does not have the model {quote_some(candidate.cases)}."
        raise EvalCompareError(
            "nothing-compared", problem, "If it was renamed, add --pair-model OLD=NEW."
        )
    _require_scores(lineup, "baseline", baseline)
    if not cases.matched and all(pair.accepted for pair in cases.removed):
        return
    if cases.matched:
        problem = "No case is scored on both sides."
        fix = (
            f"The baseline has {quote_some(baseline.outcomes)} and the candidate {quote_some(candidate.outcomes)}. "
            "Check that both runs record the same metrics, and that none of them errored throughout."
        )
    elif candidate.cases.keys().isdisjoint(baseline.cases):
        problem = (
            f"No model is in both runs: the baseline has {quote_some(baseline.cases)} and "
            f"the candidate {quote_some(candidate.cases)}."
        )
        fix = "Pair them with --pair-model OLD=NEW."
    else:
        old, new = (
            quote_some((pair.case_id for pair in pairs), 3)
            for pairs in (cases.removed, cases.added)
        )
        problem = f"No case is in both runs: the baseline has {old}, and the candidate {new}."
        fix = 'Check that both ran the same suite. If every id was renamed, add an [[accept]] entry with case = "*".'
    raise EvalCompareError("nothing-compared", problem, fix)


def _require_scores(lineup: Lineup, side: str, run: Keyed) -> None:
    rows = [row for own in run.cases.values() for row in own.values()]
    if any(map(run.values, rows)):
        return
    errors = (as_text(run.evidence(row).error) for row in rows) if lineup.naming.show_text else ()
    error = min(filter(None, errors), default="").partition("\n")[0]
    cause = f" One error is {quote(error)}." if 0 < len(error) < 500 else ""
    raise EvalCompareError(
        "nothing-compared",
        f"Nothing in the {side} ({quote(run.run.name)}) is scored: its {plural(len(rows), 'case')} errored, "
        f"{'was' if len(rows) == 1 else 'were'} skipped or had no scorer.{cause}",
        "Check the eval step's log and its model keys, then run it again.",
    )
