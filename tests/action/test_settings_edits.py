"""A pull request that edits the settings file."""

import json
import re

import pytest

from eval_compare.settings import PLACEHOLDER_REASON
from tests.action.conftest import BAD, GOOD
from tests.command import jsonl, scores, suite

FILE = "eval-compare.toml"


def top(github):
    """What a reviewer sees with no fold opened."""
    return github.comments[-1].body.partition("<details")[0]


def accept(case, more=""):
    return f'[[accept]]\ncase = "{case}"\nreason = "The policy changed"\n{more}'


@pytest.mark.parametrize(
    "settings",
    [
        'baseline = "results.jsonl"\ncomment = false',
        'baseline = "copy.jsonl"',
        'history = ["copy.jsonl", "copy.jsonl"]',
        'artifact = "other"\non-missing-baseline = "pass"',
        'baseline-branch = "worse"',
        'comment-key = "elsewhere"\nstatus-context = "elsewhere"',
        'fail-on = "never"',
    ],
)
@pytest.mark.parametrize("checkout", [True, False])
def test_the_baseline_and_the_reports_follow_the_base_commit(github, job, settings, checkout):
    github.land(GOOD, {FILE: 'status-context = "evals"'})
    github.land(BAD, branch="worse")
    pull = github.open_pull({FILE: settings, "copy.jsonl": BAD})
    assert job(pull, checkout=checkout).run(BAD).code == 2
    [comment] = github.comments
    assert comment.body.startswith("<!-- eval-compare:eval-results -->")
    assert "counts only once it is merged" in top(github)
    assert [(status["context"], status["state"]) for status in github.statuses] == [
        ("evals", "failure")
    ]


def test_once_merged_they_count(github, job):
    github.land(GOOD, {FILE: 'comment = false\nfail-on = "never"'})
    assert job(github.open_pull()).run(BAD).code == 0
    assert github.comments == []


@pytest.mark.parametrize("more", ["", "\nalpha = 'often'"])
def test_an_error_cannot_be_hidden_either(github, job, more):
    github.land(GOOD)
    pull = github.open_pull()
    job(pull).run(GOOD)
    assert job(github.push(pull, {FILE: f"comment = false{more}"})).run("{").code == 1
    assert "Evals: error" in github.comments[0].body


@pytest.mark.parametrize("name", ["baseline", "history"])
@pytest.mark.parametrize("path", ["results.jsonl", "./link.jsonl", "*.jsonl"])
def test_one_file_cannot_be_both_sides(github, job, name, path):
    github.land(GOOD)
    step = job(github.open_pull()).given(BAD)
    (step.workspace / "link.jsonl").symlink_to("results.jsonl")
    outcome = step.run(**{name: path})
    assert outcome.code == 1
    assert "both this run's results and the base branch's" in outcome.log


def test_a_settings_file_that_the_workflow_makes_counts_whole(github, job):
    github.land(GOOD, name="nightly")
    step = job(github.open_pull()).write({"made.toml": 'artifact = "nightly"'})
    assert step.run(BAD, config="made.toml").verdict == "block"


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ("max-regression = 0.1", "max-regression = 2", "`max-regression` from `0.1` to `2`"),
        ("fail-under = 4.9", "", "`fail-under` from `4.9` to unset"),
        (
            "[metrics.score]\nmax-regression = 0",
            "[metrics.score]\nmax-regression = 2",
            "`metrics.score.max-regression`",
        ),
        ("max-regression = 0", f"max-regression = 0\n{accept('*')}", "`accept`"),
        ("max-regression = 0", f"max-regression = 0\n{accept('c*')}", "`accept`"),
        ("max-regression = 0", f"max-regression = 0\n{accept('?0')}{accept('?1')}", "`accept`"),
    ],
)
def test_an_edit_that_lifts_a_block_is_review_at_best(github, job, before, after, named):
    github.land(jsonl(scores(5, 5)), {FILE: before})
    outcome = job(github.open_pull({FILE: after})).run(jsonl(scores(5, 4)))
    assert (outcome.code, outcome.verdict) == (0, "review")
    assert f"edits `{FILE}`" in top(github)
    assert named in top(github)


def test_removing_an_alpha_that_kept_the_noise_gate_on_is_review_at_best(github, job):
    github.land(jsonl(suite(40)), {FILE: "max-regression = 1\nalpha = 0.05"})
    pull = github.open_pull({FILE: "max-regression = 1"})
    assert job(pull).run(jsonl(suite(40, failing=range(10)))).verdict == "review"
    assert "`alpha` from `0.05` to unset" in top(github)


@pytest.mark.parametrize("entry", [accept("c1"), accept("*", 'metric = "score"')])
def test_accepting_named_cases_or_one_metric_is_a_pass(github, job, entry):
    github.land(jsonl(scores(5, 5)), {FILE: "max-regression = 0"})
    pull = github.open_pull({FILE: f"max-regression = 0\n{entry}"})
    assert job(pull).run(jsonl(scores(5, 4))).verdict == "pass"


def test_an_edit_that_lifts_nothing_is_a_pass(github, job):
    github.land(GOOD, {FILE: "max-regression = 0"})
    assert job(github.open_pull({FILE: accept("*")})).run(GOOD).verdict == "pass"


def test_an_edit_of_how_results_are_read_stays_review_however_often_it_runs(github, job):
    def rows(safety, latency):
        fields = {"severity": "Critical", "latency_ms": latency}
        serious = {"case_id": "a", "scores": {"safety": safety, "style": 5}, **fields}
        return jsonl([serious, {"case_id": "b", "scores": {"safety": 5, "style": 5}}])

    github.land(rows(5, 100))
    step = job(github.open_pull({FILE: '[metrics.safety]\ndirection = "ignore"'}))
    for attempt in range(3):
        assert step.run(rows(1, 101 + attempt)).verdict == "review"
        assert "without that edit it is blocked" in top(github)
        step.again()


def test_pointing_at_other_results_is_held_against_the_base_too(github, job):
    github.land(GOOD, {FILE: 'results = "out.jsonl"'})
    pull = github.open_pull({FILE: 'results = "stored.jsonl"', "stored.jsonl": GOOD})
    assert job(pull).write({"out.jsonl": BAD}).run().verdict == "review"


@pytest.mark.parametrize(
    "broken", ['alpha = "', 'alpha = "often"', "[metrics.gone]\nfail-under = 1"]
)
def test_a_broken_file_can_be_mended(github, job, broken):
    github.land(GOOD, {FILE: broken})
    outcome = job(github.open_pull({FILE: "comment = false"})).run(GOOD)
    assert (outcome.code, outcome.verdict) == (0, "review")
    assert "without that edit there is an error" in top(github)


def test_the_placeholder_is_no_reason_for_a_new_entry(github, job):
    entry = f'[[accept]]\ncase = "c0"\nreason = "{PLACEHOLDER_REASON}"'
    github.land(GOOD)
    outcome = job(github.open_pull({FILE: entry})).run(BAD)
    assert outcome.code == 1
    assert "placeholder" in outcome.log
    github.land(GOOD, {FILE: entry})
    assert job(github.open_pull()).run(GOOD).code == 0


@pytest.mark.parametrize("case", ["*", "c*"])
def test_accepting_every_cases_pass_flag_is_review_at_best(github, job, case):
    github.land(GOOD)
    pull = github.open_pull({FILE: accept(case, 'metric = "passed"')})
    outcome = job(pull).run(jsonl(suite(critical=[0], failing=range(20))))
    assert outcome.verdict == "review"
    assert "without that edit it is blocked" in top(github)


def test_accepting_some_cases_pass_flag_is_a_pass(github, job):
    github.land(GOOD)
    pull = github.open_pull({FILE: accept("?0", 'metric = "passed"')})
    assert job(pull).run(BAD).verdict == "pass"


def lines_asked_for(github):
    return re.search(r"```toml\n(.*?)```", github.comments[-1].body, re.DOTALL)[1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"case_id": "a", "wobble": 0.5}], [{"case_id": "a", "wobble": 0.5}]),
        ({"accuracy": 0.9, "wobble": 0.2}, {"accuracy": 0.9, "wobble": 0.6}),
        (suite(wobble=0.25), suite(wobble=0.75)),
    ],
    ids=["no known outcome", "a total moved", "a case's field moved"],
)
def test_pasting_the_lines_that_were_asked_for_is_a_pass(github, job, before, after):
    def text(results):
        return jsonl(results) if isinstance(results, list) else json.dumps(results)

    strict = 'fail-on = "review"\n'
    github.land(text(before), {FILE: strict})
    pull = github.open_pull()
    assert job(pull).run(text(after)).code != 0
    outcome = job(github.push(pull, {FILE: strict + lines_asked_for(github)})).run(text(after))
    assert (outcome.code, outcome.verdict) == (0, "pass")


def test_an_edit_beside_the_lines_that_were_asked_for_is_still_held_against_the_base(github, job):
    github.land(json.dumps({"accuracy": 0.9, "wobble": 0.2}), {FILE: "max-regression = 0.1\n"})
    worse = json.dumps({"accuracy": 0.2, "wobble": 0.6})
    pull = github.open_pull()
    job(pull).run(worse)
    unasked = '[metrics.accuracy]\ndirection = "ignore"'
    edit = f"max-regression = 0.1\n{lines_asked_for(github)}{unasked}"
    assert job(github.push(pull, {FILE: edit})).run(worse).verdict == "review"
    assert "without that edit it is blocked" in top(github)
