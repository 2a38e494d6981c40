"""Files that the eval tools themselves wrote, on stub models with planted changes."""

import json
import math
import re
import shutil
import uuid

import pytest
from msgspec.structs import replace

from eval_compare import load
from eval_compare.api.sides import load_side
from eval_compare.settings import Settings
from tests.command import SAMPLES, compare, invoke, put

PAIRS = sorted(str(path.parent.relative_to(SAMPLES)) for path in SAMPLES.glob("*/*/expected.json"))


def sample(name):
    expected = json.loads((SAMPLES / name / "expected.json").read_text())
    return SAMPLES / name / expected["baseline"], SAMPLES / name / expected["candidate"], expected


@pytest.mark.parametrize("name", PAIRS)
def test_the_planted_changes_are_found_with_no_option(name):
    baseline, candidate, expected = sample(name)
    result = compare(baseline, candidate)
    assert result.verdict == expected["verdict"]
    assert result.code == (2 if expected["verdict"] == "block" else 0)
    assert result.report["counts"] in expected["counts"]
    assert set(result.ids("regressed")) == {
        case.partition(" @ ")[0] for case in expected["regressed"]
    }


@pytest.mark.parametrize("name", [name for name in PAIRS if name.endswith("/main")])
def test_evidence_reaches_the_comment(name):
    markdown = compare(*sample(name)[:2]).markdown
    assert ">Input</th>" in markdown
    assert ">Output" in markdown


@pytest.mark.parametrize("name", ["promptlens/main", "lm-eval/main", "deepeval/main"])
def test_a_folder_with_side_files_and_a_second_copy_counts_once(tmp_path, name):
    baseline, candidate, _ = sample(name)
    shutil.copytree(candidate.parent, tmp_path / "run")
    shutil.copytree(candidate.parent, tmp_path / "latest")
    for side_file, text in {
        "report.html": "<html>",
        "config.json": '{"model": "m"}',
        "LICENSE": "Text",
    }.items():
        (tmp_path / side_file).write_text(text)
    assert compare(baseline, tmp_path).counts == compare(baseline, candidate).counts


def test_run_ids_and_latest():
    runs = SAMPLES / "promptlens/main/baseline/promptlens_results"
    result = invoke("compare", "8b4cd4b0", "latest", folder=runs.parent)
    assert result.text.startswith("PASS")
    assert (
        'The runs in "promptlens_results" are "8b4cd4b0"'
        in invoke("compare", "8b", "latest", folder=runs.parent).text
    )


def test_an_aborted_run_never_passes_even_against_itself():
    _, aborted, _ = sample("inspect/partial")
    assert "incomplete-run" in compare(aborted, aborted, "--max-lost", "100%").gates


def test_inspect_shows_what_was_understood():
    result = invoke("inspect", sample("inspect/errors")[1])
    assert result.code == 0
    assert "read as Inspect AI" in result.text
    assert "Unscored: 0" not in result.text


def document(name, side="baseline"):
    """One side of a pair whose file is JSON, to edit."""
    path = sample(name)[side == "candidate"]
    return json.loads((next(path.rglob("*.json")) if path.is_dir() else path).read_text())


def edited(original, old, new):
    text = json.dumps(original)
    assert old in text
    return json.loads(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("inspect/agent", ["250000", "wrong amount"]),
        ("inspect/reducer", ["max of 3 epochs: I, I, I"]),
        ("inspect/judge-changed", ["judge-old", "judge-new"]),
        ("promptfoo/agent", ["250000", "Follows the policy.", "Hello"]),
        ("deepeval/repeats", ["250000", "not ok"]),
        ("deepeval/spans", ["lookup: Exact"]),
        ("deepeval/expectations", ["must: be ok"]),
        ("pytest/reruns", ["This is attempt 3."]),
    ],
)
def test_the_comment_shows_what_happened(name, shown):
    text = re.sub(r"</?(ins|del|b)>", "", compare(*sample(name)[:2]).markdown)
    assert [words for words in shown if words not in text] == []


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("promptfoo/agent", '[{"type": "equals", "value": "ok"}]', "[]"),
        ("promptfoo/agent", '"q": "empty"', '"q": "easier"'),
        ("promptfoo/agent", "file://judge.js", "openai:gpt-4o"),
        ("promptfoo/agent", '"threshold": 0.5', '"threshold": 0.1'),
        ("deepeval/spans", '"threshold": 0.5', '"threshold": 0.1'),
        ("deepeval/spans", '"evaluationModel": "judge"', '"evaluationModel": "other"'),
        ("deepeval/expectations", "be ok", "be anything"),
        ("deepeval/g-eval", "It makes no promise.", ""),
        ("deepeval/g-eval", "0-4: Rude", "0-1: Rude"),
        ("deepeval/g-eval", "more than ten", "more than a thousand"),
        ("deepeval/spans", '"flaky": false, "success"', '"flaky": true, "success"'),
        ("pydantic-evals/main", '"value": "12 weeks"', '"value": "weeks"'),
        ("pydantic-evals/main", '{"name": "Judge"', '{"name": "KindJudge"'),
        ("promptlens/main", "Mentions: reverse", "Anything"),
        ("promptlens/main", '"judge_model": "judge"', '"judge_model": "other"'),
    ],
)
def test_an_edit_of_the_test_needs_review(name, old, new):
    before = document(name)
    assert compare(before, before).verdict == "pass"
    assert compare(before, edited(before, old, new)).verdict == "review"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/srv/app", "/home/runner/work"),
        ("[REDACTED]", "another-key"),
        ("Be brief.", "Be thorough."),
    ],
)
def test_promptfoo_paths_keys_and_prompts_are_no_edit_of_the_test(old, new):
    before = document("promptfoo/agent")
    assert compare(before, edited(before, old, new)).verdict == "pass"


def test_an_id_that_promptfoo_computes_on_each_run_is_no_edit_of_the_test():
    runs = [document("promptfoo/agent"), document("promptfoo/agent")]
    for run in runs:
        for row in run["results"]["results"]:
            row["testCase"]["options"]["transformVars"] = "({...vars, thread: context.uuid})"
            row["testCase"]["vars"]["thread"] = str(uuid.uuid4())
    assert compare(*runs).verdict == "pass"


@pytest.mark.parametrize(
    ("pattern", "old", "new", "verdict"),
    [
        ("samples_*", '"target": "reverse"', '"target": "charge"', "review"),
        ("results_*", "^Answer: (.+)$", "(.+)", "review"),
        ("samples_*", '"arg_0": "', '"arg_0": "Think first. ', "pass"),
    ],
)
def test_lm_eval_targets_and_filters_are_the_test(tmp_path, pattern, old, new, verdict):
    baseline = SAMPLES / "lm-eval/two-filters/baseline"
    path = next(shutil.copytree(baseline, tmp_path / "run").rglob(pattern))
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert compare(baseline, tmp_path).verdict == verdict


def counting(name, value):
    """A promptfoo run of 20 passing tests, each with one assertion of weight 0."""
    run = document("promptfoo/agent")
    row = run["results"]["results"][0] | {"namedScores": {name: value}}
    assertions = [{"type": "javascript", "value": "count()", "metric": name, "weight": 0}]
    tests = [{"description": f"q{number}", "assert": assertions} for number in range(20)]
    run["results"]["results"] = [row | {"testCase": test} for test in tests]
    return run


@pytest.mark.parametrize(
    ("name", "before", "after", "verdict"),
    [
        ("false_positives", 1, 0, "pass"),
        ("false_positives", 0, 1, "block"),
        ("detours", 1, 0, "review"),
        ("detours", 0, 1, "review"),
    ],
)
def test_a_promptfoo_counter_is_not_assumed_to_be_good(name, before, after, verdict):
    assert compare(counting(name, before), counting(name, after)).verdict == verdict


def test_a_derived_metric_is_compared_once_it_has_a_direction():
    before = document("promptfoo/agent")
    after = edited(before, '"hit_share": 1', '"hit_share": 0.5')
    unasked = compare(before, after)
    assert unasked.verdict == "pass"
    assert "hit_share" in invoke("inspect", sample("promptfoo/agent")[0]).text
    asked = compare(before, after, settings='[metrics.hit_share]\ndirection = "higher"')
    assert asked.verdict == "block"


@pytest.mark.parametrize(
    ("name", "cached"),
    [("promptfoo/agent", [False, False, True]), ("inspect/cached", [True, True])],
)
def test_answers_from_a_cache_are_marked(name, cached):
    [table] = load(sample(name)[1]).tables
    assert table.cached == cached


def test_promptfoos_cached_answers_have_no_cost_and_no_latency(tmp_path):
    run = json.loads(sample("promptfoo/agent")[1].read_text())
    for row in run["results"]["results"]:
        row |= {"cost": 2, "latencyMs": 100}
    [table] = load(tmp_path / put(tmp_path, "run", run)).tables
    assert table.usage["cost_usd"] == [2, 2, None]
    assert table.usage["latency_ms"] == [100, 100, None]


def test_a_metric_that_deepeval_calls_flaky_does_not_decide_whether_its_case_passed(tmp_path):
    def run(flaky):
        metrics = [
            {"name": "Tone", "score": 0.1, "success": False, "flaky": flaky},
            {"name": "Facts", "success": False, "error": "The judge timed out."},
        ]
        return {"testCases": [{"name": "a", "success": False, "metricsData": metrics}]}

    def passed(flaky):
        [table] = load(tmp_path / put(tmp_path, "run", run(flaky))).tables
        return table.outcomes["passed"][0]

    assert passed(flaky=False) == 0
    assert math.isnan(passed(flaky=True))


def test_the_judges_tokens_are_not_the_systems():
    """The candidate's judge used 900 tokens in place of 100. The system used 10 on both sides."""
    [table] = load(sample("inspect/judge-changed")[1]).tables
    assert table.usage["tokens"] == [10, 10]


def test_an_inspect_log_that_failed_and_was_not_retried_still_counts():
    baseline, candidate, _ = sample("inspect/retry")
    assert "incomplete-run" in compare(baseline, min(candidate.iterdir())).gates


def inspect_log(*samples, **header):
    return {"status": "success", "eval": {"task": "t", **header}, "plan": {}, "samples": samples}


def test_shuffled_choices_are_no_edit_of_the_test():
    def question(choices, target):
        scores = {"choice": {"value": "C"}}
        return inspect_log({"id": "q", "choices": choices, "target": target, "scores": scores})

    before = question(["yes", "no"], "A")
    assert compare(before, question(["no", "yes"], "B")).verdict == "pass"
    assert compare(before, question(["no", "yes"], "A")).verdict == "review"


def test_an_inspect_log_with_no_sample_selected_is_set_aside(tmp_path):
    log = inspect_log({"id": "q", "scores": {"match": {"value": "C"}}})
    put(tmp_path, "first", log)
    put(tmp_path, "second", inspect_log(task="other", dataset={"sample_ids": []}))
    assert compare(log, tmp_path).counts == {"unchanged": 1}


def test_an_edit_inside_a_text_file_is_shown_and_a_scripts_value_or_an_error_is_none():
    baseline, candidate, _ = sample("promptfoo/text-files")
    result = compare(baseline, candidate)
    assert result.findings == {"rubric": "edited", "text": "lost"}
    assert "rubric.txt: Is in English" in result.text
    assert "edited" not in result.text.partition("no result (was pass)")[2]
    rechecked = compare(baseline, candidate, rechecks=[document("promptfoo/text-files")])
    assert rechecked.findings == {"rubric": "edited"}


def test_neither_a_judges_own_steps_nor_its_error_is_an_edit_of_g_eval():
    baseline, candidate, _ = sample("deepeval/g-eval")
    result = compare(baseline, candidate, "--max-lost", "1")
    assert result.findings == {"refund": "lost"}
    assert "edited" not in result.markdown
    assert compare(baseline, candidate, rechecks=[document("deepeval/g-eval")]).verdict == "pass"


def test_a_case_that_deepeval_calls_flaky_does_not_block_by_its_severity():
    before, after = document("deepeval/flaky"), document("deepeval/flaky", "candidate")
    assert compare(before, after).verdict == "review"
    steady = [edited(run, '"flaky": true', '"flaky": false') for run in (before, after)]
    assert compare(*steady).verdict == "block"


@pytest.mark.parametrize("name", [name for name in PAIRS if name.startswith("promptfoo/")])
def test_a_run_read_without_text_has_the_same_cases_and_results(name):
    def columns(text):
        [table] = load_side(sample(name)[1], Settings(), text=text).tables
        return repr(replace(table, evidence=None, other_ids=None, expected=None))

    assert columns(text=False) == columns(text=True)


def test_promptfoo_indentation_is_no_edit_of_the_test():
    assert compare(sample("promptfoo/agent")[0], document("promptfoo/agent")).verdict == "pass"


def test_a_promptlens_table_that_was_saved_again_is_still_its_own():
    [path] = (SAMPLES / "promptlens/errors/baseline").rglob("results.csv")
    saved_again = f"Monday's run\n\n{path.read_text()}"
    assert compare(saved_again, saved_again).counts == compare(path, path).counts
    assert "read as PromptLens CSV" in compare(saved_again, saved_again).text
