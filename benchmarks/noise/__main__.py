"""The tables of docs/noise.md. Every comparison goes through the library, and all is seeded."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.noise.pull_requests import judge
from benchmarks.noise.series import RUNS_FOR_RECHECKS, Replay, runs_of
from benchmarks.noise.simulated import Story

FIVE_PERCENT = ("5% of the cases break", {"broken_share": 0.05})
ONE_STEADY = ("1 steady case breaks", {"one_steady_case": True})


def breaks(cases):
    return f"{cases} break{'s' * (cases == 1)}", {"broken": cases}


SIMULATED = {
    "Pass or fail": (Story(), breaks(3)),
    "Two outages in the history": (Story(outages=2), breaks(3)),
    "20 cases lately broken on main": (Story(broken_on_main=20), breaks(3)),
    "Judge scores": (Story(judged=True), ("all are 0.05 lower", {"lower": 0.05})),
    "No history": (Story(base_runs=1), breaks(10)),
    "No history, 5 trials": (Story(base_runs=1, trials=5), breaks(5)),
    "A tenth serious": (Story(serious=0.1), breaks(1)),
    "A tenth serious, with rechecks": (Story(serious=0.1, rechecks=True), breaks(1)),
}


def outcome(story, seed):
    return judge(story.pull_request(seed))


class Table:
    def __init__(self, pool):
        self.pool = pool
        print("| Data | Block | Review | Pass | Extra runs | A change for the worse is blocked |")
        print("|---|---|---|---|---|---|")

    def row(self, name, stories, change, tries):
        """Each figure is the mean over the stories."""
        description, fields = change
        unchanged = self.outcomes(stories, tries)
        changed = self.outcomes([replace(story, **fields) for story in stories], tries // 2)
        cells = [f"{share(unchanged, verdict):.1%}" for verdict in ("block", "review", "pass")]
        extra = mean(found.extra_share for found in unchanged)
        cells.append(f"{extra:.1%}" if stories[0].rechecks else "")
        cells.append(f"{share(changed, 'block'):.0%} when {description}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    def outcomes(self, stories, tries):
        found = []
        for story in stories:
            found += self.pool.map(partial(outcome, story), range(tries), chunksize=10)
        return found


def share(outcomes, verdict):
    return mean(found.verdict == verdict for found in outcomes)


def real_rows(table, folder, tries):
    paths = sorted(path.resolve() for path in folder.glob("*.csv"))
    long = [path for path in paths if len(runs_of(path)) >= RUNS_FOR_RECHECKS]
    rows = (
        (f"{len(paths)} real series", paths, {}, FIVE_PERCENT),
        ("The same, a tenth serious", paths, {"serious": 0.1}, FIVE_PERCENT),
        (f"The {len(long)} longest, a tenth serious", long, {"serious": 0.1}, ONE_STEADY),
        ("The same, with rechecks", long, {"serious": 0.1, "rechecks": True}, ONE_STEADY),
    )
    for name, its_paths, fields, change in rows:
        if its_paths:
            replays = [Replay(path, **fields) for path in its_paths]
            table.row(name, replays, change, max(2, tries // len(its_paths)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, help="a folder of case,trial,score files")
    parser.add_argument("--tries", type=int, default=1200, help="unchanged pull requests a row")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        table = Table(pool)
        if options.series:
            real_rows(table, options.series, options.tries)
        for name, (story, change) in SIMULATED.items():
            table.row(f"Simulated: {name[0].lower()}{name[1:]}", [story], change, options.tries)


if __name__ == "__main__":
    main()
