"""One made-up pull request, judged through the library."""

import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import eval_compare
from tests.command import put

RECHECKS = 4
_SMALLEST_BUDGET = 16


class PullRequest(NamedTuple):
    base_runs: list
    """Newest first. A run is a list of rows."""
    tries: list
    """The candidate's first run, then the runs that any rechecks are taken from."""
    on_base: tuple = ()
    """The runs that any base rechecks are taken from."""


class Outcome(NamedTuple):
    verdict: str
    extra_case_runs: int


def judge(pull_request):
    first, *spare_runs = pull_request.tries
    numbers = count()
    with tempfile.TemporaryDirectory() as folder:

        def load(rows):
            return eval_compare.load(Path(folder, put(folder, f"run-{next(numbers)}", rows)))

        baseline, *history = map(load, pull_request.base_runs)
        candidate = load(first)
        made = {"recheck": [], "base_recheck": []}
        report = eval_compare.compare(baseline, candidate, history=history)
        for side, suspects_key, runs in (
            ("recheck", "suspects", spare_runs),
            ("base_recheck", "base_suspects", pull_request.on_base),
        ):
            budget = max(len(first), _SMALLEST_BUDGET)
            for run in runs:
                names = [case.case_id for case in getattr(report.comparison, suspects_key)]
                # A whole run of the base commit comes on top of the budget.
                if side == "recheck" or len(names) < len(first):
                    names = names[:budget]
                    budget -= len(names)
                if not names:
                    break
                made[side].append(load([row for row in run if row["case_id"] in names]))
                report = eval_compare.compare(baseline, candidate, history=history, **made)
    return Outcome(report.verdict, sum(run.size for runs in made.values() for run in runs))
