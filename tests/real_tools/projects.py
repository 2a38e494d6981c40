"""One small repository for each eval tool, as file names and their text."""

import json

from tests.command import jsonl
from tests.real_tools.model import QUESTIONS

ASK = f"""
import json, os, urllib.request

QUESTIONS = {QUESTIONS!r}

def ask(question):
    body = {{"model": "gpt-4o-mini", "messages": [{{"role": "user", "content": question}}]}}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    return reply["choices"][0]["message"]["content"]
"""


def promptfoo(*, described):
    tests = []
    for name, question in QUESTIONS.items():
        test = {"vars": {"question": question}, "assert": [{"type": "equals", "value": "yes"}]}
        if described:
            test["description"] = name
        tests.append(test)
    return _promptfoo_project({"tests": tests})


def promptfoo_with_vars_from(source):
    """The questions of the broken and the flaky case are not plain vars of a test."""
    questions = list(QUESTIONS.values())
    suspects = questions[:2]
    tests = [{"vars": {"question": question}} for question in questions[2:]]
    settings = {"tests": tests, "defaultTest": {"assert": [{"type": "equals", "value": "yes"}]}}
    files = {}
    if source == "a list":
        tests.append({"vars": {"question": suspects}, "threshold": 0.5})
    elif source == "files":
        files = {"evals/question 00.txt": suspects[0], "evals/more/flaky.txt": suspects[1]}
        tests.append({"vars": {"question": "file://question 00.txt"}})
        tests.append({"vars": {"question": "file://more/*.txt"}})
    else:
        rows = [{"vars": {"question": question}} for question in suspects]
        settings["scenarios"] = [{"config": rows, "tests": [{"vars": {"tone": "calm"}}]}]
    return _promptfoo_project(settings) | files


def _promptfoo_project(settings):
    configuration = {
        "prompts": ["Answer (yes/no):\n{{question}}", "Politely answer: {{question}}"],
        "providers": ["openai:chat:gpt-4o-mini", {"id": "openai:chat:gpt-4o", "label": "large"}],
        **settings,
    }
    return {"evals/promptfooconfig.yaml": json.dumps(configuration)}


INSPECT = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

SAMPLES = [Sample(id=name, input=text, target="yes") for name, text in {QUESTIONS!r}.items()]

@task
def first():
    return Task(dataset=SAMPLES[:6], scorer=match())

@task
def second():
    return Task(dataset=SAMPLES[6:], scorer=match())
"""

PYTEST = f"""{ASK}
import pytest

class TestShop:
    @pytest.mark.parametrize("name", QUESTIONS)
    def test_answer(self, name):
        assert ask(QUESTIONS[name]) == "yes"
"""


def lm_eval():
    rows = [{"id": name, "question": text, "answer": "yes"} for name, text in QUESTIONS.items()]
    files = {}
    for task, documents in (("first", rows[5::-1]), ("second", rows[6:])):
        files[f"tasks/{task}.jsonl"] = jsonl(documents)
        files[f"tasks/{task}.yaml"] = f"""
task: {task}
dataset_path: json
dataset_kwargs: {{data_files: {{test: tasks/{task}.jsonl}}}}
test_split: test
output_type: generate_until
doc_to_text: question
doc_to_target: answer
metric_list: [{{metric: exact_match, aggregation: mean, higher_is_better: true}}]
"""
    return files


DEEPEVAL = f"""{ASK}
import pytest
from deepeval import assert_test
from deepeval.metrics import ExactMatchMetric
from deepeval.test_case import LLMTestCase

@pytest.mark.parametrize("name", QUESTIONS)
def test_answer(name):
    text = QUESTIONS[name]
    case = LLMTestCase(name=name, input=text, actual_output=ask(text), expected_output="yes")
    assert_test(case, [ExactMatchMetric()])
"""

PYDANTIC_EVALS = f"""{ASK}
from pathlib import Path
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from pydantic_evals.reporting import EvaluationReportAdapter

cases = [Case(name=name, inputs=text, expected_output="yes") for name, text in QUESTIONS.items()]
report = Dataset(name="shop", cases=cases, evaluators=[EqualsExpected()]).evaluate_sync(ask)
Path("eval-results/results.json").write_bytes(EvaluationReportAdapter.dump_json(report))
"""

RAGAS = f"""{ASK}
from ragas import EvaluationDataset, evaluate
from ragas.metrics import ExactMatch

rows = [dict(user_input=text, response=ask(text), reference="yes") for text in QUESTIONS.values()]
result = evaluate(EvaluationDataset.from_list(rows), metrics=[ExactMatch()])
result.to_pandas().to_csv("eval-results/results.csv")
"""

DEEPEVAL_SCRIPT = f"""{ASK}
from deepeval import evaluate
from deepeval.metrics import ExactMatchMetric
from deepeval.test_case import LLMTestCase

cases = [
    LLMTestCase(name=name, input=text, actual_output=ask(text), expected_output="yes")
    for name, text in QUESTIONS.items()
]
evaluate(cases, [ExactMatchMetric()])
"""

CUSTOM = f"""{ASK}
with open("eval-results/results.jsonl", "w") as file:
    for name, question in QUESTIONS.items():
        print(json.dumps({{"case_id": name, "passed": ask(question) == "yes"}}), file=file)
"""

PROJECTS = {
    "promptfoo": promptfoo(described=True),
    "promptfoo without descriptions": promptfoo(described=False),
    "promptfoo with a list": promptfoo_with_vars_from("a list"),
    "promptfoo with files": promptfoo_with_vars_from("files"),
    "promptfoo with scenarios": promptfoo_with_vars_from("scenarios"),
    "inspect": {"evals/shop.py": INSPECT},
    "pytest": {"evals/pytest.ini": "[pytest]", "evals/v1.2/test_shop.py": PYTEST},
    "lm-eval": lm_eval(),
    "deepeval": {"pytest.ini": "[pytest]", "tests/test_shop.py": DEEPEVAL},
    "deepeval-script": {"evals/run.py": DEEPEVAL_SCRIPT},
    "pydantic-evals": {"evals/run.py": PYDANTIC_EVALS},
    "ragas": {"evals/run.py": RAGAS},
    "custom": {"evals.py": CUSTOM},
}
