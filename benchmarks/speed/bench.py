"""What a row of the benchmark is made of: generated inputs, and the programs to time on them."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import runs
from benchmarks.speed.timing import Work, time_process

PEER = "evalarc==0.22.0"
RELEASE = "90e2945"
"""The commit of release 1.1."""

_SUFFIXES = {
    "inspect_eval": ".eval",
    "junit": ".xml",
    "ragas_csv": ".csv",
    "lm_eval": ".jsonl",
    "own_jsonl": ".jsonl",
    "three_scores": ".jsonl",
}
_PARSERS = {
    ".json": "json.load(file)",
    ".jsonl": "list(map(json.loads, file))",
    ".csv": "list(csv.DictReader(file))",
}


class Race(NamedTuple):
    ours: Work
    other_name: str
    other: Work


class Row(NamedTuple):
    name: str
    prepare: Callable[["Bench"], Race]
    targets: Sequence = ()


class Bench(ExitStack):
    """One installation of eval-compare. What a row enters into it is closed after the row."""

    def __init__(self, folder, environment, *, cpu):
        super().__init__()
        self.folder = folder.resolve()
        self._environment = environment
        self._cpu = cpu

    def written(self, name, write, *arguments):
        """The path that `write(path, *arguments)` fills. It is kept for later runs."""
        path = self.folder / name
        if path.exists():
            return path
        with tempfile.TemporaryDirectory(dir=self.folder) as unfinished:
            # The processes that we time would inherit our peak memory.
            with ProcessPoolExecutor(1) as child:
                child.submit(write, Path(unfinished, name), *arguments).result()
            Path(unfinished, name).rename(path)
        return path

    def runs(self, writer, size, count=2, **shape):
        """Runs of one suite: the baseline, the candidate, and then the history."""
        stem = "-".join([writer, str(size), *(f"{key}{value}" for key, value in shape.items())])
        suffix = _SUFFIXES.get(writer, ".json")
        paths = []
        for seed in range(count):
            name = f"{stem}-{seed}{suffix}"
            paths.append(self.written(name, _write_run, writer, size, seed, shape))
        return paths

    def program(self, name, *words, **options) -> Work:
        words = [self._environment.resolve() / "bin" / name, *words]
        return self._timed(words, **options)

    def compare(self, paths, *flags, reports=("markdown",), **options) -> Work:
        words = ["compare", *paths[:2], *flags]
        for path in paths[2:]:
            words += ["--history", path]
        for kind in reports:
            words += [f"--{kind}", f"out.{kind}"]
        return self.program("eval-compare", *words, **options)

    def python(self, code, *arguments) -> Work:
        return self.program("python", "-X", "utf8", "-c", code, *arguments)

    def parsing(self, paths) -> Work:
        """Only loading the files, with the standard library."""
        parse = _PARSERS[paths[0].suffix]
        code = f"import csv, json, sys; runs = [{parse} for file in map(open, sys.argv[1:])]"
        return self.python(code, *paths)

    def peer(self, paths) -> Work:
        home = self._installed("peer", "evalarc", PEER)
        diff = self._timed([home / "bin/evalarc", "diff", *paths, "--markdown", "peer.md"])

        def work():
            (self.folder / "peer.md").unlink(missing_ok=True)
            return diff()

        return work

    def release(self) -> "Bench":
        clone = Path(__file__).parents[2].as_uri()
        home = self._installed("release", "eval-compare", f"git+{clone}@{RELEASE}")
        return Bench(self.folder, home, cpu=self._cpu)

    def _installed(self, name, program, requirement):
        home = self.folder / name
        if not (home / "bin" / program).exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            subprocess.run([home / "bin/pip", "install", "--quiet", requirement], check=True)
        return home

    def _timed(self, words, folder=None, **options) -> Work:
        return partial(time_process, words, folder=folder or self.folder, cpu=self._cpu, **options)


def _write_run(path, writer, size, seed, shape):
    getattr(runs, writer)(path, runs.cases(size, seed, **shape))
