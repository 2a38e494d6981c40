import gzip

import pytest

from tests.command import compare, jsonl, put, suite
from tests.fake_github import zipped


@pytest.fixture
def folders(tmp_path):
    """Compares two folders, each given as its files."""

    def compared(before, after, *flags):
        for side, files in (("old", before), ("new", after)):
            for name, content in files.items():
                put(tmp_path / side, name, content)
        return compare(tmp_path / "old", tmp_path / "new", *flags)

    return compared


def test_gzip_is_read_alone_in_a_folder_and_in_a_zip(folders):
    packed = gzip.compress(jsonl(suite(failing=[0])).encode())
    counts = {"regressed": 1, "unchanged": 19}
    assert compare(suite(), packed).counts == counts
    assert compare(suite(), zipped({"a.jsonl.gz": packed})).counts == counts
    assert folders({"a.jsonl": suite()}, {"a.jsonl.gz": packed}).counts == counts
    assert "cut off or damaged" in compare(suite(), packed[:-9]).text


def test_subfolders_with_the_same_ids_are_suites(folders):
    before = {"qa/results.jsonl": suite(), "safety/results.jsonl": suite()}
    result = folders(before, before | {"safety/results.jsonl": suite(failing=[3])})
    assert (result.ids("regressed"), result.counts["unchanged"]) == (["safety/c3"], 39)


def test_a_runs_id_is_no_part_of_a_suites_name(folders):
    def run(stamp):
        return {f"{name}/{stamp}/metrics.json": {"accuracy": 0.5} for name in ("qa", "rag")}

    assert folders(run("2027-01-01T10-00"), run("9f3c2ab17e")).counts == {"unchanged": 2}


def test_cases_may_move_between_shards(folders):
    rows = suite()
    before = {"east/r.jsonl": rows[:5], "west/r.jsonl": rows[5:]}
    after = {"east/r.jsonl": rows[:9], "west/r.jsonl": rows[9:]}
    assert folders(before, after).counts == {"unchanged": 20}


def test_a_folder_per_model_keeps_the_cases_names(folders):
    before = {f"{model}/r.jsonl": suite(model=model) for model in "ab"}
    result = folders(before, before | {"b/r.jsonl": suite(failing=[3], model="b")})
    assert result.ids("regressed") == ["c3"]


def test_two_runs_in_one_folder_are_refused(folders):
    runs = {"20270101/r.jsonl": suite(), "20270102/r.jsonl": suite(failing=[0])}
    assert folders(runs, runs).report["code"] == "duplicate-case"


def test_a_file_per_trial_pools_even_where_trials_agree(folders):
    def run(failing):
        return {f"t{n}.jsonl": suite(1, failing * (n == 3), trial=n) for n in range(4)}

    result = folders(run([]), run([0]))
    assert result.report["models"][0]["pass_rate"]["candidate"] == 0.75


def test_a_file_per_case_pools_with_one_that_errored(folders):
    before = {f"{name}.json": {"id": name, "passed": True} for name in "ab"}
    after = before | {"b.json": {"id": "b", "error": "No answer."}}
    assert folders(before, after).counts == {"unchanged": 1, "unscored": 1}


def test_a_file_that_is_not_read_is_named(folders):
    files = {"qa.jsonl": suite(), "safety.parquet": b"PAR1", "plot.png": b"png"}
    markdown = folders(files, files).markdown
    assert "safety.parquet" in markdown
    assert "plot.png" not in markdown


def test_settings_are_not_compared_in_place_of_unreadable_results(folders):
    files = {"results.parquet": b"PAR1", "config.json": {"chunk": 512}}
    result = folders(files, files)
    assert result.code == 1
    assert "results.parquet" in result.text


def test_results_that_name_no_case_are_not_set_aside(folders):
    files = {"qa.jsonl": suite(), "safety.jsonl": [{"passed": False}] * 2}
    assert "safety.jsonl" in folders(files, files).report["message"]


def test_a_table_with_no_known_id_and_no_known_outcome_is_set_aside(folders):
    files = {"qa.jsonl": suite(), "chunks.jsonl": [{"path": name, "size": 9} for name in "ab"]}
    result = folders(files, files)
    assert result.counts == {"unchanged": 20}
    assert "chunks.jsonl" in result.text


def test_beside_cases_a_summary_is_set_aside_and_another_suites_totals_are_not(folders):
    def run(summary, safety):
        totals = {"summary.json": {"accuracy": summary}, "safety.json": {"accuracy": safety}}
        return totals | {"qa.jsonl": suite(), "config.json": {"chunk": 512 * summary}}

    assert folders(run(0.9, 0.9), run(0.8, 0.9)).verdict == "pass"
    assert folders(run(0.9, 0.9), run(0.9, 0.1)).verdict == "block"


def test_the_test_set_beside_its_results_is_set_aside(folders):
    test_set = [{"case_id": row["case_id"], "level": 2} for row in suite()]
    files = {"results.jsonl": suite(), "golden.jsonl": test_set}
    assert folders(files, files).counts == {"unchanged": 20}


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (["qa/r.jsonl"], "safety/r.jsonl"),
        (["en/qa/r.jsonl", "en/rag/r.jsonl"], "de/qa/r.jsonl"),
    ],
)
def test_a_suite_keeps_its_cases_when_another_subfolder_is_added(folders, before, added):
    old = dict.fromkeys(before, suite())
    result = folders(old, old | {before[0]: suite(failing=[3]), added: suite()})
    assert result.counts == {"regressed": 1, "unchanged": 20 * len(before) - 1, "added": 20}
    assert result.ids("regressed") == [before[0].replace("r.jsonl", "c3")]


@pytest.mark.parametrize(
    ("first", "second"), [("qa/m.json", "rag/m.json"), ("qa.json", "rag.json")]
)
def test_a_total_keeps_its_past_when_another_is_added(folders, first, second):
    after = {first: {"accuracy": 0.4}, second: {"accuracy": 0.9}}
    result = folders({first: {"accuracy": 0.5}}, after)
    assert (result.counts, result.ids("regressed")) == ({"regressed": 1, "added": 1}, ["qa"])


def test_an_inspect_task_keeps_its_cases_when_it_gains_a_set_of_arguments(folders):
    def log(task, style, grade="C"):
        header = {"task": task, "model": "m", "task_args": {"style": style}}
        header |= {"eval_id": task + style, "task_id": task + style}
        scores = {"match": {"value": grade}}
        samples = [{"id": "a", "epoch": 1, "input": "Why?", "target": "So", "scores": scores}]
        return {"status": "success", "eval": header, "plan": {}, "samples": samples}

    before = {"a.json": log("qa", "plain"), "b.json": log("rag", "short")}
    after = before | {"a.json": log("qa", "plain", "I"), "c.json": log("qa", "formal")}
    assert folders(before, after).counts == {"regressed": 1, "unchanged": 1, "added": 1}
