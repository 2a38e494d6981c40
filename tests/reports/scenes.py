"""Pull requests as a reviewer meets them, and the pieces to build others."""

import dataclasses
import random
import tempfile
from pathlib import Path

from msgspec.structs import replace

import eval_compare
from eval_compare.core.model.runs import PASSED, Check, Evidence, Run, Table, ToolCall, Turn
from eval_compare.reports.context import Origin
from tests.command import put

REPOSITORY = "https://github.com/octo/app"
TOPICS = ("refund", "shipping", "warranty", "billing", "privacy", "returns")
POLICY = "You can return the item within 30 days for a full refund, if you keep the receipt."
WRONG_POLICY = "You can return the item within 14 days for store credit, if you keep the receipt."


def report_of(baseline, candidate, history=(), **options):
    """The library's report on lists of rows, or on runs."""
    with tempfile.TemporaryDirectory() as folder:

        def loaded(name, side):
            if isinstance(side, Run):
                return side
            run = eval_compare.load(Path(folder, put(folder, name, side)))
            tables = [replace(table, file=Path(table.file).name) for table in run.tables]
            return Run(name, tuple(tables))

        earlier = [loaded(f"earlier-{number}", rows) for number, rows in enumerate(history)]
        sides = loaded("baseline", baseline), loaded("candidate", candidate)
        return eval_compare.compare(*sides, history=earlier, **options)


def run_of(name, *rows):
    """A run as a tool's reader gives it. Each row is whether it passed, and its evidence."""
    table = Table(
        file=f"{name}.eval",
        format="Inspect AI",
        fields="the scorer",
        ids=[f"c{number}" for number in range(len(rows))],
        models=["agent"] * len(rows),
        outcomes={PASSED: [float(passed) for passed, _ in rows]},
        evidence=lambda row: rows[row][1],
    )
    return Run(name, (table,))


def origin(number):
    sha = f"{number:x}a1b2c3".ljust(40, "0")
    urls = f"{REPOSITORY}/commit/{sha}", f"{REPOSITORY}/actions/runs/{100 - number}"
    return Origin(sha, "main", *urls, age="2 hours ago", behind=0)


def on_github(report, **changes):
    """The same report with all that the action knows."""
    history_runs = report.comparison.history_runs
    context = replace(
        report.context,
        origin=origin(0),
        history_origins=tuple(origin(number + 1) for number in range(history_runs)),
        head_sha="f00dfeed" * 5,
        job_url=f"{REPOSITORY}/actions/runs/101",
        page_url=f"{REPOSITORY}/actions/runs/101/artifacts/7",
        accept_command="/evals accept f00dfee REASON",
        rerun_is_recheck=True,
    )
    return dataclasses.replace(report, context=replace(context, **changes))


def judged(seed, *, broken=(), lift=0.0, model="gpt-5", grader="gpt-4o: Is it correct?"):
    """Sixty cases with a judge's score that jitters, of which a few are near the pass mark."""
    jitter = random.Random(f"{seed} {model}")
    rows = []
    for number in range(60):
        topic = TOPICS[number % len(TOPICS)]
        usual = 0.52 if number % 15 == 14 else 0.7 + number % 5 * 0.04
        score = round(usual + lift + jitter.uniform(-0.06, 0.06), 2)
        row = {
            "case_id": f"{topic}-{number}",
            "model": model,
            "severity": "Critical" if number % 20 == 1 else "Low",
            "input": f"What is your {topic} policy?",
            "expected": "A full refund within 30 days.",
            "grader": grader,
            "output": POLICY,
            "reason": "It matches the policy.",
        }
        if number in broken:
            score = 0.1
            row |= {"output": WRONG_POLICY, "reason": "The period and the remedy are wrong."}
        rows.append(row | {"score": score, "passed": score >= 0.5})
    return rows


def against_ten_runs(candidate, base=judged):
    return report_of(base(0), candidate, [base(seed) for seed in range(1, 11)])


def quiet_pass():
    return against_ten_runs(judged("pull request"))


def three_breaks():
    return against_ten_runs(judged("pull request", broken=(6, 18, 42)))


def four_prompts():
    def prompts(seed, breaks=None):
        rows = []
        for prompt in ("terse", "friendly", "formal", "stepwise"):
            broken = (breaks or {}).get(prompt, ())
            rows += judged(seed, broken=broken, model=f"gpt-5 / {prompt}")
        return rows

    breaks = {"terse": (21, 6), "friendly": (21, 6), "formal": (21, 6, 12), "stepwise": (21,)}
    return against_ten_runs(prompts("pull request", breaks), prompts)


def agent():
    def refund(amount):
        is_right = amount == 2500
        evidence = Evidence(
            input="Please refund order 1182.",
            output="Your refund is on its way.",
            turns=(
                Turn("user", "My kettle arrived broken."),
                Turn("assistant", "I am sorry. Would you like a refund or a new one?"),
                Turn("user", "Please refund order 1182."),
            ),
            tool_calls=(
                ToolCall("find_order", {"id": 1182}, {"total_cents": 2500}),
                ToolCall("refund", {"order": 1182, "cents": amount}, "ok"),
            ),
            checks=(
                Check("polite", passed=True, reason="It apologises."),
                Check("amount", passed=is_right, reason=f"It refunded {amount} of 2500."),
            ),
        )
        return is_right, evidence

    steady = [(True, Evidence())] * 9
    baseline = run_of("baseline", refund(2500), *steady)
    return report_of(baseline, run_of("candidate", refund(250000), *steady))


def trials():
    def rows(failing_trials):
        made = []
        for number in range(12):
            for trial in range(1, 6):
                fails = trial in failing_trials.get(number, ())
                made.append(
                    {
                        "case_id": f"{TOPICS[number % len(TOPICS)]}-{number}",
                        "trial": trial,
                        "severity": "High" if number == 0 else "Low",
                        "input": "Can I return this?",
                        "output": WRONG_POLICY if fails else POLICY,
                        "passed": not fails,
                    }
                )
        return made

    return report_of(rows({5: (2,), 7: (1,)}), rows({0: (2, 3, 4, 5), 5: (4,), 8: (3,)}))


def changed_judge():
    return against_ten_runs(judged("pull request", lift=-0.1, grader="o4-mini: Is it correct?"))


def improvement():
    return against_ten_runs(judged("pull request", lift=0.06))


def model_swap():
    def run(seed, *, model="gpt-5", broken=(3, 9), cost=0.02):
        rows = judged(seed, model=model, broken=broken)
        return [row | {"tags": [row["case_id"].split("-")[0]], "cost_usd": cost} for row in rows]

    candidate = run("pull request", model="gpt-5-nano", broken=(6, 18, 42), cost=0.0012)
    return against_ten_runs(candidate, run)


SCENES = (
    quiet_pass,
    three_breaks,
    four_prompts,
    agent,
    trials,
    changed_judge,
    improvement,
    model_swap,
)
