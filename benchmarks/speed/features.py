"""What history, rechecks, trends, the action and the library cost beside a plain comparison."""

import shlex
from functools import partial

from benchmarks.speed import shapes
from benchmarks.speed.bench import Race, Row
from benchmarks.speed.targets import SpeedAtLeast, TimeAtMost

_WITH_HISTORY = 12
"""The baseline, the candidate, and the ten history runs that the action takes by default."""

_JUDGE_JITTER = 0.05

_LIBRARY = """
import sys, eval_compare
baseline, candidate, *history = sys.argv[1:]
eval_compare.compare(baseline, candidate, history=history).markdown()
"""


def rows():
    yield Row(
        "50,000 cases with three scores, 10 history runs",
        partial(_against_release, "three_scores", 50_000, _WITH_HISTORY, jitter=_JUDGE_JITTER),
        [SpeedAtLeast(2)],
    )
    yield Row(
        "promptfoo, 200 rows", partial(_against_release, "promptfoo", 200, 2), [TimeAtMost(3)]
    )
    yield Row("10 history runs, promptfoo, 10,000 rows", partial(_history, "promptfoo"))
    yield Row("10 history runs, our JSONL, 10,000 rows", partial(_history, "own_jsonl"))
    for name, fault in (("broken", shapes.BROKEN), ("errored", shapes.ERRORED)):
        title = f"A recheck of 3 {name} cases, 10 history runs, 10,000 rows"
        yield Row(title, partial(_recheck, name, fault))
    yield Row("`trend`, 100 runs of 1,000 cases", _trend)
    yield Row("The action, 100 ms a request, 10 history runs", _action)
    for name, writer, size, count in (
        ("promptfoo, 200 rows", "promptfoo", 200, 2),
        ("promptfoo, 50,000 rows", "promptfoo", 50_000, 2),
        ("our JSONL, 10,000 rows, 10 history runs", "own_jsonl", 10_000, _WITH_HISTORY),
    ):
        yield Row(f"The library, {name}", partial(_library, writer, size, count))


def _against_release(writer, size, count, bench, **shape):
    paths = bench.runs(writer, size, count, **shape)
    return Race(bench.compare(paths), "release 1.1", bench.release().compare(paths))


def _history(writer, bench):
    paths = bench.runs(writer, 10_000, _WITH_HISTORY)
    return Race(bench.compare(paths), "two runs", bench.compare(paths[:2]))


def _recheck(name, fault, bench):
    """The recheck command only copies results, so that the time is ours."""
    paths = bench.runs("own_jsonl", 10_000, _WITH_HISTORY, jitter=_JUDGE_JITTER)
    healthy = paths[1]
    paths[1] = bench.written(f"candidate-{name}.jsonl", shapes.with_faults, healthy, fault)
    results = bench.written("recheck.jsonl", shapes.recheck_of_faults, healthy)
    command = f"cp {shlex.quote(str(results))} {{output}}"
    flags = ["--recheck-command", command, "--max-rechecks", "1"]
    rechecked = bench.compare(paths, *flags, may_say=("Recheck 1 of",))
    return Race(rechecked, "no recheck", bench.compare(paths))


def _trend(bench):
    paths = bench.runs("own_jsonl", 1_000, 100)
    trend = bench.program("eval-compare", "trend", *paths)
    return Race(trend, "parsing alone", bench.parsing(paths))


def _action(bench):
    from tests.fake_github import FakeGitHub, Job  # No other row should pay for its memory.

    paths = bench.runs("promptfoo", 200, _WITH_HISTORY)
    baseline, candidate, *history = paths
    github = bench.enter_context(FakeGitHub())
    github.latency = 0.1
    for path in [*reversed(history), baseline]:
        github.land({"results.json": path.read_bytes()})
    pull = github.open_pull()

    def push():
        job = Job.of_pull(github, bench.folder, github.push(pull)).given(results=candidate)
        step = bench.program(
            "eval-compare", "action", variables=job.variables, folder=job.workspace
        )
        return step()

    # Most pushes find the comment of an earlier one.
    push()
    return Race(push, "the command", bench.compare(paths))


def _library(writer, size, count, bench):
    paths = bench.runs(writer, size, count)
    return Race(bench.python(_LIBRARY, *paths), "the command", bench.compare(paths))
