"""The words for the tests against noise. They explain in counts."""

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Facts, Reason
from eval_compare.core.model.result import Noise
from eval_compare.errors import plural
from eval_compare.reports.messages.message import Message
from eval_compare.reports.messages.numbers import agreeing, distinct_means, span
from eval_compare.reports.messages.scope import Scope, in_group
from eval_compare.reports.terminal import first_few

_MOST_METRICS = 8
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


def backing(reason: Reason, own_words: str, named: int, scope: Scope) -> str:
    """Returns a test's words, to follow the sentence that names this many broken cases."""
    noise = scope.comparison.noise
    if reason.code == "most-cases-broke" or reason.facts.group:
        return own_words
    if noise and _has_the_most_breaks(noise) and noise.broke == named:
        _, most = noise.broke_in_base_runs or (0, 0)
        if not most:
            return "Normally no case breaks."
        return f"Normally a run has at most {plural(most, 'such break')}."
    if reason.code == "many-drops" and not scope.comparison.history_runs:
        return ""
    return own_words


def drops(claim: str, facts: Facts, scope: Scope) -> Message:
    noise = scope.comparison.noise
    if facts.group:
        return Message(f"The drops {in_group(facts.group)} {claim}.")
    if noise and _has_the_most_breaks(noise):
        return Message(
            f"The drops {claim}: {plural(noise.broke, scope.unit)} did badly only in this run, "
            f"where {usual_breaks(noise, scope)}."
        )
    return Message(f"Taken together, the drops {claim}.")


def most_cases_broke(facts: Facts, scope: Scope) -> Message:
    good = plural(facts.good, "case" if facts.model else scope.unit)
    return Message(
        f"Of the {good}{scope.of_model(facts.model)} that did well in the baseline, "
        f"{facts.broke:,} broke, which is too many to be noise."
    )


def scores_fell(facts: Facts, scope: Scope) -> Message:
    return Message(
        f"{scope.mean(facts.metric)} got worse {in_group(facts.group)}, by more than "
        f"noise explains: {_against_its_usual_level(facts, scope)}.",
        next_step=step_for_a_fall(scope),
    )


def scores_may_have_fallen(facts: Facts, scope: Scope) -> Message:
    return Message(
        f"{scope.mean(facts.metric)} may have got worse {in_group(facts.group)}: "
        f"{_against_its_usual_level(facts, scope)}.",
        next_step=step_for_a_fall(scope),
    )


def _against_its_usual_level(facts: Facts, scope: Scope) -> str:
    """After a step on the base branch, the usual level is not the mean of its runs."""
    usual, now = distinct_means(facts.metric, facts.usual, facts.candidate)
    if not scope.comparison.history_runs:
        return f"it is {now}, against {usual} in the baseline"
    return f"it is {now}, against a usual {usual} on {scope.base}"


def step_for_a_fall(scope: Scope) -> str:
    """Returns the step, or nothing where an edit of the tests or the named cases explain it."""
    if scope.edits_explain_all or (scope.comparison.findings and not scope.comparison.wide_falls):
        return ""
    return _LOOK_FOR_A_WIDE_CHANGE


def base_branch_down(facts: Facts, scope: Scope) -> Message:
    usual, lately = distinct_means(facts.metric, facts.usual, facts.baseline)
    newest = agreeing(facts.runs, "run", f"{facts.runs:,} runs")
    return Message(
        f"{scope.mean(facts.metric, facts.model)} is far worse than usual on {scope.base} "
        f"itself: {lately} in its newest {newest}, against {usual} before. "
        "A break in the cases that fail there would not show.",
        next_step=f"Repair {scope.base} or run its evals again, then repeat this comparison.",
    )


def noise_gate_off(facts: Facts, scope: Scope) -> Message:
    if not facts.alpha:
        return Message("The noise gate is off, because alpha is 0.")
    names = ", ".join(first_few([scope.metric(name) for name in facts.names], _MOST_METRICS))
    return Message(
        f"The noise gate is off for {names}, because max-regression replaces it.",
        leads=any(case.finding and case.finding.kind is Kind.BROKE for case in scope.findings),
    )
