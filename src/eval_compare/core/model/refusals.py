"""The errors with which a comparison stops, where it cannot give a verdict."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Literal

from eval_compare.core.model.runs import DEFAULT_MODEL
from eval_compare.errors import EvalCompareError, plural, quote, quote_some
from eval_compare.settings import direction_lines

Duplicate = Literal["two-files", "not-numbered", "same-trial"]

_Move = tuple[str, float, float]
"""A field, with its value in the baseline and in the candidate."""

_DUPLICATE_FIXES: dict[Duplicate, str] = {
    "two-files": "Pooled files must not share a case, unless its rows number their trials. "
    "Rename one, or compare the files separately.",
    "not-numbered": "If these rows are trials of one case, add --repeats. "
    "Otherwise give each its own id or model.",
    "same-trial": "Two of its rows have the same trial. Number the trials, or add --repeats.",
}


def duplicate_case(
    case: str, model: str, places: Sequence[str], cause: Duplicate
) -> EvalCompareError:
    whose = "" if model == DEFAULT_MODEL else f" (model {quote(model)})"
    problem = f"case {quote(case)}{whose} is in both {quote(places[0])} and {quote(places[1])}."
    return EvalCompareError("duplicate-case", problem, _DUPLICATE_FIXES[cause])


def appended_log(file: str, earlier_rows: int) -> EvalCompareError:
    problem = (
        f"{quote(file)} begins with the baseline's {plural(earlier_rows, 'row')} and then repeats "
        "their cases, so it seems to be a log that each run appends to."
    )
    fix = (
        "Write each run to a new file. If the added rows are further trials or another set-up, "
        "name the field that says so with --field trial=NAME or --field model=NAME."
    )
    return EvalCompareError("duplicate-case", problem, fix)


def unknown_model(option: str, name: str, side: str, found: Iterable[str]) -> EvalCompareError:
    problem = f"{option} names the model {quote(name)}, which {side} does not have."
    models = quote_some(sorted(model or DEFAULT_MODEL for model in found))
    return EvalCompareError("usage", problem, f"Its models are {models}.")


def limit_on_absent_metric(metric: str, found: Sequence[str]) -> EvalCompareError:
    problem = (
        f"The settings put a limit on the metric {quote(metric)}, "
        "which the candidate does not have."
    )
    return EvalCompareError("settings", problem, f"Its metrics are {quote_some(found, 20)}.")


def floor_without_metric(found: Iterable[str]) -> EvalCompareError:
    problem = (
        f"--fail-under needs a metric where higher is better, and found only {quote_some(found)}."
    )
    return EvalCompareError("settings", problem, "Use --max-regression instead.")


def limit_without_usage(gate: str, name: str, found: Iterable[str]) -> EvalCompareError:
    problem = (
        f"--{gate} is set, and no case has {quote(name)} on both sides. "
        f"Usage found: {quote_some(found)}."
    )
    return EvalCompareError("settings", problem, "Record it in the results, or remove the limit.")


def nothing_scored(side: str, run: str, cases: int, error: str) -> EvalCompareError:
    was = "was" if cases == 1 else "were"
    problem = (
        f"Nothing in the {side} ({quote(run)}) is scored: "
        f"its {plural(cases, 'case')} errored, {was} skipped or had no scorer."
    )
    if 0 < len(error) < 500:
        problem += f" One error is {quote(error)}."
    fix = "Check the eval step's log and its model keys, then run it again."
    return EvalCompareError("nothing-compared", problem, fix)


def no_shared_metric(baseline: Iterable[str], candidate: Iterable[str]) -> EvalCompareError:
    fix = (
        f"The baseline has {quote_some(baseline)} and the candidate {quote_some(candidate)}. "
        "Check that both runs record the same metrics, and that none of them errored throughout."
    )
    return EvalCompareError("nothing-compared", "No case is scored on both sides.", fix)


def no_shared_model(baseline: Iterable[str], candidate: Iterable[str]) -> EvalCompareError:
    problem = (
        f"No model is in both runs: the baseline has {quote_some(baseline)} "
        f"and the candidate {quote_some(candidate)}."
    )
    fix = "If a model was renamed, add --pair-model OLD=NEW."
    return EvalCompareError("nothing-compared", problem, fix)


def no_shared_case(
    baseline: Iterable[str], candidate: Iterable[str], pairing_field: str | None
) -> EvalCompareError:
    problem = (
        f"No case is in both runs: the baseline has {quote_some(baseline, 3)}, "
        f"and the candidate {quote_some(candidate, 3)}."
    )
    fix = (
        "Check that both ran the same suite, and that a case keeps its id from run to run. "
        "A renamed case pairs by itself where the results record its input."
    )
    if pairing_field:
        flag = shlex.quote(f"case_id={pairing_field}")
        fix = f"The field {quote(pairing_field)} names the same cases in both. Add --field {flag}"
    return EvalCompareError("nothing-compared", problem, fix)


def unknown_fields_moved(
    moves: Sequence[_Move], falls: Sequence[_Move], settings_path: str
) -> EvalCompareError:
    problem = f"{_listed(moves)}. It is not known whether that is better or worse."
    if falls:
        problem += f" These are known to be worse: {_listed(falls)}."
    return _ambiguous(problem, [name for name, _, _ in moves], settings_path)


def _listed(moves: Sequence[_Move]) -> str:
    shown = [f"{quote(name)} went from {was:.4g} to {now:.4g}" for name, was, now in moves[:8]]
    if len(moves) > len(shown):
        shown.append(f"{len(moves) - len(shown):,} more moved")
    return ", ".join(shown)


def no_known_outcome(file: str, fields: Sequence[str], settings_path: str) -> EvalCompareError:
    problem = (
        f"No field of {quote(file)} is known to say how a case did. It has {quote_some(fields)}."
    )
    return _ambiguous(problem, fields, settings_path)


def _ambiguous(problem: str, fields: Sequence[str], settings_path: str) -> EvalCompareError:
    fix = (
        f'Add these lines to {quote(settings_path)}. For each, choose "higher" or "lower" '
        'for the direction that is better, or "ignore".'
    )
    lines = direction_lines(fields, settings_path)
    return EvalCompareError("ambiguous", problem, fix, to_paste=lines)


def too_few_runs() -> EvalCompareError:
    problem = "Calibrating takes at least two runs."
    return EvalCompareError("usage", problem, "Five or more give useful figures.")
