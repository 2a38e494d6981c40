"""A recheck command that does not do its job must never leave a pass standing."""

from collections.abc import Sequence

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.result import Comparison, Suspect
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote_some


class NoUsableResults(EvalCompareError):
    """The command ran, and left nothing that could clear or confirm a suspect."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__("recheck", problem, fix)


def refuse_unusable(recheck: Run, comparison: Comparison) -> None:
    """Raises if every result is cached or of another test. Errors are worth another round."""
    unused = {"cached": 0, "another-test": 0}
    for reason in comparison.reasons:
        if reason.code == "recheck-results-unused" and reason.facts.run == recheck.name:
            unused[reason.facts.because] = reason.facts.rows
    if unused["cached"] + unused["another-test"] < recheck.size:
        return
    if unused["cached"]:
        raise NoUsableResults(
            "The recheck command gave only cached results, which repeat the first answers.",
            "Turn off the eval tool's cache in it.",
        )
    raise NoUsableResults(
        "The recheck command gave no result for a case of this run.",
        "It must run the same cases, with the same models, inputs, expected answers and graders. "
        "If {select} does not find them, use {cases} and a script.",
    )


def refuse_unchecked_pass(asked: Sequence[Suspect], comparison: Comparison) -> None:
    """Raises if the verdict is a pass only because the recheck of a broken case gave no result."""
    if comparison.verdict != "pass" or comparison.waiver:
        return
    wanted = {(suspect.case_id, suspect.model) for suspect in asked}
    unchecked = []
    for case in comparison.excused:
        finding = case.finding
        has_one_try = finding and finding.kind is Kind.BROKE and finding.tally is None
        if has_one_try and (case.case_id, case.model) in wanted:
            unchecked.append(case.case_id)
    if unchecked:
        raise EvalCompareError(
            "recheck",
            f"The recheck command gave no result for {quote_some(unchecked)}, "
            "which did worse than usual.",
            "See its output in the log, and check that it runs those cases.",
        )
