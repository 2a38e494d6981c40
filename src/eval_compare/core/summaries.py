"""Each model's means, and which of them may be called better or worse."""

from collections.abc import Sequence

from msgspec.structs import replace

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.reasons import Group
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
        down = (each for each in verdict.notices if each.code == "base-branch-down")
        return shift.beyond_noise and all(each.facts.model != grid.model for each in down)
    # A test over several models says nothing of one of them.
    its_groups: list[Group | None] = [Group("model", grid.model)]
    if sum(each.grid.metric == grid.metric for each in verdict.changes.pairs) == 1:
        its_groups.append(None)
    falls = (gate.facts for gate in verdict.noise.reasons if gate.code == "scores-fell")
    if any(fall.metric == grid.metric and fall.group in its_groups for fall in falls):
        return shift.gain < 0
    return shift.beyond_noise


def overall_pass_rate(
    suite: Suite, verdict: Verdict, models: Sequence[ModelSummary]
) -> Shift | None:
    rates = [summary.pass_rate for summary in models if summary.pass_rate]
    if len(rates) < 2:
        return next(iter(rates), None)
    return outcome_shift(
        suite, [pairs for pairs in verdict.changes.pairs if pairs.grid.is_pass_flag]
    )
