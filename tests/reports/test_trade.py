"""What a reviewer weighs beside the findings, and sees without opening a fold."""

import pytest

from tests.command import compare, suite
from tests.core.suites import against, on_models, steady
from tests.readers.test_context import inspect_log
from tests.reports import scenes
from tests.reports.test_comment import in_the_open


def trade(result):
    lines = {line["about"]: line["text"] for line in result.report["trade"]}
    for about in lines:
        assert f"**{about}:**" in in_the_open(result.markdown)
        assert f"{about}: {lines[about]}" in result.text
    return lines


def with_top(**texts):
    return {**texts, "cases": suite()}


def test_a_model_swap_shows_what_it_broke_what_it_fixed_and_what_it_saves():
    comment = in_the_open(scenes.model_swap().markdown())
    assert "3 cases (`refund-18`, `refund-42`, `refund-6`) failed" in comment
    assert "The model changed from `gpt-5` to `gpt-5-nano`" in comment
    assert "2 cases (`billing-3`, `billing-9`) failed every run of the base branch" in comment
    assert "The cost per case fell by 94%" in comment
    assert "All 3 findings are in the cases tagged `refund`" in comment


def test_a_case_that_passes_now_and_then_on_the_base_branch_did_not_get_better():
    base_runs = [suite(failing=[0, 1]), suite(failing=[0]), suite(failing=[0, 1])]
    assert trade(against(base_runs, suite())) == {
        "Better": '1 case ("c0") failed every run of the base branch, and now passes.'
    }


def test_a_case_that_passes_because_its_test_was_edited_did_not_get_better():
    before, after = suite(failing=[0], expected="Yes"), suite(expected="Yes")
    after[0]["expected"] = "No"
    assert trade(compare(before, after)) == {}


@pytest.mark.parametrize(
    ("base_runs", "now", "line"),
    [
        ([1000, 1010, 990], 1300, "The latency rose by 30%, from 1 s to 1.3 s."),
        ([1000, 1010, 990], 1200, None),
        ([1000, 1400, 900, 1500], 1400, None),
        ([2, 2, 2], 6, None),
    ],
    ids=["a rise", "under a quarter", "as runs differ anyway", "some milliseconds"],
)
def test_latency_is_told_where_it_moved_by_a_quarter_and_beyond_noise(base_runs, now, line):
    result = against([suite(latency_ms=value) for value in base_runs], suite(latency_ms=now))
    assert trade(result).get("Cost and speed") == line


def test_findings_that_are_spread_out_have_no_place():
    def tagged(failing=()):
        return [row | {"tags": [f"t{n % 2}"]} for n, row in enumerate(suite(failing=failing))]

    assert trade(against([tagged()] * 8, tagged(range(5)))) == {}
    assert "t0" in trade(against([tagged()] * 8, tagged([0, 2, 4, 6, 7])))["Where"]


def test_a_model_within_its_usual_range_is_not_worse_because_another_broke():
    base_runs = [on_models(run, run) for run in steady(size=40)]
    result = against(base_runs, on_models(suite(40, range(12)), suite(40, [30])))
    assert [each["pass_rate"]["beyond_noise"] for each in result.report["models"]] == [True, False]
    assert '12 of the 13 findings are with the model "m0"' in trade(result)["Where"]


@pytest.mark.parametrize("flags", [(), ("--no-show-text",)])
def test_the_served_model(flags):
    result = compare(inspect_log("snapshot-1"), inspect_log("snapshot-2"), *flags)
    assert result.verdict == "pass"
    assert trade(result) == {
        "Changed": 'The served model changed from "snapshot-1" to "snapshot-2".'
    }


@pytest.mark.parametrize(
    ("base_runs", "is_told"),
    [("a", True), ("aaa", True), ("accc", True), ("acde", False), ("b", False)],
)
def test_a_text_at_the_top_is_news_if_it_was_steady(base_runs, is_told):
    result = against([with_top(index=text) for text in base_runs], with_top(index="b"))
    assert result.verdict == "pass"
    assert trade(result) == ({"Changed": '"index" changed from "a" to "b".'} if is_told else {})


@pytest.mark.parametrize(
    "texts",
    [
        {"run_name": "brave-otter"},
        {"git_commit": "1a2b3c4"},
        {"started_at": "Monday"},
        {"when": "2027-01-02T10:00:00Z"},
        {"batch": "123e4567-e89b-12d3-a456-426614174000"},
        {"dataset": "/home/runner/old"},
    ],
    ids=lambda texts: next(iter(texts)),
)
def test_the_name_time_commit_and_folder_of_a_run_are_no_news(texts):
    result = compare(with_top(**dict.fromkeys(texts, "old")), with_top(**texts))
    assert (result.verdict, trade(result)) == ("pass", {})


@pytest.mark.parametrize("field", ["judge", "dataset_version", "rubric"])
def test_a_changed_judge_or_data_set_asks_for_review(field):
    result = compare(with_top(config={field: "a"}), with_top(config={field: "b"}))
    assert result.verdict == "review"
    assert result.reason.startswith(f'"config.{field}" changed from "a" to "b"')


@pytest.mark.parametrize(
    ("field", "text", "flags"),
    [
        ("password", "correct horse", ()),
        ("prompt", "horse " * 50, ()),
        ("a", "horse", ["--no-show-text"]),
    ],
    ids=["secret", "long", "show-text is off"],
)
def test_a_changed_text_that_cannot_be_shown_is_named(field, text, flags):
    result = compare(with_top(**{field: f"{text} 1"}), with_top(**{field: f"{text} 2"}), *flags)
    assert trade(result) == {"Changed": f'"{field}" changed.'}
    assert "horse" not in f"{result}"
