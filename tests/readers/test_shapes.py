"""Shapes in which people commit results. `v` is 1 for a good run, and 0 for a broken one."""

import json

import pytest

from tests.command import compare

NAMES = ["kettle", "lantern", "saddle", "anchor", "violin", "compass", "teapot", "ladder"]


def rows(row):
    return [row(name) for name in NAMES]


def table(header, row):
    return "\n".join([header, *rows(row)]) + "\n"


def retrieval(v):
    return {"recall@5": 0.5 + v / 4, "doc_mrr": 0.6, "mean_seconds_per_query": 2 - v}


# The number of cases, and the file.
READ_UNAIDED = {
    "flags by name under a key": (
        8,
        lambda v: {"version": 1, "schemaTokens": 900, "cases": dict.fromkeys(NAMES, v == 1)},
    ),
    "flags by name": (8, lambda v: dict.fromkeys(NAMES, v == 1)),
    "questions beside totals by layer": (
        8,
        lambda v: {
            "top_k": 5,
            "layers": {"L0": {"config": {"rerank": False}, "metrics": retrieval(v)}},
            "questions": rows(
                lambda name: {
                    "id": name,
                    "doc_recall": v,
                    "evidence_hit": v == 1,
                    "first_relevant_rank": 2,
                    "retrieved": [{"document_id": "d", "year": 2025, "score": 0.7}],
                    "seconds": 2 - v,
                }
            ),
        },
    ),
    "two lists of cases": (
        16,
        lambda v: {
            "summary": {"total": 16, "passed": 8 + 8 * v},
            "route_cases": rows(lambda name: {"case_id": name, "passed": True, "missing": []}),
            "showcase_cases": rows(lambda name: {"case_id": name, "passed": v == 1}),
        },
    ),
    "an agent's tasks": (
        8,
        lambda v: json.dumps(
            rows(
                lambda name: {
                    "task_id": name,
                    "passed": v == 1,
                    "duration_s": 20 - v,
                    "tool_calls": ["read_file"],
                    "input_tokens": 900 - v,
                    "cache_hit_rate": v,
                    "error": None,
                }
            )
        ),
    ),
    "metrics with tolerances": (
        1,
        lambda v: {
            "metrics": {
                "retrieval.recall@1": {"value": 0.4 + v / 2, "tolerance": 0.03},
                "answers.citation_valid_rate": {"value": 1.0, "tolerance": 0.02},
            },
            "measured_with": {"judge": "m", "questions": 100},
        },
    ),
    "suites with different fields": (
        16,
        lambda v: {
            "config": {"chunk_size": 500},
            "safety": rows(lambda name: {"input": name, "metric": "Blocked", "passed": True}),
            "qa": rows(
                lambda name: {
                    "input": name,
                    "judge": {"Faithfulness": {"score": v, "passed": v == 1, "reason": "r"}},
                }
            ),
        },
    ),
    "statuses beside percentages": (
        8,
        lambda v: {
            "correctness_pct": 100 * v,
            "detailed_results": rows(lambda name: {"id": name, "status": ["FAIL", "PASS"][v]}),
        },
    ),
    "totals by group": (
        1,
        lambda v: {
            "unrun_ids": NAMES,
            "kpi": {
                "overall": {"count": 10, "routing_accuracy": 1.0, "hallucination_count": 8 - v},
                "by_group": {"a": {"count": 7, "faithfulness": 0.5, "latency_p50_ms": 9 + v}},
                "failed_items": [],
            },
        },
    ),
    "confusion counts by method": (
        1,
        lambda v: {
            "methods": {"rules": {"seconds": v, "dev": {"f1": 0.5 + v / 4, "fp": 3 - v, "fn": 0}}},
            "documents": 12,
        },
    ),
    "several flags and no id": (
        8,
        lambda v: {
            "metrics": {"total": 8, "raw_correct": 8},
            "results": rows(
                lambda name: {
                    "query": name,
                    "ground_truth": ["150"],
                    "raw_correct": True,
                    "scaffolded_correct": v == 1,
                    "verification": {"verified": True, "status": "direct"},
                }
            ),
        },
    ),
    "models in one table": (
        16,
        lambda v: (
            "model,id,difficulty,correct\n"
            + "".join(f"{model},{n},hard,{v == 1}\n" for model in "ab" for n in range(1, 9))
        ),
    ),
    "Ragas": (
        8,
        lambda v: table(
            "user_input,retrieved_contexts,response,llm_context_precision_with_reference",
            lambda name: f"{name},['a'],Dry.,{v}",
        ),
    ),
    "two graders in a table": (
        8,
        lambda v: table(
            "question,expected_keywords,answer,auto_correct,manual_correct",
            lambda name: f"{name},{len(name)},Dry.,{v},1",
        ),
    ),
    "cases inside suites": (
        16,
        lambda v: {
            "suites": [
                {"name": suite, "status": "success", "tests": rows(lambda n: {"id": n, "ok": v})}
                for suite in ("qa", "safety")
            ]
        },
    ),
    "cases inside a run that has an id and a score": (
        8,
        lambda v: {"id": "r1", "score": 0.5, "tests": rows(lambda n: {"name": n, "passed": v})},
    ),
    "cases inside a suite that passed": (
        8,
        lambda v: {
            "suites": [
                {"name": "qa", "passed": True, "results": rows(lambda n: {"id": n, "ok": v})}
            ]
        },
    ),
    "cases inside models": (
        16,
        lambda v: [
            {"model": model, "accuracy": 0.5, "log": rows(lambda n: {"id": n, "correct": v == 1})}
            for model in "ab"
        ],
    ),
    "models inside cases": (
        16,
        lambda v: rows(lambda n: {"id": n, "results": [{"model": m, "score": v} for m in "ab"]}),
    ),
    "retries inside cases": (
        8,
        lambda v: rows(lambda n: {"id": n, "passed": v == 1, "attempts": [{"status": "ok"}]}),
    ),
    "checks by name": (8, lambda v: rows(lambda n: {"id": n, "checks": {"cites": v == 1}})),
    "trials inside cases": (
        8,
        lambda v: {"tasks": rows(lambda n: {"id": n, "n_runs": 2, "runs": [{"passed": v}] * 2})},
    ),
    "a list of trials": (8, lambda v: rows(lambda n: {"id": n, "correctness": [v == 1] * 3})),
    "only checks": (
        8,
        lambda v: rows(lambda n: {"id": n, "checks": [{"name": f"has {n}", "passed": v == 1}]}),
    ),
    "a row per metric": (
        8,
        lambda v: "id,metric,value\n" + "".join(f"{n},f1,{v}\n{n},wer,0.1\n" for n in NAMES),
    ),
    "a nested id and outcome": (
        8,
        lambda v: rows(lambda n: {"case": {"id": n}, "status": "ok", "result": {"passed": v == 1}}),
    ),
    "named scores in a list": (
        8,
        lambda v: rows(lambda n: {"id": n, "scores": [{"name": "tone", "score": v}]}),
    ),
    "scores written into a cell": (
        8,
        lambda v: table("id,scores", lambda name: f"{name},\"{{'tone': {v}}}\""),
    ),
    "counts of checks": (8, lambda v: rows(lambda n: {"id": n, "passed": 2 + 2 * v, "total": 4})),
    "pandas as split": (
        8,
        lambda v: {"columns": ["id", "score"], "data": rows(lambda name: [name, v])},
    ),
    "pandas as lists": (8, lambda v: {"id": NAMES, "score": [v] * 8}),
    "totals in a list of suites": (
        8,
        lambda v: {"results": rows(lambda name: {"task": name, "accuracy": 0.25 + v / 2})},
    ),
    "totals by name and value": (1, lambda v: f"name,value\nf1,{v}\nwer,0.1\n"),
    "cases beside their test set": (
        8,
        lambda v: {
            "questions": rows(lambda name: {"id": name, "question": name}),
            "results": rows(lambda name: {"id": name, "passed": v == 1}),
        },
    ),
    "cases deep inside a list of runs": (
        8,
        lambda v: {"jobs": [{"eval": {"cases": rows(lambda n: {"id": n, "passed": v == 1})}}]},
    ),
    "a judge's verdict": (
        8,
        lambda v: rows(lambda n: {"id": n, "judge": {"verdict": ["fail", "pass"][v]}}),
    ),
    "passed and failed apart": (
        8,
        lambda v: {
            "passed": rows(lambda name: {"id": name, "score": 1})[: 1 + 7 * v],
            "failed": rows(lambda name: {"id": name, "score": 0})[1 + 7 * v :],
        },
    ),
}

# The file, and the answer to the question.
ASKED_ABOUT = {
    "trials with unknown flags": (
        lambda v: {
            "metrics": {"guarded": {"unsafe_item_rate": 1 - v}},
            "rows": rows(lambda n: {"id": n, "runs": [{"guarded": {"missingSpf": v == 0}}] * 2}),
        },
        {"settings": '[metrics."guarded.missingSpf"]\ndirection = "lower"'},
    ),
    "means with intervals": (
        lambda v: {"metrics": {"bm25": {"flag_slop": {"mean": 1 - v, "ci95": [0, 1 - v]}}}},
        {"settings": '[metrics."*flag_slop*"]\ndirection = "lower"'},
    ),
    "rows with unknown flags beside totals": (
        lambda v: {
            "retrieval": {"dense": {"aggregate": retrieval(v), "failures": []}},
            "answers": {"rows": rows(lambda n: {"id": n, "question": n, "abstained": v == 0})},
        },
        {"settings": '[metrics.abstained]\ndirection = "lower"'},
    ),
}


@pytest.mark.parametrize("shape", READ_UNAIDED)
def test_a_break_blocks_and_its_fix_passes(shape):
    cases, write = READ_UNAIDED[shape]
    same = compare(write(1), write(1))
    assert (same.verdict, same.counts) == ("pass", {"unchanged": cases})
    assert compare(write(1), write(0)).verdict == "block"
    assert compare(write(0), write(1)).verdict == "pass"


@pytest.mark.parametrize("shape", ASKED_ABOUT)
def test_one_answer_settles_a_file_of_unknown_meaning(shape):
    write, answer = ASKED_ABOUT[shape]
    assert compare(write(1), write(0)).report["code"] == "ambiguous"
    answered = compare(write(1), write(0), **answer)
    assert answered.counts["regressed"]


@pytest.mark.parametrize(
    "content", [{"ts": "initial", "cases": []}, {"commit": "63afb2c", "core_tasks": NAMES}]
)
def test_a_file_with_no_results_is_refused(content):
    assert compare(content, content).code == 1
