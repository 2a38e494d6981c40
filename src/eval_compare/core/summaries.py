"""Each model's means, and which of them may be called better or worse."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model import reasons
from eval_compare.core.model.reasons import Effect, Group, Reason
from eval_compare.core.model.result import ModelSummary, Shift
from eval_compare.core.model.runs import PASSED, USAGE
from eval_compare.core.verdict.changes import Pairs, pairs_of
from eval_compare.core.verdict.judge import Verdict
from eval_compare.core.verdict.means import outcome_shift, usage_shift
from eval_compare.core.verdict.usual import Usuals


def summarise(suite: Suite, usuals: Usuals, verdict: Verdict) -> list[ModelSummary]:
    changes = verdict.changes
    models = [m for m in suite.cases.numbers if changes.is_matched[suite.cases.of_model(m)].any()]
    outcomes: dict[str, dict[str, Shift]] = {model: {} for model in models}
    usage: dict[str, dict[str, Shift]] = {model: {} for model in models}
    for pairs in changes.pairs:
        grid = pairs.grid
        shift = outcome_shift(suite, [pairs], usuals[grid].run_noise if grid in usuals else 0.0)
        beyond_noise = _is_beyond_noise(suite, verdict, pairs, shift)
        outcomes[grid.model][grid.metric] = replace(shift, beyond_noise=beyond_noise)
    in_order = sorted(suite.usage, key=lambda grid: USAGE.index(grid.metric))
    for pairs in pairs_of(in_order, changes.is_compared):
        usage[pairs.grid.model][pairs.grid.metric] = usage_shift(pairs)
    return [
        ModelSummary(model, shifts.pop(PASSED, None), shifts, usage[model])
        for model, shifts in outcomes.items()
    ]


def _is_beyond_noise(suite: Suite, verdict: Verdict, pairs: Pairs, shift: Shift) -> bool:
    grid = pairs.grid
    # A total is a mean already, and has no cases to show its noise.
    if suite.is_total[pairs.cases[0]]:
        return bool(shift.delta)
    if shift.gain > 0:
        # Better than an outage is not better than usual.
        down = (each for each in verdict.notices if isinstance(each, reasons.BaseBranchDown))
        return shift.beyond_noise and all(each.model != grid.model for each in down)
    tests_of_it = [(grid.metric, None), (grid.metric, Group("model", grid.model))]
    for gate in verdict.noise.reasons:
        if isinstance(gate, reasons.ScoresFell) and (gate.metric, gate.group) in tests_of_it:
            return shift.gain < 0
    has_blocking_breaks = (verdict.noise.effects[pairs.cases] == Effect.BLOCK).any()
    return shift.beyond_noise or (
        grid.is_pass_flag and shift.gain < 0 and bool(has_blocking_breaks)
    )


def overall_pass_rate(
    suite: Suite, verdict: Verdict, models: Sequence[ModelSummary]
) -> Shift | None:
    rates = [summary.pass_rate for summary in models if summary.pass_rate]
    if len(rates) < 2:
        return next(iter(rates), None)
    return outcome_shift(
        suite, [pairs for pairs in verdict.changes.pairs if pairs.grid.is_pass_flag]
    )


def rises(models: Sequence[ModelSummary]) -> Iterator[Reason]:
    for summary in models:
        for metric, shift in summary.outcomes.items():
            if shift.beyond_noise and shift.gain > 0:
                yield reasons.ScoresRose(
                    model=summary.model,
                    metric=metric,
                    usual=shift.baseline,
                    candidate=shift.candidate,
                )
