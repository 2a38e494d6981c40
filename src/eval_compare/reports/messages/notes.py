"""The words for what a reader should know, though it does not change the verdict."""

from eval_compare.core.model import reasons
from eval_compare.core.model.runs import SERVED_MODEL
from eval_compare.errors import plural, quote, quote_some
from eval_compare.reports.messages.message import Message, describe
from eval_compare.reports.messages.numbers import agreeing
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.secret_shapes import is_secret_field

_LONGEST_TEXT = 120
_WHY_UNUSED = {
    "errored": "the eval tool gave an error",
    "cached": "the eval tool answered from its cache",
    "another-test": "the model, input, expected answer or grader is not that of the first run",
}


@describe.register
def _history_run_unusable(reason: reasons.HistoryRunUnusable, scope: Scope) -> Message:
    return Message(f"The history run {quote(reason.run)} was not used: {reason.problem}")


@describe.register
def _cached_results(reason: reasons.CachedResults, scope: Scope) -> Message:
    whose = "this run" if reason.side == "candidate" else "the history"
    return Message(
        f"{plural(reason.rows, 'result')} of {whose} came from the eval tool's cache. "
        "A cached result shows nothing about noise."
    )


@describe.register
def _recheck_results_unused(reason: reasons.RecheckResultsUnused, scope: Scope) -> Message:
    return Message(
        f"{plural(reason.rows, 'result')} of the recheck {quote(reason.run)} did not count, "
        f"because {_WHY_UNUSED[reason.because]}.",
        leads=True,
    )


@describe.register
def _model_renamed(reason: reasons.ModelRenamed, scope: Scope) -> Message:
    return Message(f"The model changed from {quote(reason.old)} to {quote(reason.new)}.")


@describe.register
def _set_up_changed(reason: reasons.SetUpChanged | reasons.TestChanged, scope: Scope) -> Message:
    subject = "The served model" if reason.field == SERVED_MODEL else quote(reason.field)
    text = f"{subject} changed"
    if reason.texts and not any(_is_unfit(reason.field, each) for each in reason.texts):
        text += f" from {quote(reason.texts[0])} to {quote(reason.texts[1])}"
    if not reason.effect:
        return Message(f"{text}.")
    return Message(
        f"{text}, so a difference may come from the test and not from the system.",
        next_step="Check that the change of the judge or the data set is intended.",
        leads=True,
    )


def _is_unfit(field: str, text: str) -> bool:
    return len(text) > _LONGEST_TEXT or is_secret_field(field, text)


@describe.register
def _suites_differ(reason: reasons.SuitesDiffer, scope: Scope) -> Message:
    return Message(
        f"The suites differ: the baseline ran {quote_some(reason.baseline)} "
        f"and the candidate {quote_some(reason.candidate)}.",
        leads=True,
    )


@describe.register
def _metrics_on_one_side(reason: reasons.MetricsOnOneSide, scope: Scope) -> Message:
    return Message(
        f"Only the {reason.side} has {quote_some(reason.metrics)}, so that is not compared."
    )


@describe.register
def _rows_missing(reason: reasons.RowsMissing, scope: Scope) -> Message:
    return Message(
        f"The {reason.side} lacks {plural(reason.rows, 'result')} that its tool planned.",
        leads=True,
    )


@describe.register
def _trials_errored(reason: reasons.TrialsErrored, scope: Scope) -> Message:
    return Message(
        f"The {reason.side} has {plural(reason.trials, 'errored trial')}. "
        "Cases are scored on their other trials."
    )


@describe.register
def _direction_disputed(reason: reasons.DirectionDisputed, scope: Scope) -> Message:
    return Message(
        f"The runs disagree on whether higher is better for {quote_some(reason.metrics)}, "
        "so that is not compared."
    )


@describe.register
def _unused_metric_settings(reason: reasons.UnusedMetricSettings, scope: Scope) -> Message:
    what = agreeing(len(reason.names), "is not a metric", "are not metrics")
    return Message(f"The settings name {quote_some(reason.names)}, which {what} of these results.")


@describe.register
def _severity_off_scale(reason: reasons.SeverityOffScale, scope: Scope) -> Message:
    return Message(
        f"The severity {quote_some(reason.levels)} is not on the scale "
        f"({quote_some(reason.scale)}) and is treated as serious."
    )


@describe.register
def _threshold_unused(reason: reasons.ThresholdUnused, scope: Scope) -> Message:
    return Message(
        f"--pass-threshold has no effect on {quote(reason.file)}, which has its own pass flag."
    )


@describe.register
def _accept_expired(reason: reasons.AcceptExpired, scope: Scope) -> Message:
    return Message(
        f"The accept entry for {quote(reason.case)} expired after {reason.until} "
        "and no longer applies.",
        leads=bool(scope.comparison.findings),
    )


@describe.register
def _accept_spent(reason: reasons.AcceptSpent, scope: Scope) -> Message:
    return Message(
        f"The accept entry for {quote(reason.case)} has no date, so it held only for the pull "
        "request that added it. Give it a new reason to accept a new change.",
        leads=bool(scope.comparison.findings),
    )


@describe.register
def _reader_note(reason: reasons.ReaderNote, scope: Scope) -> Message:
    return Message(reason.text)
