"""How well `trend` tells planted histories: `python -m benchmarks.trend [FIRST_SEED]`."""

import random
import re
import sys
import tempfile
from collections import Counter

from tests.command import invoke, put, scores, suite

SEEDS = 40
RUNS = 30
SLIDE = 0.17
FAIL_RATES = [0] * 35 + [0.03] * 10 + [0.2] * 8 + [0.5] * 4 + [0.95] * 3


def flags(rng, slid, broken):
    failing = [case for case, rate in enumerate(FAIL_RATES) if rng.random() < rate + slid]
    return suite(len(FAIL_RATES), failing=[*failing, *broken])


def judged(rng, slid, broken, size=40, drop=0.5):
    levels = [0.6 + case % 40 / 100 - slid - drop * (case in broken) for case in range(size)]
    return scores(*(round(rng.gauss(level, 0.08), 2) for level in levels))


def faint(rng, slid, broken):
    return judged(rng, slid, broken, size=100, drop=0.35)


def outcome(results, story, seed):
    """Returns what `trend` made of one history."""
    rng = random.Random(f"{results.__name__} {story} {seed}")
    step = rng.randrange(8, RUNS - 4) if story in ("step", "both") else RUNS
    slide = SLIDE if story in ("slide", "both") else 0
    broken = sorted(rng.sample(range(40), 6))
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for run in range(RUNS):
            rows = results(rng, slide * run / (RUNS - 1), broken if run >= step else [])
            files.append(put(folder, f"run-{run:02}", rows))
        text = invoke("trend", *files, folder=folder).text

    entries = dict(re.findall(r"(?m)^  (Step \w+ at run \d+).*\n((?:    .*\n)*)", text))
    entry = entries.pop(f"Step down at run {step + 1}", "")
    named = sorted(map(int, re.findall(r"(?m)^      c(\d+)", entry)))
    return {
        "at its run": bool(entry),
        "with just its cases": named == broken,
        "false step": bool(entries),
        "slide": "slid after run" in text,
    }


def main(first_seed):
    for results in (flags, judged, faint):
        for story in ("step", "slide", "both", "nothing"):
            counts = Counter()
            for seed in range(first_seed, first_seed + SEEDS):
                counts.update({k: int(v) for k, v in outcome(results, story, seed).items()})
            print(
                f"{results.__name__:7}{story:8}", ", ".join(f"{k} {v}" for k, v in counts.items())
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
