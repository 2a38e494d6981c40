"""The words for the tests against noise. They explain in counts."""

from eval_compare.core import reasons
from eval_compare.core.result import Noise
from eval_compare.errors import plural, quote_some
from eval_compare.reports.messages.message import Message, describe
from eval_compare.reports.messages.numbers import agreeing, distinct_means, span
from eval_compare.reports.messages.scope import Scope

_LOOK_FOR_A_WIDE_CHANGE = (
    "Look for a change that reaches every case, such as a prompt, a model or the judge."
)


def noise_summary(noise: Noise, scope: Scope) -> str:
    if noise.exceeded:
        return f"The drops are more than noise explains, given {_basis(noise, scope)}."
    if noise.too_small:
        return (
            f"With {plural(noise.cases, 'case')} and {_basis(noise, scope)}, the suite is too "
            f"small to tell a break from noise: at least {noise.breaks_needed} would have to break."
        )
    return f"The drops do not go beyond what noise can explain, given {_basis(noise, scope)}."


def _basis(noise: Noise, scope: Scope) -> str:
    if noise.base_runs == 1:
        return "no earlier runs"
    return scope.usual_runs


def breaks_in_base_runs(scope: Scope) -> str:
    """How many cases break in a run when nothing has changed. Empty with no history."""
    noise = scope.comparison.noise
    if noise is None or noise.broke_in_base_runs is None:
        return ""
    fewest, most = noise.broke_in_base_runs
    runs = scope.usual_runs
    if most == 0:
        return f"{runs} had none"
    return f"{runs} had {span(fewest, most)} each"


def _more_breaks_than_usual(scope: Scope) -> int:
    """How many cases broke, or 0 where some base run had as many."""
    noise = scope.comparison.noise
    if noise is None or noise.broke_in_base_runs is None:
        return 0
    return noise.broke if noise.broke > noise.broke_in_base_runs[1] else 0


def _with_break_counts(claim: str, scope: Scope) -> str:
    broke = _more_breaks_than_usual(scope)
    if not broke:
        return f"Taken together, the drops are {claim}."
    usual = breaks_in_base_runs(scope)
    counted = plural(broke, scope.unit)
    if scope.several_models:
        counted += " (one per case and model)"
    return f"In all, {counted} broke, which is {claim}: {usual}."


def backing(reason: reasons.Reason, named: int, scope: Scope) -> str:
    """A test's words where they follow the sentence that names this many broken cases."""
    noise = scope.comparison.noise
    if noise is None or noise.broke_in_base_runs is None or _more_breaks_than_usual(scope) != named:
        return describe(reason, scope).text
    fewest, most = noise.broke_in_base_runs
    if most == 0:
        return "None of those runs had such a break."
    breaks = "break" if fewest == most == 1 else "breaks"
    return f"Those runs had {span(fewest, most)} such {breaks} each."


@describe.register
def _earlier_attempt_differs(reason: reasons.EarlierAttemptDiffers, scope: Scope) -> Message:
    return Message(
        "An earlier attempt on this commit had failures, and it ran other cases, models or "
        "graders than this one. So this attempt does not clear them."
    )


@describe.register
def _cases_broke(reason: reasons.CasesBroke, scope: Scope) -> Message:
    return Message(_with_break_counts("more than noise explains", scope))


@describe.register
def _many_drops(reason: reasons.ManyDrops, scope: Scope) -> Message:
    return Message(_with_break_counts("more than noise usually brings", scope))


@describe.register
def _most_cases_broke(reason: reasons.MostCasesBroke, scope: Scope) -> Message:
    return Message(
        f"Of the {plural(reason.passed, scope.unit)} that passed in the baseline, "
        f"{reason.broke:,} now fail, which is too many to be noise."
    )


@describe.register
def _scores_fell(reason: reasons.ScoresFell, scope: Scope) -> Message:
    usual, now = distinct_means(reason.metric, reason.usual, reason.candidate)
    return Message(
        f"{scope.mean(reason.metric, reason.model)} got worse across the suite, by more than "
        f"noise explains: it is {now}, against {usual} in {scope.runs_of_base(reason.base_runs)}.",
        next_step=_unless_cases_are_named(scope),
    )


@describe.register
def _scores_may_have_fallen(reason: reasons.ScoresMayHaveFallen, scope: Scope) -> Message:
    usual, now = distinct_means(reason.metric, reason.usual, reason.candidate)
    return Message(
        f"{scope.mean(reason.metric, reason.model)} may have got worse across the suite: it is "
        f"{now}, against {usual} in {scope.runs_of_base(reason.base_runs)}.",
        next_step=_unless_cases_are_named(scope),
    )


def _unless_cases_are_named(scope: Scope) -> str:
    if scope.comparison.findings:
        return ""
    return _LOOK_FOR_A_WIDE_CHANGE


@describe.register
def _scores_rose(reason: reasons.ScoresRose, scope: Scope) -> Message:
    usual, now = distinct_means(reason.metric, reason.usual, reason.candidate)
    return Message(
        f"{scope.mean(reason.metric, reason.model)} got better by more than noise explains: "
        f"it is {now}, against {usual} {scope.base_or_baseline}."
    )


@describe.register
def _blocked_earlier(reason: reasons.BlockedEarlier, scope: Scope) -> Message:
    return Message(
        f"{reason.runs:,} of the {reason.of:,} whole runs of this change "
        f"{agreeing(reason.runs, 'was', 'were')} worse than noise explains."
    )


@describe.register
def _base_branch_down(reason: reasons.BaseBranchDown, scope: Scope) -> Message:
    usual, lately = distinct_means(reason.metric, reason.usual, reason.baseline)
    newest = agreeing(reason.runs, "run", f"{reason.runs:,} runs")
    return Message(
        f"{scope.mean(reason.metric, reason.model)} is far worse than usual on {scope.base} "
        f"itself: {lately} in its newest {newest}, against {usual} before. "
        "A break in the cases that fail there would not show.",
        next_step=f"Repair {scope.base} or run its evals again, then repeat this comparison.",
    )


@describe.register
def _noise_gate_off(reason: reasons.NoiseGateOff, scope: Scope) -> Message:
    if reason.because == "alpha":
        return Message("The noise gate is off, because alpha is 0.")
    names = ", ".join(map(scope.metric, reason.metrics[:8]))
    if len(reason.metrics) > 8:
        names += f" and {len(reason.metrics) - 8:,} more"
    return Message(f"The noise gate is off for {names}, because max-regression replaces it.")


@describe.register
def _runs_set_aside(reason: reasons.RunsSetAside, scope: Scope) -> Message:
    count = len(reason.runs)
    return Message(
        f"{plural(count, 'earlier run')} ({quote_some(reason.runs, 3)}) "
        f"{agreeing(count, 'is', 'are')} far off the others, as after an outage, and "
        f"{agreeing(count, 'was', 'were')} not used to learn the usual results.",
        leads=bool(scope.findings),
    )
