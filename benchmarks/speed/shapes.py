"""Inputs of unusual shapes.

A function that takes a `project` fills that folder with a folder for each of `SIDES`, and with
a settings file where it needs one.
"""

import json
import random
from itertools import islice

from benchmarks import runs

SIDES = ("baseline", "candidate")
BROKEN = {"passed": False, "score": 0.0}
ERRORED = {"passed": None, "score": None, "error": "429 Too Many Requests"}

_SETTINGS_FILE = "eval-compare.toml"
_CASES = 100
_FAULTS = 3


def _sides(project):
    """Each side's seed and folder."""
    for seed, side in enumerate(SIDES):
        (project / side).mkdir(parents=True)
        yield seed, project / side


def _rows(size, seed, **shape):
    return map(runs.own_row, runs.cases(size, seed, **shape))


def edited_prompts(project, prompts):
    """Every prompt is edited and one is added, so only their wording can pair them."""
    for seed, side in _sides(project):
        cases = []
        for number in range(prompts + seed):
            chance = random.Random(number)
            words = [f"{chance.choice(runs.WORDS)}{chance.randrange(50)}" for _ in range(200)]
            label = f"{' '.join(words)} Version {seed}. {{{{question}}}}"
            for case in runs.cases(_CASES, 2 * number + seed):
                cases.append(case | {"prompt": label})
        runs.promptfoo(side / "results.json", cases)


def file_per_model(project, models):
    for seed, side in _sides(project):
        for number in range(models):
            rows = _rows(_CASES, 2 * number + seed)
            model = {"model": f"model-{number}"}
            runs.write_lines(side / f"model-{number}.jsonl", (row | model for row in rows))


def file_per_trial(project, trials):
    for seed, side in _sides(project):
        for trial in range(trials):
            rows = _rows(_CASES, 2 * trial + seed)
            runs.write_lines(
                side / f"trial-{trial}.jsonl", (row | {"trial": trial} for row in rows)
            )


def trials_of_one_case(project, trials):
    for seed, side in _sides(project):
        rows = []
        for trial, row in enumerate(_rows(trials, seed, changed=0.3 + 0.1 * seed, jitter=0.05)):
            rows.append(row | {"case_id": "refund", "input": "A refund?", "trial": trial})
        runs.write_lines(side / "results.jsonl", rows)


def _many_changed(project, size):
    """The ids of the cases."""
    for seed, side in _sides(project):
        runs.write_lines(side / "results.jsonl", _rows(size, seed, changed=0.3))
    return [row["case_id"] for row in _rows(size, 0)]


def accept_entries(project, size):
    """Every other entry is a glob."""
    entries = []
    for number, case in enumerate(_many_changed(project, size)):
        glob = f"{case}*" if number % 2 else case
        entries.append(f'[[accept]]\ncase = "{glob}"\nreason = "The policy changed."\n')
    (project / _SETTINGS_FILE).write_text("\n".join(entries))


def severity_globs(project, size):
    """The longest part of every glob is the same."""
    lines = ["[severity.cases]"]
    for case in _many_changed(project, size):
        lines.append(f'"{case[:6]}*{case[-5:]}" = "High"')
    (project / _SETTINGS_FILE).write_text("\n".join(lines))


def metric_per_case(project, size):
    """As where each case has its own rubric."""
    for seed, side in _sides(project):
        rows = []
        for number, row in enumerate(_rows(size, seed)):
            row["scores"] = {f"rubric_{number}": row.pop("score")}
            rows.append(row)
        runs.write_lines(side / "results.jsonl", rows)


def in_shards(folder, path, shards):
    lines = path.read_bytes().splitlines(keepends=True)
    length = len(lines) // shards
    folder.mkdir()
    for shard in range(shards):
        part = lines[shard * length : (shard + 1) * length]
        (folder / f"shard-{shard}.jsonl").write_bytes(b"".join(part))


def _read_lines(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


def _best_rows(rows):
    return list(islice((row for row in rows if row["score"] > 0.9), _FAULTS))


def with_faults(path, healthy, fault):
    """A copy of a run in our format, in which a few good cases have the fault."""
    rows = _read_lines(healthy)
    for row in _best_rows(rows):
        row.update(fault)
    runs.write_lines(path, rows)


def recheck_of_faults(path, healthy):
    """Those cases, recovered."""
    runs.write_lines(path, _best_rows(_read_lines(healthy)))
