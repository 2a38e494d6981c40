"""The words for each notice: a template that its facts fill in, or a function of those facts."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from eval_compare.core.model.reasons import Code, Codes, Facts, Reason
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages import circumstances, limits, noise
from eval_compare.reports.messages.message import Message
from eval_compare.reports.messages.numbers import agreeing_words, counted
from eval_compare.reports.messages.scope import Scope

_WORDS: dict[Code, Message | Callable[[Facts, Scope], Message]] = {
    # The tests against noise.
    "cases-broke": partial(noise.drops, "are more than noise explains"),
    "many-drops": partial(noise.drops, "may be more than noise"),
    "most-cases-broke": noise.most_cases_broke,
    "scores-fell": noise.scores_fell,
    "scores-may-have-fallen": noise.scores_may_have_fallen,
    "blocked-earlier": Message(
        "{runs} of the {of} whole runs of this change were worse than noise explains."
    ),
    "noise-gate-off": noise.noise_gate_off,
    # Limits.
    "mean-fell": limits.mean_fell,
    "cases-fell": limits.cases_fell,
    "totals-fell": limits.totals_fell,
    "under-floor": limits.under_floor,
    "nothing-for-floor": Message(
        "The model {model} has no scored case to hold against --fail-under.",
        next_step="Check the eval step's log for that model's errors.",
    ),
    "usage-rose": limits.usage_rose,
    "too-many-lost": limits.too_many_lost,
    "incomplete-run": limits.incomplete_run,
    # What could not be judged.
    "base-branch-down": noise.base_branch_down,
    "baseline-errored": Message(
        "The baseline has errors on {cases:case}, where a regression would not show.",
        next_step="Run the evals of {base} again.",
    ),
    "metrics-dropped": Message(
        "{names:metric} of the baseline could not be compared.",
        next_step="Check that dropping {them} is intended.",
    ),
    "totals-shrank": Message(
        "The totals count {candidate:case}, and the baseline's counted {baseline}.",
        next_step="Check that the whole suite ran.",
    ),
    "one-result-for-all": Message(
        "Every case in {file} has the same result and the same reason. "
        "The baseline's results varied.",
        next_step="Check that the judge ran.",
    ),
    "unknown-field-moved": limits.unknown_field_moved,
    "test-changed": circumstances.test_changed,
    # The runs.
    "set-up-changed": circumstances.set_up_changed,
    "model-renamed": Message("The model changed from {old} to {new}."),
    "suites-differ": Message(
        "The suites differ: the baseline ran {baseline} and the candidate {candidate}.", leads=True
    ),
    "metrics-on-one-side": Message("Only the {side:ours} has {names}, so that is not compared."),
    "direction-disputed": Message(
        "The runs disagree on whether higher is better for {names}, so that is not compared."
    ),
    "rows-missing": Message(
        "The {side:ours} lacks {rows:result} that its tool planned.", leads=True
    ),
    "trials-errored": Message(
        "The {side:ours} has {trials:errored trial}. Cases are scored on their other trials."
    ),
    "cached-results": Message(
        "{rows:result} of {side:phrase} came from the eval tool's cache. "
        "A cached result shows nothing about noise."
    ),
    "runs-set-aside": Message(
        "{names:history run} {are} far off the others, as after an outage, and {were} not used "
        "to learn the usual results."
    ),
    "history-run-unusable": Message("The history run {run} was not used: {problem:ours}"),
    "recheck-results-unused": Message(
        "{rows:result} of the recheck {run} did not count, because {because:phrase}.", leads=True
    ),
    "reader-note": Message("{text:ours}"),
    # Earlier attempts on the same commit.
    "failed-earlier": Message(
        "The gate {name} passes now, but failed in {failed} of the {attempts} attempts on this "
        "commit.",
        next_step="Fix the cause, or re-run the job until it has passed as often as it failed.",
    ),
    "not-run-again": Message(
        "{names:case} failed in an earlier attempt on this commit, "
        "and this one did not run {them}.",
        next_step="Run {them} again.",
    ),
    # Running the evals on the base commit.
    "base-fell-too": circumstances.base_fell_too,
    "serious-not-excused": Message(
        "{names:serious case} broke. A failure on the base commit never excuses a serious case."
    ),
    "baseline-made-now": circumstances.baseline_made_now,
    "baseline-not-made": Message(
        "The base commit could not run the evals to make a baseline. {problem:ours} {fix:ours}",
        leads=True,
    ),
    "fail-on-both-sides": Message(
        "{names:case} failed both here and on the base commit. "
        "No stored run shows whether {they} failed before.",
        next_step="Check that this change is not the cause. It can reach the base commit's run "
        "through a variable, an editable install or a running server.",
    ),
    "base-recheck-failed": Message(
        "The base commit could not be rechecked, so it excuses nothing. {problem:ours}",
        next_step="{fix:ours}",
        leads=True,
    ),
    "controls-failed": Message(
        "The base checkout excuses nothing, because it failed {cases:case} that passed both here "
        "and in the baseline.",
        next_step="Give the base checkout what it lacks, such as an ignored file, with base-setup.",
        leads=True,
    ),
    "workflow-edited": Message(
        "This change edits the running workflow, which would affect a run of the base commit too. "
        "So base rechecks excuse nothing.",
        leads=True,
    ),
    "base-rechecks-unused": Message(
        "The base rechecks took {case_runs:extra case run}, and their results were not used.",
        leads=True,
    ),
    # The base branch, and the search for its runs.
    "branch-is-down": Message("{text:ours}", next_step="{step:ours}", leads=True),
    "baseline-required": circumstances.baseline_required,
    "no-baseline": circumstances.no_baseline,
    "run-passed-over": circumstances.run_passed_over,
    "baseline-from-other-workflow": Message("The baseline is from another workflow, {workflow}."),
    "baseline-from-default-branch": Message(
        "{base_branch} has no results, so the baseline is from {default_branch}. "
        "The changes of {base_branch} show here too.",
        leads=True,
    ),
    "base-run-unfinished": Message(
        "The base commit's run has not finished, so the baseline is of an older commit."
    ),
    "part-of-stack": Message(
        "This pull request is part of a stack. The changes of the layers below show here too."
    ),
    "baseline-edited": Message(
        "This change edits the baseline, {names}, so what it changes there does not show here.",
        next_step="Review that edit as you would review a change in the results.",
        leads=True,
    ),
    "history-shortened": Message(
        "The history was shortened to {runs:run}, because {because:phrase}."
    ),
    "history-cut-short": Message(
        "The history has only the runs among the newest {artifacts_read} artifacts."
    ),
    "history-not-listed": Message("The history is incomplete: {problem:ours}"),
    "newer-shards-used": Message(
        "The results are this run's newest artifacts, and not the downloaded files, because "
        "download-artifact would take an earlier attempt's {names}."
    ),
    # Settings and accepts.
    "unused-metric-settings": Message(
        "The settings name {names}, which {are} not among the metrics of these results."
    ),
    "severity-off-scale": Message(
        "The severity {names} is not on the scale ({scale}) and is treated as serious."
    ),
    "threshold-unused": Message(
        "--pass-threshold has no effect on {file}, which has its own pass flag."
    ),
    "settings-edited": Message("This change edits the settings in {file}: {names}."),
    "settings-deferred": Message(
        "The edit of {names} in {file} counts only once it is merged. "
        "Until then the base commit's settings hold.",
        leads=True,
    ),
    "fork-settings-unused": Message(
        "A fork's edit of {file} cannot loosen this verdict, "
        "so it follows the base commit's settings.",
        leads=True,
    ),
    "settings-lift-block": circumstances.settings_lift_block,
    "accept-expired": Message(
        "The accept entry for {case} expired after {until:ours} and no longer applies."
    ),
    "accept-spent": Message(
        "The accept entry for {case} has no date, so it held only for the pull request that added "
        "it. Give it a new reason to accept a new change."
    ),
    "accepted-in-part": Message(
        "{by} accepted what had been reported before. That does not cover this.", leads=True
    ),
    "accept-refused": circumstances.accept_refused,
}
_LEAD_BESIDE_FINDINGS: Codes = ("runs-set-aside", "accept-expired", "accept-spent")

_PHRASES = {
    "candidate": "this run",
    "history": "the history",
    "errored": "the eval tool gave an error",
    "cached": "the eval tool answered from its cache",
    "another-test": "the model, input, expected answer or grader is not that of the first run",
    "requests": "each artifact costs a request, and a repository's jobs share 1,000 an hour",
    "rate-limit": "little is left of GitHub's rate limit",
}


class _Fact(NamedTuple):
    """A fact in a template. A text is quoted, unless the template says that it is not a user's.

    `{problem:ours}` is a text of ours, `{because:phrase}` is a key of `_PHRASES`, and a noun
    counts a number or some names, as in `{rows:result}`.
    """

    value: Any

    def __format__(self, how: str) -> str:
        if how == "ours":
            return str(self.value)
        if how == "phrase":
            return _PHRASES[self.value]
        if isinstance(self.value, tuple):
            return counted(self.value, how) if how else quote_some(self.value)
        if isinstance(self.value, int):
            return plural(self.value, how) if how else f"{self.value:,}"
        return quote(self.value)


def describe(reason: Reason, scope: Scope) -> Message:
    words = _WORDS[reason.code]
    if not isinstance(words, Message):
        return words(reason.facts, scope)
    facts = vars(reason.facts)
    fields = {name: _Fact(value) for name, value in facts.items()}
    agreeing = agreeing_words(len(facts.get("names", ())))
    text, step = (
        template.format(**fields, **agreeing, base=scope.base).strip()
        for template in (words.text, words.next_step)
    )
    explains_findings = reason.code in _LEAD_BESIDE_FINDINGS and bool(scope.comparison.findings)
    return Message(text, step, leads=words.leads or explains_findings)
