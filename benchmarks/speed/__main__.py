"""Times whole processes, in turn, on generated runs. Every target is a ratio within this one run.

It exits with 1 when a target is missed.
"""

import argparse
import compileall
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from benchmarks.speed import features, formats, growth
from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.timing import best_of

SECTIONS = {"Formats": formats.rows, "Features": features.rows, "Growth": growth.rows}


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        metavar="TEXT",
        help="only the rows whose name or section has this text; repeatable",
    )
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the best of these")
    parser.add_argument(
        "--folder", type=Path, default=Path("build/bench"), help="keeps the runs, about 4 GB"
    )
    parser.add_argument(
        "--cpu", action="store_true", help="count processor time, which suits a busy machine"
    )
    return parser.parse_args()


def measure(row: Row, options) -> tuple[list[str], list[str]]:
    """Returns the row's cells, and the targets that it missed."""
    with Bench(options.folder, Path(sys.prefix), cpu=options.cpu) as bench:
        race = row.prepare(bench)
        ours, other = best_of(options.rounds, [race.ours, race.other])

    missed = [target for target in row.targets if not target.is_met(ours, other)]
    targets = [f"{target}{', **missed**' * (target in missed)}" for target in row.targets]
    ratios = [f"{mine / theirs:.3g}x" for mine, theirs in zip(ours, other, strict=True)]
    cells = [row.name, str(ours), f"{race.other_name}: {other}", *ratios, "; ".join(targets)]
    return cells, [f"{row.name}: {target}" for target in missed]


def print_row(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def is_wanted(name, only):
    return not only or any(text in name for text in only)


def main():
    options = parse_options()
    options.folder.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(find_spec("eval_compare").origin).parent, quiet=1)
    clock = "processor" if options.cpu else "wall-clock"
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {clock} time")

    headings = ["Work", "eval-compare", "Against", "Time", "Memory", "Target"]
    all_missed = []
    for section, rows in SECTIONS.items():
        wanted = [row for row in rows() if is_wanted(f"{section} {row.name}", options.only)]
        if wanted:
            print(f"\n## {section}\n")
            print_row(headings)
            print_row(["---"] * len(headings))
        for row in wanted:
            # The processes that are timed inherit the peak memory of the one that starts them.
            with ProcessPoolExecutor(1) as child:
                cells, missed = child.submit(measure, row, options).result()
            print_row(cells)
            all_missed += missed

    print("\nMissed:" if all_missed else "\nEvery target was met.")
    for line in all_missed:
        print(f"- {line}")
    return 1 if all_missed else 0


if __name__ == "__main__":
    sys.exit(main())
