"""The words for the tests against noise. They explain in counts."""

from eval_compare.core.model import reasons
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.result import Noise
from eval_compare.errors import plural, quote, quote_some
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


def usual_breaks(scope: Scope) -> str:
    """How many cases break in a base run, such as "none" or "0 to 2". Empty with no history."""
    noise = scope.comparison.noise
    if noise is None or noise.broke_in_base_runs is None:
        return ""
    fewest, most = noise.broke_in_base_runs
    if most == 0:
        return "none"
    return span(fewest, most)


def _more_breaks_than_usual(scope: Scope) -> int:
    """How many cases broke. It is 0 where a base run had as many, or some have since recovered."""
    noise = scope.comparison.noise
    if noise is None or noise.broke_in_base_runs is None:
        return 0
    for case in scope.comparison.excused:
        if case.finding and case.finding.kind is Kind.CLEARED:
            return 0
    return noise.broke if noise.broke > noise.broke_in_base_runs[1] else 0


def _against_usual_breaks(broke: int, scope: Scope) -> str:
    counted = plural(broke, f"broken {scope.unit}")
    if scope.several_models:
        counted += " (one per case and model)"
    return f"{counted}, where a run of {scope.base} has {usual_breaks(scope)}"


def backing(reason: reasons.Reason, named: int, scope: Scope) -> str:
    """A test's words where they follow the sentence that names this many broken cases."""
    broke = _more_breaks_than_usual(scope)
    if broke < named or getattr(reason, "group", None):
        return describe(reason, scope).text
    if broke > named:
        return f"That makes {_against_usual_breaks(broke, scope)}."
    usual = usual_breaks(scope)
    if usual == "none":
        return "Normally no case breaks."
    return f"Normally {usual} {'breaks' if usual == '1' else 'break'} in a run."


@describe.register
def _base_fell_too(reason: reasons.BaseFellToo, scope: Scope) -> Message:
    return Message(
        f"The evals were run again on {scope.base}, and are worse there too. So the cause is "
        "outside this change, such as a change of the provider's model. "
        "This report compares with that run.",
        next_step=f"Find out what changed, and run the evals of {scope.base} again.",
        leads=True,
    )


@describe.register
def _serious_not_excused(reason: reasons.SeriousNotExcused, scope: Scope) -> Message:
    count = len(reason.case_ids)
    return Message(
        f"{plural(count, 'serious case')} ({quote_some(reason.case_ids, 3)}) broke. "
        "A failure on the base commit never excuses a serious case."
    )


@describe.register
def _failed_earlier(reason: reasons.FailedEarlier, scope: Scope) -> Message:
    return Message(
        f"The gate {quote(reason.name)} passes now, but failed in {reason.failed} of the "
        f"{reason.attempts} attempts on this commit.",
        next_step="Fix the cause, or re-run the job until it has passed as often as it failed.",
    )


@describe.register
def _not_run_again(
    reason: reasons.BlockNotRunAgain | reasons.DoubtNotRunAgain, scope: Scope
) -> Message:
    count = len(reason.case_ids)
    return Message(
        f"{plural(count, 'case')} ({quote_some(reason.case_ids, 3)}) failed in an earlier attempt "
        f"on this commit, and this one did not run {agreeing(count, 'it', 'them')}.",
        next_step=f"Run {agreeing(count, 'that case', 'those cases')} again.",
    )


@describe.register
def _cases_broke(reason: reasons.CasesBroke, scope: Scope) -> Message:
    return Message(_about_drops("more than noise explains", reason.group, scope))


@describe.register
def _many_drops(reason: reasons.ManyDrops, scope: Scope) -> Message:
    return Message(_about_drops("more than noise usually brings", reason.group, scope))


def _about_drops(claim: str, group: reasons.Group | None, scope: Scope) -> str:
    if group:
        return f"The drops {_in_group(group)} are {claim}."
    if broke := _more_breaks_than_usual(scope):
        return f"This run has {_against_usual_breaks(broke, scope)}. That is {claim}."
    return f"Taken together, the drops are {claim}."


def _in_group(group: reasons.Group | None) -> str:
    if group is None:
        return "across the suite"
    places = {"model": "with the model", "suite": "in the suite", "tag": "in the cases tagged"}
    return f"{places[group.kind]} {quote(group.name)}"


@describe.register
def _most_cases_broke(reason: reasons.MostCasesBroke, scope: Scope) -> Message:
    good = plural(reason.good, "case" if reason.model else scope.unit)
    return Message(
        f"Of the {good}{scope.of_model(reason.model)} that did well in the baseline, "
        f"{reason.broke:,} broke, which is too many to be noise."
    )


@describe.register
def _scores_fell(reason: reasons.ScoresFell, scope: Scope) -> Message:
    return Message(
        f"{scope.mean(reason.metric)} got worse {_in_group(reason.group)}, by more than "
        f"noise explains: {_against_its_usual_level(reason, scope)}.",
        next_step=step_for_a_fall(scope),
    )


@describe.register
def _scores_may_have_fallen(reason: reasons.ScoresMayHaveFallen, scope: Scope) -> Message:
    return Message(
        f"{scope.mean(reason.metric)} may have got worse {_in_group(reason.group)}: "
        f"{_against_its_usual_level(reason, scope)}.",
        next_step=step_for_a_fall(scope),
    )


def _against_its_usual_level(
    reason: reasons.ScoresFell | reasons.ScoresMayHaveFallen, scope: Scope
) -> str:
    """After a step on the base branch, the usual level is not the mean of its runs."""
    usual, now = distinct_means(reason.metric, reason.usual, reason.candidate)
    if reason.base_runs == 1:
        return f"it is {now}, against {usual} in the baseline"
    return f"it is {now}, against a usual {usual} on {scope.base}"


def step_for_a_fall(scope: Scope) -> str:
    """Empty where an edit of the tests, or the cases that are named, explain it."""
    if scope.edits_explain_all or (scope.comparison.findings and not scope.wide_falls):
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
    return Message(
        f"The noise gate is off for {names}, because max-regression replaces it.",
        leads=any(case.finding and case.finding.kind is Kind.BROKE for case in scope.findings),
    )


@describe.register
def _runs_set_aside(reason: reasons.RunsSetAside, scope: Scope) -> Message:
    count = len(reason.runs)
    return Message(
        f"{plural(count, 'earlier run')} ({quote_some(reason.runs, 3)}) "
        f"{agreeing(count, 'is', 'are')} far off the others, as after an outage, and "
        f"{agreeing(count, 'was', 'were')} not used to learn the usual results.",
        leads=bool(scope.findings),
    )
