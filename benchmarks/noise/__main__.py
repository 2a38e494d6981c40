"""The tables of docs/noise.md. Every comparison goes through the library, and all is seeded."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean

from benchmarks.noise.pull_requests import judge
from benchmarks.noise.series import RUNS_FOR_RECHECKS, Replay, runs_of
from benchmarks.noise.simulated import Story

FIVE_PERCENT = ("5% of the cases break", {"broken_share": 0.05})
ONE_STEADY = ("1 steady case breaks", {"one_steady_case": True})
ONE_BREAKS = ("1 steady case breaks", {"broken": 1})
THREE_BREAK = ("3 break", {"broken": 3})
PROVIDER = ("the provider breaks 2", {"broken_by_provider": 2})
BOTH_SIDES = {"rechecks": True, "base_rechecks": True}


def simulated():
    """Yields each row's name, story and change."""
    modes = {
        "no rechecks": {},
        "rechecks": {"rechecks": True},
        "rechecks on both sides": BOTH_SIDES,
    }
    for cases, history, mode in product((10, 100), (0, 10), modes):
        story = Story(cases=cases, base_runs=1 + history, **modes[mode])
        yield f"{cases} cases, {history} history runs, {mode}", story, ONE_BREAKS
    yield "10 cases, rechecks", Story(cases=10, rechecks=True), PROVIDER
    yield "10 cases, rechecks on both sides", Story(cases=10, **BOTH_SIDES), PROVIDER
    yield "Two outages in the history", Story(outages=2), THREE_BREAK
    yield "10 cases lately broken on main", Story(broken_on_main=10), THREE_BREAK
    yield "Judge scores", Story(judged=True), ("all are 0.05 lower", {"lower": 0.05})
    yield "No history, 5 trials", Story(base_runs=1, trials=5), THREE_BREAK
    yield "A tenth serious", Story(serious=0.1), ONE_BREAKS
    yield "A tenth serious, rechecks", Story(serious=0.1, rechecks=True), ONE_BREAKS


def outcome(story, seed):
    return judge(story.pull_request(seed))


class Table:
    def __init__(self, pool):
        self.pool = pool
        print("| Data | Block | Review | Pass | Extra case runs | Change | Block | Pass |")
        print("|---" * 8 + "|")

    def row(self, name, stories, change, tries):
        """Each figure is the mean over the stories."""
        description, fields = change
        unchanged = self.outcomes(stories, tries)
        changed = self.outcomes([replace(story, **fields) for story in stories], tries // 2)
        cells = [f"{share(unchanged, verdict):.1%}" for verdict in ("block", "review", "pass")]
        extra = mean(found.extra_case_runs for found in unchanged)
        cells += [f"{extra:.1f}" if stories[0].rechecks else "", description]
        cells += [f"{share(changed, verdict):.0%}" for verdict in ("block", "pass")]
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
    few_rechecked = {"cases": 10, "rechecks": True}
    rows = (
        (f"{len(paths)} real series", paths, {}, FIVE_PERCENT),
        ("10 cases of each", paths, {"cases": 10}, ONE_STEADY),
        (f"10 cases of the {len(long)} longest, rechecks", long, few_rechecked, ONE_STEADY),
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
    parser.add_argument("--tries", type=int, default=600, help="unchanged pull requests a row")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        table = Table(pool)
        if options.series:
            real_rows(table, options.series, options.tries)
        for name, story, change in simulated():
            table.row(name, [story], change, options.tries)


if __name__ == "__main__":
    main()
