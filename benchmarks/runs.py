"""Realistic runs in every format, of any size, from a seed."""

import csv
import json
import random
import zipfile
from itertools import starmap
from xml.sax.saxutils import quoteattr

WORDS = (
    "order refund parcel invoice account billing delivery warranty subscription address payment "
    "support please the a your we will can not within days after before contact settings plan "
    "cancel charge number link café 返金"
).split()
SEVERITIES = ("low", "low", "medium", "medium", "high", "critical")
_PROMPT = "You are a shop assistant. {{question}}"


def cases(size, seed, changed=0.02, words=40, jitter=0.0):
    """The same suite for every seed. A share of its cases comes out differently each time.

    `jitter` is the standard deviation by which a judge moves every score.
    """
    suite, run = random.Random(1), random.Random(seed + 2)
    for number in range(size):
        case = {
            "id": f"case-{number:07}",
            "prompt": _PROMPT,
            "input": " ".join(suite.choices(WORDS, k=12)) + f" ({number})?",
            "output": " ".join(suite.choices(WORDS, k=min(words, 100))) * max(1, words // 100),
            "score": suite.choice((1.0, 1.0, 1.0, 1.0, 0.9, 0.75, 0.75, 0.25)),
            "severity": suite.choice(SEVERITIES),
            "category": suite.choice(WORDS[:10]),
            "latency": run.randint(200, 3000),
            "reason": " ".join(suite.choices(WORDS, k=14)),
        }
        if run.random() < changed:
            case["score"] = round(run.random(), 2)
            case["output"] = " ".join(run.choices(WORDS, k=5)) + case["output"][20:]
        if jitter:
            judged = run.gauss(0.9 * case["score"], jitter)
            case["score"] = round(min(1.0, max(0.0, judged)), 3)
        case["passed"] = case["score"] >= 0.5
        yield case


def _array(path, head, rows, tail="}", depth=2):
    """Streamed, with the indentation that a tool's own `dump` gives at this depth."""
    margin = "\n" + "  " * depth
    separator = ""
    with path.open("w", encoding="utf-8") as file:
        file.write(head + "[")
        for row in rows:
            text = json.dumps(row, indent=2, ensure_ascii=False)
            file.write(separator + margin + text.replace("\n", margin))
            separator = ","
        file.write("]" + tail)


def write_lines(path, rows):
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
    rows = list(rows)
    labels = list(dict.fromkeys(case["prompt"] for case in rows))
    per_prompt = len(rows) // len(labels)

    def row(number, case):
        label = case["prompt"]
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
        overall = sum(scores.values()) / 2
        metadata = {"severity": case["severity"], "category": case["category"]}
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
            "promptIdx": number // per_prompt,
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
            "testIdx": number % per_prompt,
            "tokenUsage": usage | {"assertions": usage},
            "vars": {"question": case["input"]},
            "metadata": metadata | {"_promptfooFileMetadata": {}},
            "failureReason": int(not case["passed"]),
        }

    prompts = json.dumps(
        [{"raw": label, "label": label, "provider": "openai:gpt-4o"} for label in labels]
    )
    head = (
        f'{{"evalId": "{path.stem}", "results": {{"version": 3, "prompts": {prompts}, "results": '
    )
    tail = ', "stats": {}}, "config": {"description": "shop"}}'
    _array(path, head, starmap(row, enumerate(rows)), tail, depth=3)


def _inspect_sample(case):
    asked = {"role": "user", "content": case["input"]}
    said = {"role": "assistant", "content": case["output"]}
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
    head = json.dumps(_INSPECT).removesuffix("}") + ', "samples": '
    _array(path, head, map(_inspect_sample, rows), depth=4)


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
            failure = ""
            if not case["passed"]:
                trace = case["reason"] * 8
                failure = f'<failure message="AssertionError: too low">{trace}</failure>'
            name, seconds = f"test[{case['id']}]", case["latency"] / 1000
            file.write(
                f'<testcase classname="evals.shop" name="{name}" time="{seconds}">'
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

    about = {"run_id": path.stem, "golden_set_name": "shop", "models_tested": ["gpt-4o"]}
    _array(path, json.dumps(about).removesuffix("}") + ', "results": ', map(row, rows))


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

    write_lines(path, starmap(row, enumerate(rows)))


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


def own_row(case):
    row = {"case_id": case["id"]}
    for name in ("passed", "score", "severity", "input", "output"):
        row[name] = case[name]
    return row | {"latency_ms": case["latency"]}


def own_jsonl(path, rows):
    write_lines(path, map(own_row, rows))


def three_scores(path, rows):
    def row(case):
        """The latency is drawn anew in each run, so it seeds how the judges differ."""
        judges = random.Random(f"{case['id']} {case['latency']}")
        names = ("faithfulness", "relevance", "tone")
        scores = {name: round(case["score"] * judges.uniform(0.9, 1), 3) for name in names}
        return {"case_id": case["id"], "output": case["output"], "scores": scores}

    write_lines(path, map(row, rows))


def own_with_nan(path, rows):
    def row(case):
        if case["id"].endswith("777"):
            return own_row(case) | {"score": float("nan")}
        return own_row(case)

    _array(path, "", map(row, rows), tail="", depth=1)
