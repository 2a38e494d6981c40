"""How often the default gate blocks an unchanged system, and how often it catches a planted break.

Every comparison goes through the command, on files. Everything is seeded.

usage: python -m benchmarks.noise [--series FOLDER] [--tries N]
"""

import argparse
import csv
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.command import invoke, put

CASES, FLAKY, EARLIER = 200, 0.15, 10


def blocks(candidate, baseline, history):
    with tempfile.TemporaryDirectory() as folder:
        names = [
            put(folder, str(number), rows)
            for number, rows in enumerate((baseline, candidate, *history))
        ]
        earlier = [word for name in names[2:] for word in ("--history", name)]
        code = invoke("compare", *names[:2], *earlier, folder=folder).code
    assert code in (0, 2)
    return code == 2


def simulate(
    seed, *, broken=0, graded=False, lately=0, mended=0, serious=0.0, earlier=EARLIER, trials=1
):
    """A flaky case fails with its own chance of 10% to 90%. A graded one wanders, and a tenth of the rest slip."""
    rng = random.Random(f"{seed} {broken} {graded} {lately} {mended} {serious} {earlier} {trials}")
    flaky = {case: rng.uniform(0.1, 0.9) for case in rng.sample(range(CASES), int(CASES * FLAKY))}
    steady = rng.sample(sorted(set(range(CASES)) - set(flaky)), broken + lately + mended)
    broke = {case: rng.randint(1, 4) for case in steady[broken : broken + lately]}
    fixed = dict.fromkeys(steady[broken + lately :], rng.randint(1, EARLIER))
    critical = set(rng.sample(range(CASES), int(CASES * serious)))

    def row(case, age, trial):
        """The candidate's age is 0 and the baseline's is 1."""
        down = (
            (case in steady[:broken] and not age)
            or age <= broke.get(case, -1)
            or age > fixed.get(case, 99)
        )
        fails = rng.random() < flaky.get(case, 0)
        slips = case % 10 == 0 and rng.random() < 0.2
        outcome = (
            {"score": 2 if down else rng.randint(1, 4) if fails else 5 - slips}
            if graded
            else {"passed": not (down or fails)}
        )
        return {
            "case_id": f"c{case}",
            "trial": trial,
            "severity": "Critical" if case in critical else "Low",
            **outcome,
        }

    runs = [
        [row(case, age, trial) for case in range(CASES) for trial in range(trials)]
        for age in range(earlier + 2)
    ]
    return blocks(runs[0], runs[1], runs[2:])


def many(seed, *, broken=0):
    """Four models and five metrics, each metric noisy by itself. A break hits one metric of one model."""
    rng = random.Random(f"many {seed} {broken}")
    chance = {
        (model, metric, case): rng.uniform(0.1, 0.9) * (rng.random() < FLAKY)
        for model in range(4)
        for metric in range(5)
        for case in range(CASES)
    }
    down = rng.sample([key for key, own in chance.items() if key[:2] == (0, 0) and not own], broken)

    def run(odds):
        return [
            {
                "case_id": f"c{case}",
                "model": f"m{model}",
                "scores": {
                    f"s{metric}": float(rng.random() >= odds[model, metric, case])
                    for metric in range(5)
                },
            }
            for model in range(4)
            for case in range(CASES)
        ]

    return blocks(run(chance | dict.fromkeys(down, 1)), run(chance), [])


def replay(path, share, serious=0.0, history=True, of_passes=False, repeats=10):
    """Each trial in turn is the candidate. A share of all cases, drawn from the baseline's passes, fails."""
    trials = {}
    with path.open(newline="") as file:
        for line in csv.DictReader(file):
            trials.setdefault(line["trial"], {})[line["case"]] = float(line["score"]) >= 1
    runs, rng, results = list(trials.values()), random.Random(f"{path.name} {share}"), []
    for turn in list(range(len(runs))) * (repeats if share or serious else 1):
        candidate, *others = runs[turn:] + runs[:turn]
        passing = [case for case, passed in others[0].items() if passed]
        candidate = candidate | dict.fromkeys(
            rng.sample(passing, round(share * len(passing if of_passes else candidate))), False
        )
        critical = set(rng.sample(list(candidate), round(serious * len(candidate))))
        rows = [
            [
                {
                    "case_id": case,
                    "passed": passed,
                    "severity": "High" if case in critical else "Low",
                }
                for case, passed in run.items()
            ]
            for run in (candidate, *others)
        ]
        results.append(blocks(rows[0], rows[1], rows[2:] if history else []))
    return sum(results) / len(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, help="a folder of case,trial,score files")
    parser.add_argument(
        "--tries", type=int, default=5000, help="simulated pull requests per false-block rate"
    )
    options = parser.parse_args()
    fewer = range(options.tries // 5)
    with ProcessPoolExecutor() as pool:

        def rate(function, over=range(options.tries), **settings):
            results = list(
                pool.map(partial(function, **settings), over, chunksize=max(1, len(over) // 20))
            )
            return f"{sum(results) / len(results):.1%}"

        def show(*cells):
            print("| " + " | ".join(cells) + " |", flush=True)

        show("Data", "Blocks an unchanged system", "Catches")
        show("---", "---", "---")
        if (
            series := sorted(path.resolve() for path in options.series.glob("*.csv"))
            if options.series
            else []
        ):
            caught = ", ".join(
                f"{rate(replay, series, share=share)} when {share:.0%} break"
                for share in (0.03, 0.05, 0.1)
            )
            show(f"{len(series)} real series", rate(replay, series, share=0), caught)
            show(
                "The same, by the share of passing cases",
                "",
                f"{rate(replay, series, share=0.05, of_passes=True)} when 5% break",
            )
        for name, broken, settings in (
            ("200 cases, 15% flaky, 10 earlier runs", 3, {}),
            ("The same, 20 cases lately broken on main", 5, {"lately": 20}),
            ("The same, 20 cases fixed on main at once", 3, {"mended": 20}),
            ("The same, scores from 1 to 5", 5, {"graded": True}),
            ("No history", 10, {"earlier": 0}),
            ("No history, 5 trials", 5, {"earlier": 0, "trials": 5}),
        ):
            show(
                name,
                rate(simulate, **settings),
                f"{rate(simulate, fewer, broken=broken, **settings)} when {broken} break",
            )
        show(
            "4 models, 5 metrics, no history",
            rate(many),
            ", ".join(f"{rate(many, fewer, broken=n)} when {n} break" for n in (10, 20)),
        )
        for name, earlier in (("10 earlier runs", EARLIER), ("no history", 0)):
            show(f"A tenth serious, {name}", rate(simulate, serious=0.1, earlier=earlier), "")
        for name, history in (("with history", True), ("no history", False)) if series else ():
            show(
                f"A tenth serious, real series, {name}",
                rate(replay, series, share=0, serious=0.1, history=history),
                "",
            )


if __name__ == "__main__":
    main()
