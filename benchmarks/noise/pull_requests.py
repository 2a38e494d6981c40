"""One made-up pull request, judged through the library."""

import json
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import eval_compare
from tests.command import put

RECHECKS = 4


class PullRequest(NamedTuple):
    base_runs: list
    """Newest first. A run is a list of rows."""
    looks: list
    """The candidate's first run, then the runs that any rechecks are taken from."""


class Outcome(NamedTuple):
    verdict: str
    extra_share: float
    """The case runs that rechecks took, as a share of one run."""


def judge(pull_request):
    first, *spare_runs = pull_request.looks
    numbers = count()
    with tempfile.TemporaryDirectory() as folder:

        def load(rows):
            return eval_compare.load(Path(folder, put(folder, f"run-{next(numbers)}", rows)))

        baseline, *history = map(load, pull_request.base_runs)
        candidate = load(first)
        report = eval_compare.compare(baseline, candidate, history=history)
        rechecks = []
        for run in spare_runs:
            suspects = json.loads(report.json())["comparison"]["suspects"]["cases"]
            names = {case["case_id"] for case in suspects}
            if not names:
                break
            rechecks.append(load([row for row in run if row["case_id"] in names]))
            report = eval_compare.compare(baseline, candidate, history=history, recheck=rechecks)
    return Outcome(report.verdict, sum(run.size for run in rechecks) / len(first))
