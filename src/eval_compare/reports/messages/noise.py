"""The words for the tests against noise. They explain in counts."""

from eval_compare.core.model import reasons
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.result import Noise
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.message import Message, describe
from eval_compare.reports.messages.numbers import agreeing, distinct_means, span
from eval_compare.reports.messages.scope import Scope, in_group

_LOOK_FOR_A_WIDE_CHANGE = (
    "Look for a change that reaches every case, such as a prompt, a model or the judge."
)


def noise_summary(scope: Scope) -> str:
    """Returns what the noise gate found. It is empty where that gate is off."""
    noise = scope.comparison.noise
    if noise is None:
        return ""
    basis = "no history" if noise.base_runs == 1 else scope.base_runs
    if noise.exceeded:
        return f"The drops are more than noise explains, given {basis}."
    if noise.too_small:
        return (
            f"With {plural(noise.cases, 'case')} and {basis}, the suite is too "
            f"small to tell a break from noise: at least {noise.breaks_needed} would have to break."
        )
    if not scope.comparison.cases.regressed:
        return "No case did worse than in the baseline."
    return f"The drops are not enough to fail the noise gate, given {basis}."


def usual_breaks(noise: Noise, scope: Scope) -> str:
    fewest, most = noise.broke_in_base_runs or (0, 0)
    return f"a run of {scope.base} has {span(fewest, most) if most else 'none'}"


def _has_the_most_breaks(noise: Noise) -> bool:
    return noise.broke_in_base_runs is not None and noise.broke > noise.broke_in_base_runs[1]


def backing(reason: reasons.Reason, named: int, scope: Scope) -> str:
    """Returns a test's words, to follow the sentence that names this many broken cases."""
    noise = scope.comparison.noise
    if not isinstance(reason, reasons.CasesBroke | reasons.ManyDrops) or reason.group:
        return describe(reason, scope).text
    if noise and _has_the_most_breaks(noise) and noise.broke == named:
        _, most = noise.broke_in_base_runs or (0, 0)
        if not most:
            return "Normally no case breaks."
        return f"Normally at most {most:,} {agreeing(most, 'breaks', 'break')} in a run."
    if isinstance(reason, reasons.ManyDrops) and not scope.comparison.history_runs:
        return ""
    return describe(reason, scope).text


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
def _drops(reason: reasons.CasesBroke | reasons.ManyDrops, scope: Scope) -> Message:
    claim = "are more than noise explains" if reason.gate else "may be more than noise"
    noise = scope.comparison.noise
    if reason.group:
        return Message(f"The drops {in_group(reason.group)} {claim}.")
    if noise and _has_the_most_breaks(noise):
        return Message(
            f"The drops {claim}: {plural(noise.broke, scope.unit)} did badly only in this run, "
            f"where {usual_breaks(noise, scope)}."
        )
    return Message(f"Taken together, the drops {claim}.")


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
        f"{scope.mean(reason.metric)} got worse {in_group(reason.group)}, by more than "
        f"noise explains: {_against_its_usual_level(reason, scope)}.",
        next_step=step_for_a_fall(scope),
    )


@describe.register
def _scores_may_have_fallen(reason: reasons.ScoresMayHaveFallen, scope: Scope) -> Message:
    return Message(
        f"{scope.mean(reason.metric)} may have got worse {in_group(reason.group)}: "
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
    if scope.edits_explain_all or (scope.comparison.findings and not scope.comparison.wide_falls):
        return ""
    return _LOOK_FOR_A_WIDE_CHANGE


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
        f"{plural(count, 'history run')} ({quote_some(reason.runs, 3)}) "
        f"{agreeing(count, 'is', 'are')} far off the others, as after an outage, and "
        f"{agreeing(count, 'was', 'were')} not used to learn the usual results.",
        leads=bool(scope.findings),
    )
