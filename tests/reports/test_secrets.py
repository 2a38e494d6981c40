"""No output holds a secret, whichever field it was in and wherever the text is cut."""

import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.command import invoke, jsonl, put
from tests.fake_github import FakeGitHub, Job

# No report has these letters in this order by chance, so any five of them are a leak.
CORE = "Zq8Xv7Jw6Qz5Vx4Wj3Kq2Yz1"
ENVIRONMENT = {"MODEL_API_KEY": f'plain "{CORE} words'}
KEY_BLOCK = (
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n"
    f"{CORE}\n{CORE}\n-----END RSA PRIVATE KEY-----"
)
SECRETS = [
    ENVIRONMENT["MODEL_API_KEY"],
    KEY_BLOCK,
    KEY_BLOCK.replace("RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"),
    f"sk-proj-{CORE}",
    f"ghp_{CORE}",
    f"k%3Dsk-{CORE}",
    f"redis://:{CORE}@cache:6379",
    f"https://example.com/v1?token={CORE}",
    f"Authorization: Bearer {CORE}",
    json.dumps({"token": CORE}),
]
FIELDS = (
    "id model suite severity tag flag metric unknown input expected grader output reason error "
    "other check check_reason tool argument result role turn"
).split()
NAMES = "id model suite severity tag flag metric unknown check tool role".split()


def plant(seed):
    """A text for every field. The lengths put the secret where reports cut text."""
    choices = random.Random(seed)
    texts = {}
    for field in FIELDS:
        lead = choices.choice([choices.randrange(320), choices.randrange(2200), 19_980])
        if field in NAMES:
            lead = choices.randrange(320)
        filler = choices.choice(["x", "some words "]) * lead
        texts[field] = f"{field} {filler[:lead]} {choices.choice(SECRETS)} end."
    return texts


SEEDS = st.integers(0, 2**32)


def row(texts, name, *, passed, edit=""):
    return {
        "case_id": name + texts["id"],
        "model": texts["model"],
        "suite": texts["suite"] + edit,
        "severity": texts["severity"],
        "tags": [texts["tag"]],
        "flags": [texts["flag"] + edit],
        "passed": passed,
        "scores": {texts["metric"]: int(passed)},
        texts["unknown"]: 1 + 100 * passed,
        "input": name + texts["input"] + edit,
        "expected": texts["expected"] + edit,
        "grader": texts["grader"] + edit,
        "output": f"{passed} {texts['output']} {passed}",
        "reason": texts["reason"],
        "retrieved": f"{passed} {texts['other']} {passed}",
        "session_token": f"{CORE}{passed}",
        "checks": [{"name": texts["check"], "passed": passed, "reason": texts["check_reason"]}],
        "tool_calls": [
            {
                "name": texts["tool"],
                "arguments": {"a": texts["argument"]},
                "result": texts["result"],
            }
        ],
        "turns": [{"role": texts["role"], "content": texts["turn"]}] * 3,
    }


def both_sides(texts):
    """A case of each status, an edited one and a renamed one."""
    steady = {"case_id": "steady", "model": "other", "passed": True}
    before, after = [steady], [steady]
    for name, was, now in (("broke", True, False), ("fixed", False, True), ("known", False, False)):
        before.append(row(texts, name, passed=was))
        after.append(row(texts, name, passed=now))
    for name in ("edited", "errored", "removed", "renamed"):
        before.append(row(texts, name, passed=True))
    after.append(row(texts, "edited", passed=False, edit=" more"))
    after.append(row(texts, "errored", passed=False) | {"error": texts["error"]})
    after.append(row(texts, "renamed", passed=False) | {"case_id": "new name"})
    after.append(row(texts, "added", passed=False))
    return before, after


def command_outputs(before, after):
    with tempfile.TemporaryDirectory() as folder:
        sides = put(folder, "before", before), put(folder, "after", after)
        flags = ["--json", "out.json", "--markdown", "out.md", "--html", "out.html"]
        compared = invoke("compare", *sides, *flags, folder=folder, variables=ENVIRONMENT)
        inspected = invoke("inspect", sides[1], folder=folder, variables=ENVIRONMENT)
        outputs = {path.name: path.read_text() for path in Path(folder).glob("out.*")}
    assert len(outputs) == 3
    return compared.code, outputs | {"console": compared.text, "inspect": inspected.text}


def assert_no_leak(outputs):
    for name, text in outputs.items():
        for start in range(len(CORE) - 4):
            position = text.find(CORE[start : start + 5])
            assert position < 0, f"{name}: {text[max(0, position - 200) : position + 40]!r}"


@settings(max_examples=25)
@given(SEEDS)
def test_no_report_of_the_command_holds_a_secret(seed):
    texts = plant(seed)
    code, outputs = command_outputs(*both_sides(texts))
    assert code == 2, outputs["console"]
    assert "[redacted]" in outputs["out.html"]
    assert_no_leak(outputs)


@given(SEEDS)
def test_a_case_that_is_named_by_its_input_holds_no_secret(seed):
    texts = plant(seed)
    before = [{"input": texts[field], "passed": True} for field in ("id", "input", "tag")]
    code, outputs = command_outputs(before, [before[0] | {"passed": False}, *before[1:]])
    assert code == 0
    assert_no_leak(outputs)


@given(SEEDS, st.sampled_from(["duplicate", "bad value", "no outcome", "nothing pairs"]))
def test_no_error_holds_a_secret(seed, fault):
    texts = plant(seed)
    good = {"case_id": texts["id"], "model": texts["model"], "passed": True}
    after = {
        "duplicate": [good, good | {"passed": False}],
        "bad value": [good | {"passed": texts["reason"]}],
        "no outcome": [{"case_id": texts["id"], texts["unknown"]: 1}],
        "nothing pairs": [good | {"case_id": texts["tag"]}],
    }
    code, outputs = command_outputs([good], after[fault])
    assert code == 1
    assert_no_leak(outputs)


@pytest.mark.parametrize("field", ["input", "expected", "grader", "output", "reason"])
@pytest.mark.parametrize("others", [{}, {"user": "ann"}])
def test_a_value_that_only_its_name_gives_away_is_hidden(field, others):
    def rows(passed):
        value = {"token": f"{CORE}{passed}"} | others
        call = {"name": "login", "arguments": value, "result": value}
        return [{"case_id": "a", "passed": passed, field: value, "tool_calls": [call]}]

    _, outputs = command_outputs(rows(True), rows(False))
    assert "[redacted]" in outputs["out.html"]
    assert_no_leak(outputs)


@settings(max_examples=8)
@given(SEEDS)
def test_nothing_that_the_action_publishes_holds_a_secret(seed):
    texts = plant(seed)
    before, after = both_sides(texts)
    with FakeGitHub() as github, tempfile.TemporaryDirectory() as folder:
        baseline = github.land(jsonl(before))
        job = Job.of_pull(github, folder, github.open_pull())
        job.variables |= ENVIRONMENT | github.uploads.variables(job.variables["GITHUB_RUN_ID"])
        outcome = job.run(jsonl(after), status_context="evals")

    assert outcome.code == 2, outcome.log
    published = {
        "log": outcome.log,
        "summary": outcome.summary,
        "outputs": str(outcome.outputs),
        "comment": github.comments[0].body,
        "status": str(github.statuses[0]),
    }
    for artifact in github.artifacts.values():
        if artifact is not baseline:
            published[artifact.name] = artifact.data.decode()
    assert_no_leak(published)


def test_a_password_of_plain_words_in_a_tool_call_is_hidden():
    call = {"name": "login", "arguments": {"password": "correct horse", "user": "ann"}}
    before = [{"case_id": "a", "passed": True, "tool_calls": [call]}]
    _, outputs = command_outputs(before, [before[0] | {"passed": False}])
    assert "login(password=[redacted], user=ann)" in outputs["console"]
    assert "horse" not in str(outputs)
