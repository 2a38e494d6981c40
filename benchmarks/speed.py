"""Whole processes, timed in turn, on generated runs. Every target is a ratio within this one run.

usage: python -m benchmarks.speed [--only TEXT] [--rounds N] [--folder FOLDER]
"""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import eval_compare
from tests.fake_github import FakeGitHub, Job

PEER = "evalarc==0.22.0"
OURS = Path(sys.executable).with_name("eval-compare")
SUFFIXES = {
    "inspect_eval": ".eval",
    "junit": ".xml",
    "ragas_csv": ".csv",
    "lm_eval": ".jsonl",
    "own_jsonl": ".jsonl",
}
STANDARD_LIBRARY = {
    ".json": "json.load(file)",
    ".jsonl": "list(map(json.loads, file))",
    ".csv": "list(csv.DictReader(file))",
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Bench:
    def __init__(self, folder, rounds):
        self.folder, self.rounds = folder, rounds

    def files(self, writer, size, count=2, **shape):
        """Written by a child, since a process inherits its parent's peak memory."""
        stem = "-".join(map(str, [writer, size, *shape.values()]))
        paths = [
            self.folder / f"{stem}-{seed}{SUFFIXES.get(writer, '.json')}" for seed in range(count)
        ]
        for seed, path in enumerate(paths):
            code = f"runs.{writer}(Path({str(path)!r}), runs.cases({size}, {seed}, **{shape}))"
            if not path.exists():
                subprocess.run(
                    [
                        sys.executable,
                        "-c",
                        f"from pathlib import Path; from benchmarks import runs; {code}",
                    ]
                )
        return paths

    def shards(self, path, count):
        folder = path.with_suffix("")
        if not folder.exists():
            folder.mkdir()
            subprocess.run(
                ["split", "-n", f"l/{count}", "--additional-suffix=.jsonl", path, f"{folder}/"],
                check=True,
            )
        return folder

    def once(self, command, variables=None, folder=None):
        with tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=folder or self.folder,
                env=variables,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            errors.seek(0)
            # The peer exits with 1 for a regression, so a failure is known by its message.
            assert os.WIFEXITED(status)
            assert not (message := errors.read()), message
        return Cost(seconds, usage.ru_maxrss / 1024)

    def race(self, *commands):
        """The best round of each. A command is its words, or a function that runs it."""
        rounds = [
            [own() if callable(own) else self.once(own) for own in commands]
            for _ in range(self.rounds)
        ]
        return [min(costs) for costs in zip(*rounds, strict=True)]

    def peer(self, paths):
        home = self.folder / "peer"
        if not (home / "bin/evalarc").exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            subprocess.run([home / "bin/pip", "install", "--quiet", PEER], check=True)

        def run():
            (self.folder / "peer.md").unlink(missing_ok=True)
            return self.once([home / "bin/evalarc", "diff", *paths, "--markdown", "peer.md"])

        return run

    def against_peer(self, writer, size):
        paths = self.files(writer, size)
        ours, theirs = self.race(compare(paths), self.peer(paths))
        ratio = f"{theirs.seconds / ours.seconds:.1f}x the speed, {ours.megabytes / theirs.megabytes:.0%} of the memory"
        return ours, f"evalarc: {theirs}", ratio

    def against_parsing(self, writer, size):
        paths = self.files(writer, size)
        code = f"import csv, json, sys\nruns = [{STANDARD_LIBRARY[paths[0].suffix]} for file in map(open, sys.argv[1:])]"
        return self.against(
            compare(paths), "parsing alone", [sys.executable, "-X", "utf8", "-c", code, *paths]
        )

    def against(self, command, name, other):
        ours, theirs = self.race(command, other)
        ratio = f"{ours.seconds / theirs.seconds:.1f}x the time, {ours.megabytes / theirs.megabytes:.1f}x the memory"
        return ours, f"{name}: {theirs}", ratio

    def million(self, shards):
        paths = [
            self.shards(path, shards) if shards > 1 else path
            for path in self.files("own_jsonl", 1_000_000)
        ]
        return self.against(
            compare(paths), "100,000 rows", compare(self.files("own_jsonl", 100_000))
        )

    def history(self, writer):
        paths = self.files(writer, 10_000, 12)
        return self.against(compare(paths), "two runs", compare(paths[:2]))

    def growth(self, command, count=2, **shape):
        small, large = (
            command(self.files("own_jsonl", size, count, **shape)) for size in (5_000, 50_000)
        )
        return self.against(large, "a tenth of the rows", small)

    def long_outputs(self):
        short, long = (
            self.files("own_jsonl", 200, changed=0.5, words=words) for words in (10_000, 100_000)
        )
        return self.against(everything(long), "a tenth of the length", everything(short))

    def action(self):
        paths = self.files("promptfoo", 200, 12)
        with FakeGitHub() as github:
            github.latency = 0.1
            for path in [*paths[:1:-1], paths[0]]:
                github.land({"results.json": path.read_bytes()})
            pull = github.open_pull()

            def step():
                job = Job.of_pull(github, self.folder, github.push(pull)).given(results=paths[1])
                return self.once([OURS, "action"], job.variables, job.workspace)

            step()
            ours, theirs = self.race(step, compare(paths))
        return ours, f"the command: {theirs}", f"{ours.seconds - theirs.seconds:.1f} s more"


def compare(paths, outputs=("markdown",)):
    history = [word for path in paths[2:] for word in ("--history", path)]
    return [
        OURS,
        "compare",
        *paths[:2],
        *history,
        *(word for kind in outputs for word in (f"--{kind}", f"out.{kind}")),
    ]


def everything(paths):
    return compare(paths, ("markdown", "json", "html"))


def work(bench):
    """Each row's name, its target, and how to measure it."""
    peer, parsing, linear = bench.against_peer, bench.against_parsing, "10x at most"
    yield "promptfoo, 50,000 rows", "10x, 40%", lambda: peer("promptfoo", 50_000)
    yield "promptfoo, 10,000 rows", "5x", lambda: peer("promptfoo", 10_000)
    yield "promptfoo, 200 rows", "0.33x", lambda: peer("promptfoo", 200)
    for name, writer, size in (
        ("Inspect JSON", "inspect_json", 20_000),
        ("Inspect .eval", "inspect_eval", 20_000),
        ("JUnit", "junit", 100_000),
    ):
        yield f"{name}, {size:,} rows", "3x", lambda own=(writer, size): peer(*own)
    for name, writer, size, target in (
        ("PromptLens", "promptlens", 100_000, 1),
        ("DeepEval", "deepeval", 50_000, 1),
        ("pydantic-evals", "pydantic_evals", 50_000, 1),
        ("lm-eval", "lm_eval", 100_000, 1),
        ("Our JSONL", "own_jsonl", 200_000, 1),
        ("Ragas CSV", "ragas_csv", 100_000, 3),
        ("JSON with NaN", "own_with_nan", 100_000, 3),
    ):
        yield (
            f"{name}, {size:,} rows",
            f"{target}x at most",
            lambda own=(writer, size): parsing(*own),
        )
    yield "Our JSONL, 1,000,000 rows", "12x, 2 GB at most", lambda: bench.million(1)
    yield "Our JSONL, 1,000,000 rows in 100 shards", "12x, 2 GB at most", lambda: bench.million(100)
    yield (
        "10 history runs, promptfoo, 10,000 rows",
        "4x, 1.5x at most",
        lambda: bench.history("promptfoo"),
    )
    yield (
        "10 history runs, our JSONL, 10,000 rows",
        "4x, 1.5x at most",
        lambda: bench.history("own_jsonl"),
    )
    yield "The action, 100 ms a request, 10 history runs", "2 s more at most", bench.action
    for share in (0.01, 0.5):
        for name, command, count in (
            ("Console", lambda paths: compare(paths, ()), 2),
            ("`--json`", lambda paths: compare(paths, ("json",)), 2),
            ("`--html`", lambda paths: compare(paths, ("html",)), 2),
            ("Noise gate with 5 history runs", compare, 7),
            ("`calibrate` on 5 runs", lambda paths: [OURS, "calibrate", *paths], 5),
        ):
            row = f"{name}, 50,000 rows, {share:.0%} changed"
            yield (
                row,
                linear,
                lambda own=(command, count), share=share: bench.growth(*own, changed=share),
            )
    yield "All reports, 200 outputs of 100,000 words", linear, bench.long_outputs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only the rows whose name has this text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--folder", type=Path, default=Path("build/bench"), help="keeps the runs, about 4 GB"
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(eval_compare.__file__).parent, quiet=1)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}\n")
    print("| Work | eval-compare | Against | Ratio | Target |\n|---|---|---|---|---|")
    for name, target, measure in work(Bench(options.folder.resolve(), options.rounds)):
        if options.only in name:
            print("| " + " | ".join(map(str, (name, *measure(), target))) + " |", flush=True)


if __name__ == "__main__":
    main()
