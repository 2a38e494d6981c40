"""The tools whose files differ from home-made ones only in where the fields are."""

import posixpath
from dataclasses import replace

from eval_compare.core.model.runs import Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files.document import Document
from eval_compare.readers.generic import homemade
from eval_compare.readers.tools import promptlens, ragas, recipe
from eval_compare.readers.tools.recipe import Recipe
from eval_compare.settings import Settings

_HARBOR_ERRORS = "([exception_info, step_results[].exception_info][] | [?@])"
HARBOR = Recipe(
    format="Harbor",
    marks=("task_name", "trial_name", "agent_info"),
    fields={
        "case_id": "task_name",
        "trial": "trial_name",
        "model": "join('/', [agent_info.name, agent_info.model_info.name][?@])",
        "passed": "verifier_result.rewards.reward >= `1`",
        "scores": "verifier_result.rewards",
        # An agent that ran out of time is still graded. Newer files say which errors are like that.
        "error": f"!(verifier_result.rewards && not_null(reward_valid, !({_HARBOR_ERRORS}"
        "[?!not_null(policy.has_valid_reward, exception_type == 'AgentTimeoutError')]))) && "
        f"({_HARBOR_ERRORS}[0] | exception_message || exception_type) || `null`",
        "reason": f"{_HARBOR_ERRORS}[0].exception_message",
        "cost_usd": "agent_result.cost_usd",
        "tokens": "sum([agent_result.n_input_tokens || `0`, agent_result.n_output_tokens || `0`])",
    },
    beside=(
        "config.json",
        "lock.json",
        "exception.txt",
        "*agent",
        "verifier",
        "artifacts",
        "steps",
    ),
)

TERMINAL_BENCH = Recipe(
    format="terminal-bench",
    rows=("results",),
    marks=("task_id", "instruction", "is_resolved", "failure_mode"),
    fields={
        "case_id": "task_id",
        "input": "instruction",
        "passed": "is_resolved == `true`",
        "error": "is_resolved != `true` && contains(['unknown_agent_error', "
        "'agent_installation_failed'], failure_mode) && failure_mode || `null`",
        "reason": "failure_mode != 'unset' && failure_mode || `null`",
        "checks": "parser_results",
        "tokens": "sum([total_input_tokens || `0`, total_output_tokens || `0`])",
    },
    repeats=True,
    beside=("run_metadata.json", "{case}"),
)

SKILL_CREATOR = Recipe(
    format="skill-creator",
    rows=("runs",),
    marks=("eval_id|eval_name", "configuration", "result"),
    # The runs without the skill, or with its old version, are a control.
    keep="!contains(['without_skill', 'old_skill', 'no_skill', 'baseline'], configuration)",
    fields={
        "case_id": "not_null(eval_name, eval_id)",
        "model": "configuration",
        "scores.pass_rate": "result.pass_rate",
        "checks": "expectations",
        "expected": "expectations[].text",
        "tokens": "result.tokens",
    },
    repeats=True,
    beside=("eval-*", "runs", "feedback.json"),
)

SKILL_CREATOR_GRADING = Recipe(
    format="skill-creator grading",
    rows=("expectations",),
    marks=("text", "passed"),
    fields={"input": "text", "passed": "passed", "reason": "evidence"},
)

AZURE = Recipe(
    format="Azure AI Evaluation",
    rows=("rows",),
    marks=(r"inputs\.(query|question|input|prompt)", r"outputs\.[^.]+\..+"),
    fields={
        "id": 'not_null("inputs.case_id", "inputs.id")',
        "input": '"inputs.query" || "inputs.question" || "inputs.input" || "inputs.prompt"',
        "expected": '"inputs.ground_truth"',
        "output": 'not_null("outputs.response", "inputs.response")',
        "severity": '"inputs.severity"',
    },
    gathered={"reason": r"outputs\.(.+)_reason", "grader": r"outputs\.(.+_(threshold|model))"},
    scores=r"outputs\.([^.]+\.(?!gpt_).+?)(_score)+",
    others=r"outputs\.([^.]+\.(?!gpt_)(?!.*_(score|result|passed|status|reason|model)$).+)",
    flags=r"(outputs\..+_result)",
    lower_is_better=r".*\.(violence|sexual|self_harm|hate_unfairness)",
    empty_is_error=True,
)

_ADK_TURNS = "eval_metric_result_per_invocation[]"
ADK = Recipe(
    format="Google ADK",
    rows=("eval_case_results",),
    marks=("eval_id", "final_eval_status"),
    fields={
        "case_id": "eval_id",
        "passed": "final_eval_status",
        # A metric with status 4 only informs.
        "scores": "overall_eval_metric_results[?eval_status != `4`]"
        ".{name: metric_name, score: score}",
        "grader": "overall_eval_metric_results[].[metric_name, threshold, "
        "criterion.judge_model_options.judge_model]",
        "input": f"join('\n', {_ADK_TURNS}.actual_invocation.user_content.parts[].text) || `null`",
        "expected": f"{_ADK_TURNS}.expected_invocation.final_response.parts[].text | [-1]",
        "output": f"{_ADK_TURNS}.actual_invocation.final_response.parts[].text | [-1]",
        "tool_calls": f"{_ADK_TURNS}.actual_invocation.intermediate_data"
        ".[tool_uses, invocation_events[].content.parts[].function_call][][] | [?@]",
    },
    codes={"1": True, "2": False, "3": "error", "4": "skipped"},
    task="eval_set_id",
    repeats=True,
)

EVALITE = Recipe(
    format="Evalite",
    rows=("evals", "results"),
    marks=("input", "scores", "colOrder"),
    fields={
        "name": "parent.name",
        "input": "input",
        "expected": "expected",
        "output": "output",
        "scores": "scores[].{name: name, score: score}",
        "checks": "scores[].{name: name, score: score, reason: metadata}",
        # The status says only whether the task threw.
        "error": "status == 'fail' && (output.message || 'The task threw an error.') || `null`",
        "latency_ms": "duration",
    },
    repeats=True,
)

LANGSMITH = Recipe(
    format="LangSmith",
    marks=("example_id", r"feedback\..+"),
    fields={"case_id": "example_id", "error": "error"},
    gathered={
        "input": r"inputs\.(.+)",
        "expected": r"reference\.(.+)",
        "output": r"outputs\.(.+)",
    },
    scores=r"feedback\.(.+)",
    repeats=True,
    empty_is_error=True,
)

_OPENAI_FIELDS = {
    "input": "datasource_item.[input, query, question, prompt, @] | [?@] | [0]",
    "expected": "datasource_item.[expected, ground_truth, reference, correct_label] | [?@] | [0]",
    "output": "sample.output[-1].content || datasource_item.response",
    # Foundry's status is "completed" for a case that failed too.
    "passed": "(results[?passed != `null`] || `null`) && !(results[?passed == `false`])",
    "scores": "results[].{name: name, score: score}",
    "checks": "results[].{name: name, passed: passed, score: score, reason: reason}",
    "error": "[sample.error, results[].sample.error][] | [?message || code] | [0]",
    "tokens": "sample.usage.total_tokens",
}
_OPENAI_MARKS = ("datasource_item", "results")
OPENAI_PAGE = Recipe(
    format="OpenAI output items",
    rows=("data",),
    marks=_OPENAI_MARKS,
    fields=_OPENAI_FIELDS,
    incomplete="has_more",
)
OPENAI_LIST = Recipe(format=OPENAI_PAGE.format, marks=_OPENAI_MARKS, fields=_OPENAI_FIELDS)

RECIPES = [
    HARBOR,
    TERMINAL_BENCH,
    SKILL_CREATOR,
    SKILL_CREATOR_GRADING,
    AZURE,
    ADK,
    EVALITE,
    replace(EVALITE, rows=("suites", "evals")),  # Since 1.0.
    LANGSMITH,
    OPENAI_PAGE,
    OPENAI_LIST,
]


def read(document: Document, settings: Settings) -> list[Table]:
    """With `--records` or `--field`, the user says where the fields are, and no recipe does."""
    recipes = [] if settings.records or settings.field else RECIPES
    if recipes and {"n_total_trials", "stats"} <= document.preview.keys():
        problem = f"{quote(document.name)} is the summary of a Harbor job, and has no trials."
        raise EvalCompareError("unrecognised", problem, "Give the job's whole folder instead.")
    for tool in recipes:
        if tool.recognises(document):
            return [recipe.read(document, tool, recipe.rows_of(document, tool))]
    records = homemade.find_rows(document, settings.records, list(settings.field.values()))
    for tool in recipes:
        if not tool.rows and tool.fits(records.columns):
            return [recipe.read(document, tool, records.rows())]
    if promptlens.is_its_csv(document, records):
        return [promptlens.read_csv(records)]
    if ragas.recognises(records):
        return [ragas.read(records, settings)]
    return homemade.tables_of(records, settings)


def exports_beside(table: Table) -> list[str]:
    names = set()
    for tool in RECIPES:
        for name in tool.beside if tool.format == table.format else ():
            names |= set(filter(None, table.ids)) if name == "{case}" else {name}
    return [posixpath.join(posixpath.dirname(table.file), name) for name in names]
