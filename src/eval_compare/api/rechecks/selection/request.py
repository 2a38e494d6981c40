"""What a tool is asked to select, and how it declines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eval_compare.core.model.result import Suspect
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote


@dataclass(frozen=True, kw_only=True)
class Request:
    suspects: Sequence[Suspect]
    first_run: Run
    """The run that the suspects are from: the candidate, or for a base recheck the baseline."""
    working_folder: Path
    folder: Path
    """For a file that the arguments name. It is deleted when the command has run."""
    narrow: bool
    """Whether to use the filters that can miss a suspect, such as a model's name."""
    whole: bool
    """Whether to run the whole suite, also any case that is not among the suspects."""


def cannot_select(reason: str) -> EvalCompareError:
    return EvalCompareError(
        "recheck",
        f"{{select}} cannot pick the cases to run again: {reason}.",
        "Use {cases} in its place. It is the path of a JSON file that lists them, "
        "for a script of yours to run.",
    )


def tool_id_of(suspect: Suspect) -> str:
    if suspect.tool_id is None:
        raise cannot_select(f"the results have no id for {quote(suspect.case_id)}")
    return suspect.tool_id
