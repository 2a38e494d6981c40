"""Realistic runs in every format, of any size, from a seed."""

import csv
import json
import random
import zipfile
from xml.sax.saxutils import quoteattr

WORDS = (
    "order refund parcel invoice account billing delivery warranty subscription address payment support please the a "
    "your we will can not within days after before contact settings plan cancel charge number link café 返金"
).split()
SEVERITIES = ("low", "low", "medium", "medium", "high", "critical")


def cases(size, seed, changed=0.02, words=40):
    """The same suite for every seed. A share of its cases comes out differently each time."""
    suite, run = random.Random(1), random.Random(seed + 2)
    for number in range(size):
        case = {
            "id": f"case-{number:07}",
            "input": " ".join(suite.choices(WORDS, k=12)) + f" ({number})?",
            "output": " ".join(suite.choices(WORDS, k=min(words, 100))) * max(1, words // 100),
            "score": suite.choice((1.0, 1.0, 1.0, 1.0, 0.9, 0.75, 0.75, 0.25)),
            "severity": suite.choice(SEVERITIES),
            "category": suite.choice(WORDS[:10]),
            "latency": run.randint(200, 3000),
        }
        if run.random() < changed:
            case |= {
                "score": round(run.random(), 2),
                "output": " ".join(run.choices(WORDS, k=5)) + case["output"][20:],
            }
        yield case | {
            "passed": case["score"] >= 0.5,
            "reason": " ".join(suite.choices(WORDS, k=14)),
        }


def _array(path, head, rows, tail="}", indent=2):
    """Streamed, with the indentation that a tool's own `dump` gives at this depth."""
    margin = "\n" + " " * (indent * (head.count("{") + 1))
    with path.open("w", encoding="utf-8") as file:
        file.write(head + "[")
        for number, row in enumerate(rows):
            file.write(
                "," * bool(number)
                + margin
                + json.dumps(row, indent=indent, ensure_ascii=False).replace("\n", margin)
            )
        file.write("]" + tail)


def _lines(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def promptfoo(path, rows):
    details = {"reasoning": 0, "acceptedPrediction": 0, "rejectedPrediction": 0}
    usage = {
        "prompt": 60,
        "completion": 45,
        "cached": 0,
        "total": 105,
        "numRequests": 1,
        "completionDetails": details,
    }
    label = "You are a shop assistant. {{question}}"

    def row(number, case):
        checks = [
            {"type": "icontains", "value": "order", "metric": "correctness"},
            {"type": "llm-rubric", "value": "Follows policy", "metric": "helpfulness"},
        ]
        scores = {"correctness": int(case["passed"]), "helpfulness": case["score"]}
        parts = [
            {
                "pass": case["passed"],
                "score": scores["correctness"],
                "reason": "Assertion passed",
                "assertion": checks[0],
            },
            {
                "pass": case["passed"],
                "score": case["score"],
                "reason": case["reason"],
                "assertion": checks[1],
                "tokensUsed": usage,
            },
        ]
        overall, metadata = (
            sum(scores.values()) / 2,
            {"severity": case["severity"], "category": case["category"]},
        )
        reason = "All assertions passed" if case["passed"] else case["reason"]
        return {
            "cost": case["latency"] / 1e7,
            **({} if case["passed"] else {"error": reason}),
            "gradingResult": {
                "pass": case["passed"],
                "score": overall,
                "reason": reason,
                "namedScores": scores,
                "tokensUsed": usage,
                "componentResults": parts,
            },
            "id": f"{number:032x}",
            "latencyMs": case["latency"],
            "namedScores": scores,
            "prompt": {"raw": label.replace("{{question}}", case["input"]), "label": label},
            "promptId": "9f" * 32,
            "promptIdx": 0,
            "provider": {"id": "openai:gpt-4o", "label": ""},
            "response": {"output": case["output"], "tokenUsage": usage | {"assertions": usage}},
            "score": overall,
            "success": case["passed"],
            "testCase": {
                "description": case["id"],
                "vars": {"question": case["input"]},
                "metadata": metadata,
                "assert": checks,
                "options": {},
            },
            "testIdx": number,
            "tokenUsage": usage | {"assertions": usage},
            "vars": {"question": case["input"]},
            "metadata": metadata | {"_promptfooFileMetadata": {}},
            "failureReason": int(not case["passed"]),
        }

    prompts = json.dumps([{"raw": label, "label": label, "provider": "openai:gpt-4o"}])
    head = (
        f'{{"evalId": "{path.stem}", "results": {{"version": 3, "prompts": {prompts}, "results": '
    )
    _array(
        path,
        head.replace(prompts, "PROMPTS"),
        (row(*own) for own in enumerate(rows)),
        ', "stats": {}}, "config": {"description": "shop"}}',
    )
    path.write_bytes(path.read_bytes().replace(b"PROMPTS", prompts.encode(), 1))


def _inspect_sample(case):
    asked, said = (
        {"role": "user", "content": case["input"]},
        {"role": "assistant", "content": case["output"]},
    )
    usage = {"input_tokens": 60, "output_tokens": 45, "total_tokens": 105}
    output = {
        "model": "gpt-4o",
        "choices": [{"message": said, "stop_reason": "stop"}],
        "completion": case["output"],
        "usage": usage,
    }
    span = {
        "uuid": "Mzmixd" * 4,
        "span_id": "DZ3oyh" * 4,
        "timestamp": "2027-01-01T04:34:46+00:00",
        "working_start": 1761.1,
    }
    events = [span | {"event": "span_begin", "type": "solver", "name": "generate"}] * 10
    return {
        "id": case["id"],
        "epoch": 1,
        "input": case["input"],
        "target": "order",
        "messages": [asked, said],
        "output": output,
        "scores": {
            "includes": {"value": "IC"[case["passed"]]},
            "judge": {"value": case["score"], "explanation": case["reason"]},
        },
        "metadata": {"severity": case["severity"], "category": case["category"]},
        "events": [*events, span | {"event": "model", "input": [asked], "output": output}],
        "model_usage": {"openai/gpt-4o": usage},
        "working_time": case["latency"] / 1000,
    }


_INSPECT = {
    "version": 2,
    "status": "success",
    "eval": {"task": "shop", "model": "openai/gpt-4o"},
    "plan": {"name": "plan"},
}


def inspect_json(path, rows):
    _array(path, json.dumps(_INSPECT)[:-1] + ', "samples": ', map(_inspect_sample, rows))


def inspect_eval(path, rows):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for case in rows:
            archive.writestr(
                f"samples/{case['id']}_epoch_1.json", json.dumps(_inspect_sample(case))
            )
        archive.writestr("header.json", json.dumps(_INSPECT))


def junit(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest">')
        for case in rows:
            kept = "".join(
                f'<property name="{name}" value={quoteattr(str(case[name]))} />'
                for name in ("severity", "input", "output", "score")
            )
            failure = (
                ""
                if case["passed"]
                else f'<failure message="AssertionError: too low">{case["reason"] * 8}</failure>'
            )
            file.write(
                f'<testcase classname="evals.shop" name="test[{case["id"]}]" time="{case["latency"] / 1000}">'
                f"<properties>{kept}</properties>{failure}</testcase>"
            )
        file.write("</testsuite></testsuites>")


def promptlens(path, rows):
    def row(case):
        response = {
            "content": case["output"],
            "model": "gpt-4o",
            "provider": "openai",
            "tokens_used": 105,
            "prompt_tokens": 60,
            "completion_tokens": 45,
            "latency_ms": case["latency"],
            "cost_usd": 0.001,
            "error": None,
            "timestamp": "2027-01-01T04:34:13.744463",
            "tool_calls": [],
            "stop_reason": "end_turn",
        }
        judge = {
            "score": 1 + round(4 * case["score"]),
            "explanation": case["reason"],
            "criteria_scores": {},
            "judge_model": "gpt-4o",
            "judge_provider": "openai",
            "timestamp": response["timestamp"],
            "tool_evaluations": [],
            "tool_usage_score": None,
            "tool_efficiency_score": None,
        }
        return {
            "test_case_id": case["id"],
            "query": case["input"],
            "expected_behavior": "Helps",
            "model_response": response,
            "judge_score": judge,
            "timestamp": response["timestamp"],
        }

    _array(
        path,
        f'{{"run_id": "{path.stem}", "golden_set_name": "shop", "models_tested": ["gpt-4o"], "results": ',
        map(row, rows),
    )


def deepeval(path, rows):
    def row(case):
        metric = {
            "threshold": 0.5,
            "success": case["passed"],
            "score": case["score"],
            "reason": case["reason"],
            "strictMode": False,
            "evaluationModel": "gpt-4o",
            "evaluationCost": 0.001,
            "verboseLogs": case["reason"] * 4,
        }
        metrics = [{"name": name} | metric for name in ("Answer Relevancy", "Faithfulness")]
        return {
            "name": case["id"],
            "input": case["input"],
            "actualOutput": case["output"],
            "success": case["passed"],
            "metricsData": metrics,
            "completionTime": case["latency"] / 1000,
            "runDuration": 0.01,
            "order": 0,
            "metadata": {"severity": case["severity"]},
        }

    _array(path, '{"testCases": ', map(row, rows), ', "conversationalTestCases": []}')


def pydantic_evals(path, rows):
    def row(case):
        def result(name, value):
            return {
                name: {
                    "name": name,
                    "value": value,
                    "reason": case["reason"],
                    "source": {"name": "Judge", "arguments": None},
                    "evaluator_version": None,
                }
            }

        return {
            "name": case["id"],
            "inputs": {"question": case["input"]},
            "metadata": {"severity": case["severity"]},
            "expected_output": None,
            "output": case["output"],
            "metrics": {"input_tokens": 60, "output_tokens": 45},
            "attributes": {},
            "scores": result("helpfulness", case["score"]),
            "labels": result("style", "direct"),
            "assertions": result("Contains", case["passed"]),
            "task_duration": case["latency"] / 1000,
            "total_duration": 3.0,
            "source_case_name": None,
            "trace_id": None,
            "span_id": None,
            "evaluator_failures": [],
        }

    _array(path, '{"name": "answer", "cases": ', map(row, rows), ', "failures": []}')


def lm_eval(path, rows):
    def row(number, case):
        arguments = {
            "gen_args_0": {
                "arg_0": f"Q: {case['input']}\nA:",
                "arg_1": {"until": ["\n\n"], "do_sample": False},
            }
        }
        hashes = dict.fromkeys(("doc_hash", "prompt_hash", "target_hash"), f"{number:064x}")
        return {
            "doc_id": number,
            "doc": {"question": case["input"], "answer": "order"},
            "target": "order",
            "arguments": arguments,
            "resps": [[case["output"]]],
            "filtered_resps": [case["output"][:20]],
            "filter": "none",
            "metrics": ["exact_match"],
            **hashes,
            "exact_match": float(case["passed"]),
        }

    _lines(path, (row(*own) for own in enumerate(rows)))


def ragas_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            (
                "user_input",
                "retrieved_contexts",
                "response",
                "reference",
                "faithfulness",
                "context_recall",
            )
        )
        writer.writerows(
            (
                case["input"],
                [case["reason"]] * 4,
                case["output"],
                "order",
                case["score"],
                float(case["passed"]),
            )
            for case in rows
        )


def _own(case):
    return {
        "case_id": case["id"],
        **{name: case[name] for name in ("passed", "score", "severity", "input", "output")},
        "latency_ms": case["latency"],
    }


def own_jsonl(path, rows):
    _lines(path, map(_own, rows))


def own_with_nan(path, rows):
    _array(
        path,
        "",
        (
            _own(case) | ({"score": float("nan")} if case["id"].endswith("777") else {})
            for case in rows
        ),
        "",
    )
