"""The rules for home-made files, each on several kinds of file. `v` is 1, or 0 for a broken run."""

import pytest

from tests.command import compare, put

NAMES = ["kettle", "lantern", "saddle", "anchor", "violin", "compass", "teapot", "ladder"]


def rows(row):
    return [row(name) for name in NAMES]


def cases(**fields):
    return rows(lambda name: {"id": name, **fields})


def table(header, *lines):
    return "\n".join([header, *(line for row in lines for line in rows(row))]) + "\n"


# Rows are cases.


@pytest.mark.parametrize(
    "fields", [{"avg_sim": 0.6}, {"mean_score": 0.6}, {"hit_rate": 0.5, "faithfulness": 0.9}]
)
def test_an_average_in_a_row_does_not_make_it_a_total(fields):
    before = rows(lambda name: {"name": name, "keyword_hit": 1, **fields})
    after = [before[0] | {"keyword_hit": 0}, *before[1:]]
    assert compare(before, after).verdict == "review"


@pytest.mark.parametrize(
    "row",
    [
        lambda name, value: {"task": name, "accuracy": value},
        lambda name, value: {"retriever": name, "n": 50, "mrr": value},
        lambda name, value: {"model": name, "mrr": value},
    ],
    ids=["rates by task", "a number of cases", "one row for each model"],
)
def test_any_drop_in_a_row_of_totals_blocks(row):
    before = rows(lambda name: row(name, 0.9))
    assert compare(before, [row(NAMES[0], 0.8), *before[1:]]).gates == ["max-regression"]


@pytest.mark.parametrize("size", [{"support": 130}, {}])
def test_classes_with_counts_of_predictions_are_no_cases(size):
    def run(accuracy):
        classes = {name: {"predicted": 131, "recall": 0.5, **size} for name in NAMES}
        return {"accuracy": accuracy, "per_class": classes}

    assert compare(run(0.9), run(0.6)).gates == ["max-regression"]


# The id.

NAMED_BY = {
    "the only text": lambda v: table("utterance,passed", lambda name: f"A {name}?,{v}"),
    "the first text": lambda v: table("image,guess,ok", lambda name: f"{name},{name}{v},{v}"),
    "a text after a label": lambda v: table("level,file,ok", lambda name: f"hard,{name},{v}"),
    "an id after the answer": lambda v: rows(lambda n: {"said": f"{n}{v}", "doc_id": n, "ok": v}),
    "no time": lambda v: rows(
        lambda n: {"at": f"2026-01-1{v}T10:0{NAMES.index(n)}", "model": n, "ok": v == 1}
    ),
    "no run": lambda v: rows(lambda n: {"run_name": f"{v}-{n}", "ref": n, "ok": v}),
    "a column with no name": lambda v: table(",ok", lambda name: f"{name},{v}"),
    "two fields": lambda v: rows(
        lambda n: {"topic": "abbbcccd"[NAMES.index(n)], "part": "xxyzxyzx"[NAMES.index(n)], "ok": v}
    ),
    "a number": lambda v: rows(lambda n: {"idx": NAMES.index(n), "ok": v}),
}


@pytest.mark.parametrize("kind", NAMED_BY)
def test_the_field_that_tells_the_rows_apart_names_the_case(kind):
    result = compare(NAMED_BY[kind](1), NAMED_BY[kind](0))
    assert (result.verdict, result.counts) == ("block", {"regressed": 8})


def test_a_text_that_names_the_case_is_hidden_with_the_other_texts():
    write = NAMED_BY["the only text"]
    assert "kettle" not in compare(write(1), write(0), settings="show-text = false").markdown


@pytest.mark.parametrize("header", ["pipeline,query", "top_k,id", "pipeline,utterance"])
def test_a_further_field_that_tells_repeats_apart_is_the_model(header):
    def run(v):
        return table(f"{header},recall", lambda name: f"3,{name},1", lambda name: f"5,{name},{v}")

    def as_words(text):
        is_text = header.startswith("pipeline")
        return text.replace("\n3,", "\nthree,").replace("\n5,", "\nfive,") if is_text else text

    result = compare(as_words(run(1)), as_words(run(0)))
    assert (result.verdict, result.counts) == ("block", {"regressed": 8, "unchanged": 8})
    assert len(result.report["models"]) == 2


def test_a_set_up_stands_beside_the_model():
    both = [row | {"model": "m", "mode": mode} for mode in ("rag", "plain") for row in cases(ok=1)]
    models = [model["model"] for model in compare(both, both).report["models"]]
    assert models == ["m / plain", "m / rag"]


@pytest.mark.parametrize("key", ["name", "model"])
def test_a_model_that_is_an_object_is_known_by_its_name(key):
    before, after = (cases(ok=1, model={key: "small", "latency_ms": time}) for time in (10, 20))
    result = compare(before, after)
    assert result.verdict == "pass"
    assert [model["model"] for model in result.report["models"]] == ["small"]


def test_a_category_that_tells_repeats_apart_is_part_of_the_id():
    def run(v):
        return cases(category="law", ok=1) + cases(category="tax", ok=v)

    assert "tax/kettle" in compare(run(1), run(0)).ids("regressed")


def test_with_repeats_no_field_is_a_set_up():
    both = cases(mode="a", ok=1) + cases(mode="b", ok=1)
    assert compare(both, both, "--repeats").counts == {"unchanged": 8}


# Beside a pass flag.

SCORES = [
    lambda v: {"score": v},
    lambda v: {"faithfulness_score": v},
    lambda v: {"overall_score": v},
    lambda v: {"judge": {"score": v}},
    lambda v: {"retrieval": {"recall": v}},
    lambda v: {"judgeReply": {"scores": {"logic": v}}},
    lambda v: {"checks": [{"name": "cites", "passed": v == 1}]},
]
THE_SYSTEMS_OWN = [
    lambda v: {"best_chunk_score": v},
    lambda v: {"top_similarity": v},
    lambda v: {"similarity": [v, v]},
    lambda v: {"reranker": {"score": v}},
    lambda v: {"guardrail": {"passed": v == 1}},
    lambda v: {"rules": [{"code": "age", "passed": v == 1}]},
    lambda v: {"trace": {"quality": v, "scores": {"a": v}}},
]


@pytest.mark.parametrize("fields", SCORES)
def test_beside_a_pass_flag_a_known_measure_is_a_score(fields):
    good, bad = cases(passed=True, **fields(1)), cases(passed=True, **fields(0))
    assert (compare(good, bad).verdict, compare(bad, good).verdict) == ("block", "pass")


@pytest.mark.parametrize("flag", ["passed", "match"])
@pytest.mark.parametrize("fields", THE_SYSTEMS_OWN)
def test_beside_a_pass_flag_what_may_be_the_systems_own_is_unknown(fields, flag):
    result = compare(cases(**{flag: True}, **fields(1)), cases(**{flag: True}, **fields(0)))
    assert (result.verdict, result.counts) == ("review", {"unchanged": 8})


@pytest.mark.parametrize(
    ("beside", "flags", "settings"),
    [
        ({}, [], None),
        ({"status": "ok"}, [], None),
        ({"passed": True}, ["--field", "scores.tone=tone_score"], None),
        ({"passed": True}, [], '[metrics."*_score"]\nmax-regression = 0.1'),
    ],
    ids=["no flag", "a status", "--field", "a limit"],
)
def test_otherwise_a_name_with_score_is_a_score(beside, flags, settings):
    good, bad = cases(tone_score=1, **beside), cases(tone_score=0, **beside)
    assert compare(good, bad, *flags, settings=settings).verdict == "block"


@pytest.mark.parametrize(
    "fields",
    [
        {"false_positive": False, "spotted": True},
        {"false_positive": False, "bugs_spotted": 2},
        {"json_ok": True, "spotted": True},
    ],
)
def test_no_pass_rate_is_made_where_an_unknown_field_may_be_the_outcome(fields):
    assert "pass rate" not in compare(cases(**fields), cases(**fields)).text


@pytest.mark.parametrize("bad", ["fail:wrong-total", "fail_wrong_total", "Failed (too slow)"])
def test_a_verdict_may_have_a_cause_and_stand_beside_other_words(bad):
    other = [{"id": "other", "outcome": "refused:unsafe-edit"}]
    result = compare(cases(outcome="pass") + other, cases(outcome=bad) + other)
    assert (result.verdict, result.counts) == ("block", {"regressed": 8, "unscored": 1})


def test_a_pass_that_becomes_another_word_is_not_passed_over():
    before = cases(outcome="pass", score=1)
    after = before[:2] + cases(outcome="refused", score=1)[2:]
    assert compare(before, after).verdict in ("review", "block")


def test_beside_an_outcome_a_list_of_scores_is_neither_trials_nor_a_score():
    before, after = (cases(recall=1, scores=[value, 0.2]) for value in (0.9, 0.3))
    assert compare(before, after).verdict == "review"


def test_usage_with_a_unit_is_no_score_even_under_scores():
    before, after = (cases(scores={"tone": 1, "latency_ms": time}) for time in (10, 90))
    assert compare(before, after).verdict == "pass"


def test_a_case_with_an_expected_answer_is_not_split_into_its_calls():
    run = {"clear": cases(expected="tax", recall=1, calls=[{"prompt_id": "p", "ok": True}])}
    assert 'id from "id"' in compare(run, run).text


@pytest.mark.parametrize(
    "write",
    [
        lambda own: cases(**own, marks={"tone": {"score": 1, "ok": True}}),
        lambda own: cases(**own, marks=[{"id": "tone", "ok": True}]),
        lambda own: rows(lambda name: {"name": name, **own, "marks": {"tone": {"ok": True}}}),
        lambda own: dict.fromkeys(NAMES, own | {"marks": {"tone": {"ok": True}}}),
    ],
    ids=["by key", "in a list", "beside a name", "in cases by key"],
)
@pytest.mark.parametrize("own", [lambda v: {"route_correct": v}, lambda v: {"metrics": {"f1": v}}])
def test_a_case_with_a_measure_of_its_own_is_not_split_into_its_judgements(write, own):
    before, after = ({"cases": write(own(v))} for v in (1, 0))
    result = compare(before, after)
    assert (result.verdict, result.counts) == ("block", {"regressed": 8})


def test_nor_is_a_case_with_an_unknown_flag_of_its_own():
    before, after = (cases(polite=v, marks={"tone": {"ok": True}}) for v in (True, False))
    assert compare(before, after).verdict == "review"


@pytest.mark.parametrize("totals", [{"total": 8, "accuracy": 1}, {"summary": {"accuracy": 1}}])
def test_a_suite_with_totals_of_its_own_is_split_into_its_cases(totals):
    run = {"suites": [{"id": "qa", **totals, "log": cases(passed=True)}]}
    assert compare(run, run).counts == {"unchanged": 8}


def test_metrics_with_a_value_and_a_pass_mark_are_totals():
    def run(value):
        return {
            "metrics": {
                name: {"value": value if name == "f1" else 1, "pass": True}
                for name in ("f1", "tone")
            }
        }

    assert compare(run(0.9), run(0.8)).gates == ["max-regression"]


def test_a_fraction_may_have_decimals():
    before, after = (table("id,score", lambda name, v=v: f"{name},{v}/10") for v in (8.5, 2.5))
    assert compare(before, after).verdict == "block"


# Nothing that moved is passed over.


@pytest.mark.parametrize(
    "fields",
    [
        lambda v: {"sets": {"qa": {"results": [{"mean": v}]}}},
        lambda v: {"tests": {"mean": v}},
        lambda v: {"seed_1": {"mean": v}},
        lambda v: {"at": {"5": v}},
        lambda v: {"total": v},
        lambda v: {"skipped": 20 * v},
    ],
)
def test_a_total_is_asked_about_wherever_it_is(fields):
    result = compare({"errors": 0, **fields(0.95)}, {"errors": 0, **fields(0.3)})
    assert result.report["code"] == "ambiguous"


def test_a_total_in_a_case_is_not_taken_for_a_number_of_cases():
    assert compare(cases(passed=True, total=9), cases(passed=True, total=2)).verdict == "review"


@pytest.mark.parametrize(
    "fields", [{"parse_failure_count": 0}, {"status": "ok"}, {"question": "Why?", "steps": 3}]
)
@pytest.mark.parametrize("in_a_folder", [False, True])
def test_a_files_own_totals_count_where_its_rows_have_no_outcome(tmp_path, fields, in_a_folder):
    def run(recall):
        content = {"qa": {"cases": cases(**fields), "summary": {"recall": recall}}}
        put(tmp_path, f"{recall}/results.json", content)
        return tmp_path / str(recall) if in_a_folder else content

    assert compare(run(1), run(0.5)).gates == ["max-regression"]
    assert compare(run(1), run(1)).verdict == "pass"


@pytest.mark.parametrize(
    ("fields", "settings"),
    [({"wer": 0.1}, None), ({"steps": 3}, '[metrics."st*"]\ndirection = "lower"')],
)
def test_they_do_not_count_where_the_rows_have_one(fields, settings):
    before, after = ({"cases": cases(**fields), "recall": recall} for recall in (0.9, 0.89))
    assert compare(before, after, settings=settings).counts == {"unchanged": 8}


@pytest.mark.parametrize(
    "about",
    [
        lambda name: {"config": {"judge": name}},
        lambda name: {"judge": {"model": name}},
        lambda name: {"dataset": name},
        lambda name: {"judge_model": name},
        lambda name: {"metadata": {"dataset_version": name}},
    ],
)
def test_totals_from_another_judge_or_data_set_need_review(about):
    result = compare({"recall": 0.8, **about("first")}, {"recall": 0.9, **about("second")})
    assert result.verdict == "review"
    assert "second" in result.text


def test_totals_beside_rows_with_no_outcome_keep_their_data_set():
    before, after = ({"recall": 1, "dataset": name, "cases": cases(error="")} for name in "ab")
    assert compare(before, after).verdict == "review"


def test_a_data_set_in_another_folder_is_the_same():
    before, after = ({"recall": 0.8, "dataset": f"/{job}/qa.csv"} for job in "ab")
    assert compare(before, after).verdict == "pass"


# A run that measured nothing.


@pytest.mark.parametrize(
    "fields",
    [
        {"score": 0, "judge_failed": True},
        {"score": 0, "grader_error": "no reply"},
        {"score": 0, "judge": {"parse_error": True}},
        {"score": 0, "output": None, "reason": "connect ECONNREFUSED"},
        {"score": 1, "output": "Paris", "reason": "Judge error: 429 Too Many Requests"},
        {"score": 0, "output": "[ERROR] Request timed out."},
    ],
)
def test_a_row_that_measured_nothing_is_unscored(fields):
    before = cases(score=4)
    result = compare(before, cases(**fields)[:4] + before[4:])
    assert result.counts == {"unscored": 4, "unchanged": 4}


@pytest.mark.parametrize(
    "fields",
    [
        {"output": "Your request timed out, so try again."},
        {"output": "No idea.", "reason": "The agent gave up at 429 Too Many Requests"},
        {"reason": "Error: wrong city"},
        {"judge_failed": False},
    ],
)
def test_a_failure_that_is_only_about_an_outage_is_a_failure(fields):
    assert compare(cases(passed=True), cases(passed=False, **fields)).counts == {"regressed": 8}


def test_a_run_of_outages_is_refused_with_one_of_them():
    result = compare(cases(score=1), cases(score=0, reason="Error: connect ECONNREFUSED"))
    assert result.report["code"] == "nothing-compared"
    assert "ECONNREFUSED" in result.text


def graded(*scores, reason="Fine."):
    pairs = zip(NAMES, scores, strict=True)
    return [{"id": name, "score": score, "reason": reason} for name, score in pairs]


def test_one_score_and_one_reason_for_every_case_needs_review():
    varied, full = [2, 5] * 4, [5] * 8
    result = compare(graded(*varied), graded(*full, reason="No judge is set up."))
    assert result.verdict == "review"
    assert "Check that the judge ran" in result.text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (graded(*[2, 5] * 4), graded(*[5] * 8)),
        (graded(*[4] * 8), graded(*[5] * 8, reason="Good.")),
        (graded(*[2, 5] * 4), graded(*[5] * 8, reason=None)),
        (graded(*[2, 5] * 4), rows(lambda name: {"id": name, "score": 5, "reason": name})),
    ],
    ids=["the usual reason", "the baseline did not vary", "no reason", "reasons differ"],
)
def test_a_perfect_run_is_otherwise_no_news(before, after):
    assert compare(before, after).verdict == "pass"


# A log that each run appends to.

LOGS = {
    "rows": lambda runs: [row for v in runs for row in cases(ok=v)],
    "numbered runs": lambda runs: [row for n, v in enumerate(runs) for row in cases(run=n, ok=v)],
    "a label for each run": lambda runs: [
        row for n, v in enumerate(runs) for row in cases(build="abc"[n], ok=v)
    ],
    "a list of runs": lambda runs: {"history": [{"results": cases(ok=v)} for v in runs]},
    "a row for each run": lambda runs: [
        {"at": f"2026-01-1{n}", "note": f"try {n}", "recall": v} for n, v in enumerate(runs)
    ],
}


@pytest.mark.parametrize("flags", [[], ["--repeats"]])
@pytest.mark.parametrize("kind", LOGS)
def test_a_log_is_refused(kind, flags):
    result = compare(LOGS[kind]([1, 1]), LOGS[kind]([1, 1, 0]), *flags)
    assert result.code == 1
    assert "a log that each run appends to" in result.text


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (cases(ok=1), [{"id": "new", "ok": 1}]),
        (cases(ok=1, trial=1), cases(ok=1, trial=2)),
        (cases(ok=1, model="a"), cases(ok=1, model="b")),
    ],
    ids=["a case", "a trial", "a model"],
)
def test_more_rows_at_the_end_are_otherwise_no_log(before, added):
    assert compare(before, before + added).verdict == "pass"


@pytest.mark.parametrize("field", ["at", "latency_ms"])
def test_more_repeats_with_other_times_are_no_log(field):
    before, after = (cases(ok=1, **{field: 1_790_000_000 + run}) * run for run in (1, 2))
    assert compare(before, after, "--repeats").verdict == "pass"
