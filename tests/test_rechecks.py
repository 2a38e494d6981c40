"""Rechecks through the command and the library. A script stands in for each eval tool."""

import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

import eval_compare
from tests.command import invoke, put, suite

# It logs each call, and then does what the test put into `behave`.
TOOL = """
import json, os, shutil, sys
cases, output, *selection = sys.argv[1:]
cases = json.load(open(cases))
call = dict(cases=cases, output=output, selection=selection, variables=dict(os.environ))
if "--filter-failing" in selection:
    call["failures"] = json.load(open(selection[selection.index("--filter-failing") + 1]))
print(json.dumps(call), file=open("calls", "a"), flush=True)

def write(outcome):
    with open(output, "w") as file:
        for case in cases:
            print(json.dumps({"case_id": case["case_id"], **outcome(case["case_id"])}), file=file)
"""
C1_IS_BROKEN = "write(lambda case: {'passed': case != 'c1'}); sys.exit(100)"
COMMAND = f"{shlex.quote(sys.executable)} -S tool.py {{cases}} {{output}}"


class Scene:
    def __init__(self, folder):
        self.folder = folder
        self.history = None

    def arguments(self, baseline, candidate):
        words = ["compare", put(self.folder, "base/run", baseline)]
        words.append(put(self.folder, "pr/run", candidate))
        for number, run in enumerate(self.history or [baseline] * 8):
            words += ["--history", put(self.folder, f"earlier-{number}/run", run)]
        return [*words, "--json", "report.json"]

    def compare(self, candidate, *flags, baseline=None, variables=None):
        arguments = self.arguments(baseline or suite(), candidate)
        result = invoke(*arguments, *flags, folder=self.folder, variables=variables)
        document = json.loads((self.folder / "report.json").read_text())
        return result._replace(report=document["comparison" if document["ok"] else "error"])

    def recheck(self, candidate, behave, *flags, command=COMMAND, **options):
        put(self.folder, "tool.py", TOOL + behave)
        return self.compare(candidate, "--recheck-command", command, *flags, **options)

    def selection(self, baseline, candidate):
        """What {select} becomes in the first round."""
        result = self.recheck(candidate, "", command=f"{COMMAND} {{select}}", baseline=baseline)
        assert self.calls, result.text
        return self.calls[0]["selection"]

    @property
    def calls(self):
        log = self.folder / "calls"
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


def asked(call):
    return sorted(case["case_id"] for case in call["cases"])


def test_the_loop_confirms_a_break_and_stops_when_it_is_settled(scene):
    result = scene.recheck(suite(failing=[1, 2]), C1_IS_BROKEN, "--max-rechecks", 20)
    assert (result.code, result.ids("findings")) == (2, ["c1"])
    assert asked(scene.calls[0]) == ["c1", "c2"]
    assert scene.calls[0]["cases"][0].keys() == {"case_id", "model", "input"}
    assert len(scene.calls) <= 4
    assert len({call["output"] for call in scene.calls}) == len(scene.calls)
    assert scene.calls[0]["output"].endswith(".jsonl")
    assert not os.path.exists(scene.calls[0]["output"])


def test_the_loop_clears_a_serious_flake(scene):
    sides = {"candidate": suite(failing=[2], critical=[2]), "baseline": suite(critical=[2])}
    assert scene.compare(**sides).verdict == "block"
    assert scene.recheck(behave=C1_IS_BROKEN, **sides).verdict == "pass"


def test_nothing_runs_without_a_suspect_or_without_a_round(scene):
    assert scene.recheck(suite(), C1_IS_BROKEN).verdict == "pass"
    scene.recheck(suite(failing=[1]), C1_IS_BROKEN, "--max-rechecks", 0)
    assert scene.calls == []


@pytest.mark.parametrize(
    ("behave", "message"),
    [
        ("raise KeyError('OPENAI_API_KEY')", "exited with 1 and wrote no results"),
        ("", "exited with 0 and wrote no results"),
        ("os.kill(os.getpid(), 9)", "wrote no results"),
        ("open(output, 'w').close()", "cannot be read"),
        ('open(output, \'w\').write(\'{"case_id": "c1", "pas\')', "cannot be read"),
        ("write(lambda _: {'passed': True, 'model': 'another'})", "no result for a case"),
    ],
)
def test_a_recheck_that_leaves_nothing_usable_is_an_error(scene, behave, message):
    result = scene.recheck(suite(failing=[1], model="m"), behave, baseline=suite(model="m"))
    assert (result.code, result.report["code"]) == (1, "recheck")
    assert message in result.text
    assert len(scene.calls) == 1


OUTAGE = "write(lambda _: {'error': '503 from the provider'})"
ANOTHER_CASE = "cases = [{'case_id': 'c5'}]; write(lambda _: {'passed': True})"


def test_a_failure_that_got_no_second_look_is_no_pass(scene):
    sides = {"candidate": suite(60, failing=[1]), "baseline": suite(60)}
    scene.history = [suite(60, failing=[20 + number]) for number in range(10)]
    assert scene.compare(**sides).verdict == "pass"
    assert scene.recheck(behave=OUTAGE, **sides).verdict == "review"
    result = scene.recheck(behave=ANOTHER_CASE, **sides)
    assert (result.code, result.report["code"]) == (1, "recheck")
    assert 'no result for "c1"' in result.text
    assert scene.recheck(behave="write(lambda _: {'passed': True})", **sides).verdict == "pass"


def test_an_outage_leaves_a_block_standing_with_its_evidence(scene):
    result = scene.recheck(suite(failing=[1], critical=[1]), OUTAGE, baseline=suite(critical=[1]))
    assert (result.code, result.ids("findings")) == (2, ["c1"])


def test_a_case_that_errors_in_three_tries_is_broken(scene):
    assert scene.compare(suite(errored=[1])).verdict == "review"
    assert scene.recheck(suite(errored=[1]), OUTAGE).findings == {"c1": "confirmed"}
    assert list(map(asked, scene.calls)) == [["c1"], ["c1"]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run {cases}", "Add {output}"),
        ("run {output} && echo done", "no shell"),
        ("run 'a {output}", "no closing quotation"),
        ("sh -c 'run {select}' {output}", "a word by itself"),
        ("run {select} {output}", "Use {cases}"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_the_first_flake(scene, command, message):
    result = scene.recheck(suite(), "", command=command)
    assert result.code == 1
    assert message in result.text


def test_a_program_that_is_missing_is_named(scene):
    result = scene.recheck(suite(failing=[1]), "", command="KEY=1 run {output}")
    assert result.code == 1
    assert '"KEY=1", which is not a program' in result.text


@pytest.mark.parametrize("event", ["workflow_run", "pull_request_target"])
def test_it_never_runs_where_a_fork_could_reach_secrets(scene, event):
    result = scene.recheck(suite(failing=[1]), C1_IS_BROKEN, variables={"GITHUB_EVENT_NAME": event})
    assert (result.code, scene.calls) == (1, [])


def test_the_settings_file_cannot_name_a_command(scene):
    put(scene.folder, "eval-compare.toml", "recheck-command = 'run {output}'")
    assert scene.compare(suite(failing=[1])).report["code"] == "settings"


def test_the_command_gets_the_models_key_and_no_github_token(scene):
    variables = {
        "INPUT_GITHUB-TOKEN": "the token of the job",
        "GH_TOKEN": "the token of a person",
        "HEADER": "Bearer the token of the job",
        "MODEL_KEY": "the key of the model",
    }
    scene.recheck(suite(failing=[1]), C1_IS_BROKEN, variables=variables)
    assert scene.calls[0]["variables"].keys() & variables.keys() == {"MODEL_KEY"}


def test_its_output_is_shown_as_text(scene):
    noisy = r"""
print("\x1b[31mrunning\x1b[0m with", os.environ["MODEL_KEY"], flush=True)
os.write(2, b"50%\r::error::first\n##[error]second \xff\n")
"""
    variables = {"MODEL_KEY": "the key of the model"}
    text = scene.recheck(suite(failing=[1]), noisy + C1_IS_BROKEN, variables=variables).text
    assert 'Recheck 1 of at most 4, of 1 case: "c1"' in text
    assert "  | running with [redacted]\n  | 50%\n  | ::error::first\n  | ## [error]second" in text


KEY_LINES = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2, "q7Rk2/Zt+Lw9" * 5, "Xy9z=="]


@pytest.mark.parametrize("prefix", ["", "12:00:01 DEBUG "])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        (["-----BEGIN PRIVATE KEY-----"], ["-----END PRIVATE KEY-----"]),
        (["key: -----BEGIN RSA PRIVATE KEY-----", "Proc-Type: 4,ENCRYPTED", ""], []),
        (["---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----"], ["---- END SSH2 PRIVATE KEY ----"]),
        (["Private-Lines: 3"], ["Private-MAC: 0"]),
    ],
    ids=["PEM", "cut off", "SSH2", "PuTTY"],
)
def test_a_private_key_over_several_lines_is_hidden(scene, prefix, opening, closing):
    lines = [prefix + line for line in (*opening, *KEY_LINES, *closing, "2 cases ran")]
    behave = f"print(*{lines!r}, sep='\\n')\n{C1_IS_BROKEN}"
    text = scene.recheck(suite(failing=[1]), behave).text
    assert [line for line in KEY_LINES if line[:12] in text] == []
    assert f"  | {prefix}2 cases ran" in text


def test_long_words_are_shown_again_once_a_key_has_ended(scene):
    lines = [
        "-----BEGIN PRIVATE KEY-----",
        *KEY_LINES,
        "-----END PRIVATE KEY-----",
        "a/long/path" * 2,
    ]
    behave = f"print(*{lines!r}, sep='\\n')\n{C1_IS_BROKEN}"
    assert f"  | {lines[-1]}" in scene.recheck(suite(failing=[1]), behave).text


def test_a_server_that_the_command_leaves_running_is_not_waited_for(scene):
    os.mkfifo(scene.folder / "stop")
    leave = "if os.fork() == 0:\n    open('stop').read()\n    os._exit(0)\n"
    result = scene.recheck(suite(failing=[1]), leave + C1_IS_BROKEN, "--max-rechecks", 1)
    (scene.folder / "stop").write_text("")
    assert result.code != 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_command_and_its_children(scene, number):
    stubborn_child = """
import signal, time
if os.fork() == 0:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    alive = open("alive", "w")
    print("started", flush=True)
time.sleep(600)
"""
    put(scene.folder, "tool.py", TOOL + stubborn_child)
    os.mkfifo(scene.folder / "alive")
    arguments = [*scene.arguments(suite(), suite(failing=[1])), "--recheck-command", COMMAND]
    with (
        subprocess.Popen(
            [sys.executable, "-m", "eval_compare", *arguments],
            cwd=scene.folder,
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
        (scene.folder / "alive").open() as alive,
    ):
        assert "  | started\n" in iter(process.stderr.readline, "")
        process.send_signal(number)
        assert process.wait() == 1
        assert alive.read() == ""  # It returns when the child is gone.
    assert json.loads((scene.folder / "report.json").read_text())["error"]["code"] == "interrupted"


def test_a_file_counts_once_however_it_is_named(scene):
    again = put(scene.folder, "again/1", suite(failing=[1])[1:2])
    (scene.folder / "link").symlink_to("again")
    flags = []
    for name in ("pr/run.jsonl", "pr", again, f"./{again}", "link/*.jsonl"):
        flags += ["--recheck", name]
    result = scene.compare(suite(failing=[1]), *flags)
    assert result.report == scene.compare(suite(failing=[1]), "--recheck", again).report
    assert result.text.count("counted already") == 4


def test_the_library_takes_references_and_loaded_runs(tmp_path):
    def path(name, rows):
        return tmp_path / put(tmp_path, name, rows)

    sides = path("base", suite()), path("pr", suite(failing=[1]))
    history = [path(f"earlier-{number}", suite()) for number in range(8)]
    again = [path(f"again-{number}", suite(failing=[1])[1:2]) for number in range(3)]
    assert eval_compare.compare(*sides, history=history).ok
    rechecks = [again[0], str(again[1]), eval_compare.load(again[2])]
    report = eval_compare.compare(*sides, history=history, recheck=rechecks)
    assert (report.verdict, report.comparison.rechecks.runs) == ("block", 3)


def promptfoo(names, failing=None, providers=("small", "large"), prompts=("short", "long")):
    rows = []
    for number, name in enumerate([*names, *(f"plain {number}" for number in range(10))]):
        for column, (provider, prompt) in enumerate(itertools.product(providers, prompts)):
            passed = not (failing and number < len(names) and column == 0)
            test = {"description": name, "vars": {"question": f"Question {number}"}}
            row = {"provider": {"id": provider}, "prompt": {"label": prompt}, "testCase": test}
            rows.append(row | {"promptIdx": column, "success": passed, "score": int(passed)})
    return rows


def test_promptfoo_selects_exactly_the_suspects_tests_providers_and_prompts(scene):
    names = ["--help", 'a|b, (c) [d] "50%" é\n.*']
    cache, *pairs = scene.selection(promptfoo(names), promptfoo(names, failing=True))
    patterns = dict(zip(pairs[::2], pairs[1::2], strict=True))
    assert cache == "--no-cache"
    for flag, wanted, unwanted in (
        ("--filter-pattern", names, ["a", "--help me", "plain 1"]),
        ("--filter-providers", ["small"], ["large", "smaller"]),
        ("--filter-prompts", ["short"], ["long", "not short"]),
    ):
        assert list(filter(re.compile(patterns[flag]).search, wanted + unwanted)) == wanted
        assert set(patterns[flag]).isdisjoint('"%!\n')

    # The script wrote nothing, as promptfoo does when it knows a provider by another name.
    assert scene.calls[1]["selection"] == [cache, *pairs[:2]]
    assert len(scene.calls) == 2


def test_promptfoo_selects_by_vars_without_a_description(scene):
    scene.selection(promptfoo([None]), promptfoo([None], failing=True))
    [failure] = scene.calls[0]["failures"]["results"]["results"]
    assert failure["vars"] == {"question": "Question 0"}

    # The script wrote nothing, as promptfoo does when no test has those vars.
    assert scene.calls[1]["selection"] == ["--no-cache"]


def with_configuration(given, configured, failing):
    """The results of a file whose first test has the `configured` vars, and gave the `given`."""
    rows = promptfoo([None], failing, providers=["small"], prompts=["short"])
    rows[0]["testCase"]["vars"] = given
    tests = [{"vars": configured}, {"vars": {"question": ["other", "file:///evals/*.md"]}}]
    return {"results": {"version": 3, "results": rows}, "config": {"tests": tests}}


@pytest.mark.parametrize(
    ("given", "configured"),
    [
        ({"question": "b", "tone": "the default"}, {"question": ["a", "b"]}),
        ({"question": "file:///evals/a.txt"}, {"question": "file:///evals/a.txt"}),
        ({"question": "file:///evals/a.txt"}, {"question": "file:///evals/*.txt"}),
        ({"question": "a", "transformed": "A"}, {"question": "a"}),
    ],
    ids=["list", "file", "glob", "transformVars"],
)
def test_promptfoo_is_given_the_vars_as_they_were_configured(scene, given, configured):
    baseline = with_configuration(given, configured, failing=False)
    scene.selection(baseline, with_configuration(given, configured, failing=True))
    [failure] = scene.calls[0]["failures"]["results"]["results"]
    assert failure["vars"] == configured


def test_promptfoo_is_given_a_scenarios_test_without_its_row(scene):
    scenario = {"config": [{"vars": {"language": "fr"}}], "tests": [{"vars": {"question": "a"}}]}
    sides = []
    for failing in (False, True):
        results = with_configuration({"question": "a", "language": "fr"}, {}, failing)
        sides.append(results | {"config": {"tests": "file://tests.csv", "scenarios": [scenario]}})
    scene.selection(*sides)
    [failure] = scene.calls[0]["failures"]["results"]["results"]
    assert failure["vars"] == {"question": "a"}


def test_promptfoo_runs_every_test_for_one_with_no_description_and_no_vars(scene):
    sides = [with_configuration({}, {}, failing) for failing in (False, True)]
    assert scene.selection(*sides) == ["--no-cache"]


def test_answers_from_a_cache_are_an_error(scene):
    replayed = [row | {"response": {"output": "x", "cached": True}} for row in promptfoo(["a"])]
    put(scene.folder, "replayed", replayed)
    behave = "shutil.copy('replayed.jsonl', output)"
    result = scene.recheck(promptfoo(["a"], failing=True), behave, baseline=promptfoo(["a"]))
    assert result.code == 1
    assert "only cached results" in result.text


def test_inspect_selects_by_id(scene):
    def log(grade):
        grades = {"-a, b [c]": grade, " x:y": grade} | {f"plain {n}": "C" for n in range(10)}
        samples = [{"id": id, "scores": {"match": {"value": grades[id]}}} for id in grades]
        header = {"eval": {"task": "shop", "model": "m"}, "plan": {}, "status": "success"}
        return header | {"samples": samples}

    assert scene.selection(log("C"), log("I")) == ["--sample-id=-a? b [[]c],shop:?x:y"]
    assert scene.calls[0]["output"].endswith("logs")


def junit(classname, name, problem=""):
    cases = [f'<testcase classname="{classname}" name="{name}">{problem}</testcase>']
    cases += [f'<testcase classname="{classname}" name="test_{n}"/>' for n in range(10)]
    return f"<testsuite>{''.join(cases)}</testsuite>"


@pytest.mark.parametrize(
    ("classname", "root", "start"),
    [
        ("-evals.v1.2.test_a", "", "./-evals/v1.2/test_a.py"),
        ("v1.2.test_a.TestB.TestC", "-evals", "./-evals/v1.2/test_a.py::TestB::TestC"),
    ],
)
def test_pytest_selects_by_node_id(scene, classname, root, start):
    for name in ("-evals/v1.2/test_a.py", "-evals/v1.2/test.py", ".venv/v1.2/test_a.py"):
        put(scene.folder, name, "")
    name = "test_b[-x, y::z [1]]"
    selection = scene.selection(junit(classname, name), junit(classname, name, "<failure/>"))
    assert selection == [f"--rootdir={scene.folder / root}", f"{start}::{name}"]


@pytest.mark.parametrize("files", [[], ["a/test_a.py", "b/test_a.py"]])
def test_pytest_does_not_guess_the_file(scene, files):
    for name in files:
        put(scene.folder, name, "")
    baseline, candidate = junit("test_a", "test_b"), junit("test_a", "test_b", "<failure/>")
    result = scene.recheck(candidate, "", command=f"{COMMAND} {{select}}", baseline=baseline)
    assert (result.code, scene.calls) == (1, [])
    assert "Use {cases}" in result.text


def test_lm_eval_selects_by_position_in_order(scene):
    def run(side, failing):
        for task in ("first", "second"):
            rows = []
            for number in range(12):
                row = {"doc_id": number, "doc": {"id": f"{task}{-number}"}, "filtered_resps": [""]}
                rows.append(row | {"acc": int(task == "second" or number not in failing)})
            put(scene.folder, f"{side}/samples_{task}_2025-01-01T00-00-00.jsonl", rows)
        return scene.folder / side

    selection = scene.selection(run("before", []), run("after", [10, 2]))
    assert selection == ["--samples", '{"first": [2, 10], "second": [0]}']
