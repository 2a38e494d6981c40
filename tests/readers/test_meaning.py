"""A field's role comes from whole words. Anything else is asked about, and never guessed."""

import re
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.command import compare, put, suite

NAMES = [f"case-{letter}" for letter in "abcdefghijkl"]

HIGHER = "recall@5 hit_at_5 bertscore_f1 eval_accuracy mAP50 rougeL passRate pass@1 nDCG@10"
HIGHER += " P@5 R@10 p_at_1 P@50 AP@k HR@5 risk_accuracy"
HIGHER += " strategy_score f1_macro date_accuracy token_f1 exactMatch true_positive_rate"
LOWER = "val_wer mean_absolute_error false_positives eval_loss hallucinationCount brier_score"
LOWER += " error_rate numFailed"
NOT_QUALITY = "eval_steps_per_second latency_p95_ms inference_s acc_stderr total_tokens cost_usd"
NOT_QUALITY += " created_at run_id seed top_k cache_hit_rate score_threshold"
UNKNOWN = "attack_success_rate toxicity_score refusal_rate fallbackRate accuracy_drop regret"
UNKNOWN += " no_errors max_score scoreboard glossary on_time_rate gini_index"


def moved(name):
    """Totals in which one number rises."""
    return compare({"f1": 0.5, name: 0.2}, {"f1": 0.5, name: 0.6})


@pytest.mark.parametrize("name", HIGHER.split())
def test_names_for_which_higher_is_better(name):
    assert moved(name).counts == {"improved": 1}


@pytest.mark.parametrize("name", LOWER.split())
def test_names_for_which_lower_is_better(name):
    assert moved(name).verdict == "block"


@pytest.mark.parametrize("name", NOT_QUALITY.split())
def test_names_that_are_not_quality(name):
    result = moved(name)
    assert (result.verdict, result.counts) == ("pass", {"unchanged": 1})


@pytest.mark.parametrize("name", UNKNOWN.split())
def test_names_that_are_asked_about(name):
    result = moved(name)
    assert result.report["code"] == "ambiguous"
    assert name in result.text


def test_a_direction_under_its_exact_name_makes_a_timing_a_score():
    def verdict(name):
        rule = f'[metrics."{name}"]\ndirection = "lower"'
        return compare({"f1": 1, "p95_ms": 1}, {"f1": 1, "p95_ms": 9}, settings=rule).verdict

    assert (verdict("p95_ms"), verdict("p*")) == ("block", "pass")


def test_a_tools_own_metric_gets_its_direction_from_its_name():
    def run(value):
        cases = [
            {
                "name": name,
                "assertions": {},
                "task_duration": 1,
                "scores": {"wer": {"value": value}},
            }
            for name in NAMES
        ]
        return {"cases": cases}

    assert compare(run(0.1), run(0.5)).counts == {"regressed": 12}


def test_timestamps_and_positions_are_told_by_their_values():
    def run(start, inserted):
        names = [*inserted, *NAMES]
        return [
            {"id": name, "passed": True, "when": start + n, "line": n}
            for n, name in enumerate(names)
        ]

    assert compare(run(1_790_000_000, []), run(1_790_009_000, ["new"])).verdict == "pass"


def test_a_uuid_gives_way_to_a_name_or_the_input():
    def run(field):
        return [{"id": str(uuid.uuid4()), field: name, "passed": True} for name in NAMES]

    for field in ("task_id", "question"):
        result = compare(run(field), run(field))
        assert (result.verdict, result.counts) == ("pass", {"unchanged": 12})


def test_a_message_beside_a_failure_is_an_outage_only_if_a_provider_wrote_it():
    def failed(message):
        return [row | {"passed": False, "error": message} for row in suite(1)]

    assert compare(suite(2), failed("expected 200, got 500") + suite(2)[1:]).counts["regressed"]
    assert compare(suite(2), failed("429 Too Many Requests") + suite(2)[1:]).counts["unscored"]


def test_a_row_passes_only_when_all_its_flags_do():
    def run(verdict):
        return [{"id": name, "success": True, "verdict": verdict} for name in NAMES]

    assert compare(run("PASS"), run("FAIL")).verdict == "block"


def test_a_verdict_that_contradicts_the_pass_flag_is_not_passed_over():
    assert compare(suite(verdict="PASS"), suite(verdict="FAIL")).verdict == "review"


def test_a_partial_verdict_is_between_right_and_wrong():
    def run(*verdicts):
        return [{"id": name, "verdict": one} for name, one in zip(NAMES, verdicts, strict=False)]

    result = compare(run("correct", "partial", "partial"), run("partial", "wrong", "correct"))
    assert (sorted(result.ids("regressed")), result.ids("improved")) == (NAMES[:2], NAMES[2:3])


def test_checks_tool_calls_turns_and_the_grader_reach_the_reviewer():
    def run(passed, amount, grader):
        return suite(
            1,
            failing=[] if passed else [0],
            grader=grader,
            checks=[{"name": "within policy", "passed": passed, "reason": f"paid {amount}"}],
            tool_calls=[{"function": {"name": "refund", "arguments": {"cents": amount * 100}}}],
            turns=[{"role": "user", "content": "Hello"}, {"role": "user", "content": "Refund me"}],
        )

    markdown = compare(run(True, 25, "judge-a"), run(False, 77, "judge-b")).markdown
    text = re.sub("<[^>]+>", "", markdown)
    for shown in ("within policy", "paid 77", "7700", "Refund me", "judge-b"):
        assert shown in text


def test_a_cached_result_does_not_clear_a_failure(tmp_path):
    def rechecked(cached):
        recheck = tmp_path / put(tmp_path, "recheck", suite(1, cached=cached))
        return compare(suite(critical=[0]), suite(failing=[0], critical=[0]), "--recheck", recheck)

    assert rechecked(True).verdict == "block"
    assert rechecked(False).verdict != "block"


WORDS = "zorp blick fane quux strategy scoreboard rate total item alpha check eval".split()
MADE_UP = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(
    lambda words: "_".join([*words, "wug"])
)
KNOWN = st.sampled_from(["accuracy", "correct", "score", "recall@5", "passed"])
HOLDERS = st.lists(MADE_UP | st.sampled_from(["metrics", "result", "judge", "[]"]), max_size=3)
CHANGES = st.sampled_from([(0.9, 0.2), (7, 2), (True, False), ("yes", "no"), ("PASS", "FAIL")])
LAYOUTS = st.sampled_from(
    [
        lambda rows: rows,
        lambda rows: {"accuracy": 1, "results": rows},
        lambda rows: {"zorp": {"blick": rows}, "workers": 4},
        lambda rows: {"suites": [{"name": "qa", "status": "success", "cases": rows}]},
        lambda rows: {row["case_id"]: row for row in rows},
        lambda rows: {"accuracy": 1, **{k: v for k, v in rows[0].items() if k != "case_id"}},
    ]
)


@settings(max_examples=200)
@given(name=MADE_UP | KNOWN, holders=HOLDERS, change=CHANGES, layout=LAYOUTS, beside=st.booleans())
def test_whatever_gets_worse_across_the_cases_is_never_a_plain_pass(
    name, holders, change, layout, beside
):
    def run(value):
        field = {name: value}
        for holder in holders:
            field = {"list": [field, field]} if holder == "[]" else {holder: field}
        outcome = {"f1": 0.5} if beside else {}
        return layout([{"case_id": case, **outcome, **field} for case in NAMES])

    result = compare(run(change[0]), run(change[1]))
    assert result.code == 1 or result.verdict != "pass"
    if name.endswith("wug") and result.code != 1:
        assert result.counts.keys() <= {"unchanged", "unscored"}
