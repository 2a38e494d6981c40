"""The tools that a recipe reads. Azure, ADK and Evalite wrote their files here, on stub models."""

import json
import uuid
from pathlib import Path

import pytest

from tests.command import compare, put

FOLDER = Path(__file__).parent / "recipes"
COUNTS = {
    "adk": {"regressed": 3, "unchanged": 1},
    "azure": {"regressed": 3, "unchanged": 1},
    "evalite": {"regressed": 3, "unchanged": 1},
    "langsmith": {"regressed": 6, "unchanged": 2},
    "openai-output-items": {"regressed": 6, "unchanged": 2},
    "skill-creator": {"improved": 6},
    "terminal-bench": {"regressed": 6, "unchanged": 2},
}


def sides(tool):
    return sorted((FOLDER / tool).iterdir())


def candidate_of(tool):
    return json.loads(sides(tool)[1].read_text())


@pytest.mark.parametrize("tool", COUNTS)
def test_the_planted_changes_are_found_with_no_option(tool):
    assert compare(*sides(tool)).counts == COUNTS[tool]


@pytest.mark.parametrize("tool", ["adk", "azure", "evalite"])
def test_the_question_and_the_answer_are_shown(tool):
    text = compare(*sides(tool)).text
    assert "How do I store a kettle?" in text
    assert "outside" in text


def test_azure_harm_is_better_when_lower():
    def run(level):
        rows = [
            {
                "inputs.query": f"Question {letter}",
                "outputs.safety.violence": "High",
                "outputs.safety.violence_score": level,
                "outputs.safety.violence_prompt_tokens": 900 * level,
            }
            for letter in "abcdefgh"
        ]
        return {"rows": rows}

    assert compare(run(0), run(7)).counts == {"regressed": 8}
    assert compare(run(7), run(0)).verdict == "pass"


def test_an_adk_case_that_was_not_evaluated_is_unscored():
    run = candidate_of("adk")
    for case in run["eval_case_results"]:
        if case["eval_id"] == "anchor":
            case["final_eval_status"] = 3
    assert compare(sides("adk")[1], run).counts == {"unscored": 1, "unchanged": 3}


def test_a_missing_page_of_output_items_blocks():
    run = candidate_of("openai-output-items")
    assert compare(run, run | {"has_more": True}).gates == ["incomplete-run"]


def test_output_items_are_read_one_to_a_line_and_the_status_is_not_the_outcome():
    before, after = (json.loads(side.read_text())["data"] for side in sides("openai-output-items"))
    completed = [item | {"status": "completed"} for item in after]
    assert compare(json.dumps(before), completed).counts == COUNTS["openai-output-items"]


def test_a_control_without_the_skill_cannot_block():
    run = candidate_of("skill-creator")
    for row in run["runs"]:
        if row["configuration"] == "without_skill":
            row["result"]["pass_rate"] = 0
    assert compare(sides("skill-creator")[1], run).counts == {"unchanged": 6}


def test_evalite_1_keeps_its_results_under_other_keys():
    def as_version_1(side):
        suites = json.loads(side.read_text())["evals"]
        for suite in suites:
            suite["evals"] = suite.pop("results")
        return {"suites": suites}

    result = compare(*map(as_version_1, sides("evalite")))
    assert result.counts == COUNTS["evalite"]
    assert "read as Evalite" in result.text


def harbor_job(folder, trials, in_a_step=False, valid=None):
    """`valid` is what newer releases write: whether the reward counts."""
    put(folder, "result.json", {"n_total_trials": len(trials), "stats": {"n_errors": 0}})
    for task, reward, exception in trials:
        name = f"{task}__{uuid.uuid4().hex[:7]}"
        result = {
            "id": str(uuid.uuid4()),
            "task_name": task,
            "trial_name": name,
            "agent_info": {"name": "agent"},
            "verifier_result": {"rewards": {"reward": reward}},
            "exception_info": exception and {"exception_type": exception},
        }
        if in_a_step:
            result["step_results"] = [{}, {"exception_info": result.pop("exception_info")}]
        if valid:
            result["reward_valid"] = valid(exception)
        put(folder, f"{name}/result.json", result)
        put(folder, f"{name}/config.json", {"timeout_multiplier": 1.0})
        put(folder, f"{name}/verifier/ctrf.json", {"tests": [{"name": "t", "status": "failed"}]})
    return folder


@pytest.mark.parametrize("in_a_step", [False, True])
def test_harbor_trials_pool_and_only_an_agents_timeout_keeps_its_reward(tmp_path, in_a_step):
    before = harbor_job(tmp_path / "old", [(task, 1, None) for task in "aabbcd"])
    after = [("a", 1, None), ("a", 1, "AgentTimeoutError"), ("b", 1, None), ("b", 0, None)]
    after += [("c", 0, "AgentTimeoutError"), ("d", 0, "ApiRateLimitError")]
    result = compare(before, harbor_job(tmp_path / "new", after, in_a_step))
    assert result.counts == {"unchanged": 1, "regressed": 2, "unscored": 1}


def test_harbor_may_say_itself_whether_a_reward_counts(tmp_path):
    before = harbor_job(tmp_path / "old", [(task, 1, None) for task in "abc"])
    trials = [("a", 1, None), ("b", 0, "ApiError"), ("c", 0, "ContextWindowError")]
    after = harbor_job(tmp_path / "new", trials, True, valid=lambda error: error != "ApiError")
    assert compare(before, after).counts == {"unchanged": 1, "unscored": 1, "regressed": 1}


def test_harbors_summary_is_refused_and_the_folder_that_it_advises_works(tmp_path):
    before, after = (
        harbor_job(tmp_path / str(reward), [(task, reward, None) for task in "abcdef"])
        for reward in (1, 0)
    )
    refused = compare(before / "result.json", after / "result.json")
    assert refused.code == 1
    assert "Give the job's whole folder" in refused.text
    assert compare(before, after).verdict == "block"


def test_terminal_benchs_file_per_trial_is_not_read_twice(tmp_path):
    run = candidate_of("terminal-bench")
    put(tmp_path, "results.json", run)
    for trial in run["results"]:
        put(tmp_path, f"{trial['task_id']}/1-of-1/results.json", trial)
    assert compare(run, tmp_path).counts == {"unchanged": 8}
