"""The same work on an input and on a tenth of it."""

from functools import partial

from benchmarks.speed import shapes
from benchmarks.speed.bench import Bench, Race, Row
from benchmarks.speed.targets import MemoryAtMost, TimeAtMost

_ALL_REPORTS = ("markdown", "json", "html")
_IN_STEP = (TimeAtMost(12), MemoryAtMost(12))


def rows():
    yield Row("Our JSONL, 1,000,000 rows", partial(_million, 1), _IN_STEP)
    yield Row("Our JSONL, 1,000,000 rows in 100 shards", partial(_million, 100), _IN_STEP)
    for changed in (0.01, 0.5):
        for name, command, count in (
            ("Console", partial(Bench.compare, reports=()), 2),
            ("`--json`", partial(Bench.compare, reports=("json",)), 2),
            ("`--html`", partial(Bench.compare, reports=("html",)), 2),
            ("Noise gate with 5 history runs", Bench.compare, 7),
            ("`calibrate` on 5 runs", _calibrate, 5),
        ):
            prepare = partial(_more_rows, command, count, changed)
            yield Row(f"{name}, 50,000 rows, {changed:.0%} changed", prepare, _IN_STEP)
    yield Row("All reports, 200 outputs of 100,000 words", _long_outputs, _IN_STEP)
    for name, write, size in (
        ("{:,} edited promptfoo prompts, of 100 cases each", shapes.edited_prompts, 100),
        ("{:,} models, a file of 100 cases for each", shapes.file_per_model, 1_000),
        ("{:,} trials, a file of 100 cases for each", shapes.file_per_trial, 1_000),
        ("{:,} trials of one case", shapes.trials_of_one_case, 10_000),
        ("{:,} cases, each with an accept entry", shapes.accept_entries, 20_000),
        ("{:,} cases, each with a severity glob", shapes.severity_globs, 20_000),
        ("{:,} cases, each with a different metric", shapes.metric_per_case, 5_000),
    ):
        prepare = partial(_larger_shape, write, size)
        yield Row(name.format(size), prepare, _IN_STEP)


def _million(shards, bench):
    paths = bench.runs("own_jsonl", 1_000_000)
    if shards > 1:
        paths = [bench.written(path.stem, shapes.in_shards, path, shards) for path in paths]
    tenth = bench.compare(bench.runs("own_jsonl", 100_000))
    return Race(bench.compare(paths), "a tenth", tenth)


def _calibrate(bench, paths):
    return bench.program("eval-compare", "calibrate", *paths)


def _more_rows(command, count, changed, bench):
    def work(size):
        return command(bench, bench.runs("own_jsonl", size, count, changed=changed))

    return Race(work(50_000), "a tenth", work(5_000))


def _long_outputs(bench):
    def work(words):
        paths = bench.runs("own_jsonl", 200, changed=0.5, words=words)
        return bench.compare(paths, reports=_ALL_REPORTS)

    return Race(work(100_000), "a tenth", work(10_000))


def _larger_shape(write, size, bench):
    def work(size):
        project = bench.written(f"{write.__name__}-{size}", write, size)
        return bench.compare(shapes.SIDES, reports=_ALL_REPORTS, folder=project)

    return Race(work(size), "a tenth", work(size // 10))
