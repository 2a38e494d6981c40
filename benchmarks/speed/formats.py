"""Two runs in each format, against the peer or, where it cannot read them, against parsing."""

from functools import partial

from benchmarks.speed.bench import Race, Row
from benchmarks.speed.targets import MemoryAtMost, SpeedAtLeast


def rows():
    yield _against_peer("promptfoo", "promptfoo", 50_000, SpeedAtLeast(12), MemoryAtMost(0.4))
    yield _against_peer("promptfoo", "promptfoo", 10_000)
    yield _against_peer("promptfoo", "promptfoo", 200)
    yield _against_peer("Inspect JSON", "inspect_json", 20_000)
    yield _against_peer("Inspect .eval", "inspect_eval", 20_000)
    yield _against_peer("JUnit", "junit", 100_000, SpeedAtLeast(1))
    yield _against_parsing("PromptLens", "promptlens", 100_000)
    yield _against_parsing("DeepEval", "deepeval", 50_000)
    yield _against_parsing("pydantic-evals", "pydantic_evals", 50_000)
    yield _against_parsing("lm-eval", "lm_eval", 100_000)
    yield _against_parsing("Our JSONL", "own_jsonl", 200_000)
    yield _against_parsing("Ragas CSV", "ragas_csv", 100_000)
    yield _against_parsing("JSON with NaN", "own_with_nan", 100_000)


def _against_peer(name, writer, size, *targets):
    return Row(f"{name}, {size:,} rows", partial(_race_peer, writer, size), targets)


def _against_parsing(name, writer, size):
    return Row(f"{name}, {size:,} rows", partial(_race_parsing, writer, size))


def _race_peer(writer, size, bench):
    paths = bench.runs(writer, size)
    return Race(bench.compare(paths), "evalarc", bench.peer(paths))


def _race_parsing(writer, size, bench):
    paths = bench.runs(writer, size)
    return Race(bench.compare(paths), "parsing alone", bench.parsing(paths))
