import json

import pytest

from tests.action.conftest import BAD, GOOD, downloads
from tests.command import SAMPLES, jsonl, suite
from tests.fake_github import FORK, WITH_THE_ACTION, WORKFLOW, replies, zipped


def test_the_baseline_is_the_commit_that_was_tested(github, job):
    """Neither the payload's base, which is older, nor the branch's tip, which is newer."""
    github.land(BAD)
    pull = github.open_pull()
    tested = github.land(GOOD)
    github.push(pull)
    github.land(BAD)
    outcome = job(pull).run(BAD, history_runs=0)
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, tested.run.sha)


def test_a_checkout_of_the_head_compares_with_the_merge_base(github, job):
    branched = github.land(GOOD)
    pull = github.open_pull()
    github.land(BAD)
    github.push(pull)
    assert job(pull, checkout=pull.head).run(BAD).outputs["baseline-sha"] == branched.run.sha


@pytest.mark.parametrize("order", ["id", "time", "shuffled"])
def test_a_nightly_baseline_hundreds_of_commits_and_artifacts_back(github, job, order):
    github.order = order
    github.land(BAD)
    nightly = github.land(GOOD, event="schedule")
    for _ in range(350):
        github.upload(github.start_run(github.commit(), "other", "pull_request"), BAD)
    outcome = job(github.open_pull()).run(BAD, history_runs=0)
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, nightly.run.sha)
    assert "350 commits behind" in github.comments[0].body


@pytest.mark.parametrize(
    "run",
    [
        {"repository": FORK, "event": "pull_request"},
        {"repository": FORK},
        {"event": "pull_request"},
        {"event": "workflow_run"},
        {"event": "issue_comment"},
        {"branch": "v1.0"},
    ],
)
def test_an_untrusted_run_is_neither_baseline_nor_history(github, job, run):
    for _ in range(4):
        github.upload(github.start_run(github.land(GOOD).run.sha, **run), BAD)
    assert job(github.open_pull()).run(BAD).code == 2
    assert "passed the last 4 runs" in github.comments[0].body


def test_a_run_that_calls_itself_a_forks_is_not_used_whatever_its_artifact_says(
    github, job, monkeypatch
):
    sha = github.land(GOOD).run.sha
    github.upload(github.start_run(sha, repository=FORK), BAD)
    show = replies.artifact

    def as_ours(artifact):
        shown = show(artifact)
        shown["workflow_run"]["head_repository_id"] = shown["workflow_run"]["repository_id"]
        return shown

    monkeypatch.setattr(replies, "artifact", as_ours)
    assert job(github.open_pull()).run(BAD).code == 2


@pytest.mark.parametrize("event", ["push", "schedule"])
@pytest.mark.parametrize("conclusion", ["success", "failure"])
def test_a_push_or_a_schedule_outranks_a_dispatch_as_baseline_and_as_history(
    github, job, event, conclusion
):
    for _ in range(2):
        sha = github.land(GOOD, event=event).run.sha
        github.upload(github.start_run(sha, event="workflow_dispatch", conclusion=conclusion), BAD)
    assert job(github.open_pull()).run(BAD).code == 2
    assert downloads(github) == 2


@pytest.mark.parametrize(("conclusion", "history"), [("success", 5), ("failure", 0)])
def test_several_dispatches_that_succeeded_fill_a_short_history(github, job, conclusion, history):
    pushed = github.land(GOOD).run
    for _ in range(5):
        run = github.start_run(pushed.sha, event="workflow_dispatch", conclusion=conclusion)
        github.upload(run, GOOD)
    job(github.open_pull()).run(BAD)
    assert downloads(github) == 1 + history
    assert f"/actions/runs/{pushed.id})" in github.comments[0].body


def test_a_dispatch_replaces_a_push_that_has_expired(github, job):
    pushed = github.land(BAD)
    pushed.expired = True
    github.upload(github.start_run(pushed.run.sha, event="workflow_dispatch"), GOOD)
    assert job(github.open_pull()).run(BAD).outputs["verdict"] == "block"


@pytest.mark.parametrize("order", ["id", "time"])
@pytest.mark.parametrize("later_commits", [0, 3])
def test_a_later_upload_with_a_far_lower_id_is_found(github, job, order, later_commits):
    github.order = order
    crowd(github, 900)
    github.land(BAD)
    nearest = github.renumber(github.land(GOOD), 1)
    for _ in range(later_commits):
        github.commit()
    assert (
        job(github.open_pull()).run(BAD, history_runs=0).outputs["baseline-sha"] == nearest.run.sha
    )
    assert len(github.api_calls) <= 12


def test_a_later_attempts_artifact_on_a_page_that_was_not_read_is_found(github, job):
    crowd(github, 300)
    first = github.land(BAD)
    github.renumber(github.upload(first.run, GOOD), 1)
    assert job(github.open_pull()).run(BAD, history_runs=0).code == 2


def test_stale_lists_of_runs_lose_neither_baseline_nor_history(github, job):
    github.stale_runs = True
    for content in (GOOD, GOOD, GOOD):
        newest = github.land(content)
    newest.listed = False
    assert job(github.open_pull()).run(BAD).outputs["baseline-sha"] == newest.run.sha
    assert downloads(github) == 3


def test_a_baseline_that_was_never_uploaded_names_the_artifacts_that_were(github, job):
    github.land(GOOD.encode(), name="results.jsonl")
    assert job(github.open_pull()).run(GOOD).code == 2
    assert "uploaded `results.jsonl`" in github.comments[0].body


def test_a_run_of_a_commit_outside_the_branchs_history_is_not_used(github, job):
    github.land(GOOD)
    github.upload(github.start_run(github.commit(branch="rewritten")), BAD)
    assert job(github.open_pull()).run(BAD).code == 2


def test_a_stale_list_does_not_hide_the_tested_commits_artifact(github, job):
    github.land(BAD)
    github.land(GOOD).listed = False
    assert job(github.open_pull()).run(BAD, history_runs=0).code == 2


def test_a_rerun_of_an_old_commit_is_not_the_baseline(github, job):
    old = github.land(BAD)
    github.land(GOOD)
    github.upload(old.run, BAD)
    assert job(github.open_pull()).run(BAD).code == 2


def test_of_duplicate_artifacts_the_later_counts_even_with_a_lower_id(github, job):
    later = github.land(GOOD)
    github.upload(later.run, BAD)
    later.created = github.now()
    assert job(github.open_pull()).run(BAD).code == 2


@pytest.mark.parametrize(
    "data", [GOOD.encode(), zipped({"inner.zip": zipped({"results.jsonl": GOOD})})]
)
def test_unzipped_and_twice_zipped_artifacts(github, job, data):
    github.land(data, name="results.jsonl")
    assert job(github.open_pull()).run(BAD, artifact="results.jsonl").code == 2


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (jsonl(suite(errored=range(10))), "10 errors, and an older run has fewer"),
        (jsonl(suite(errored=range(20))), "nothing in it is scored"),
        (GOOD[:-9], "cut off"),
        ({"log.eval": (SAMPLES / "inspect/partial/candidate.eval").read_bytes()}, "incomplete"),
        ({"../results.jsonl": BAD}, "points outside"),
    ],
    ids=["outage", "all errors", "cut off", "aborted", "escaping"],
)
def test_a_damaged_run_is_passed_over_and_named(github, job, content, why):
    whole = github.land(GOOD)
    damaged = github.land(content)
    outcome = job(github.open_pull()).run(BAD)
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, whole.run.sha)
    assert f"run {damaged.run.id}" in outcome.log
    assert why in outcome.log


def test_a_suite_that_always_has_errors_still_has_a_baseline(github, job):
    newest = [github.land(jsonl(suite(errored=range(10, 20)))) for _ in range(3)][-1]
    assert job(github.open_pull()).run(GOOD).outputs["baseline-sha"] == newest.run.sha


@pytest.mark.parametrize(("errors", "is_used"), [(13, True), (40, False)])
def test_a_run_with_far_more_errors_than_usual_is_passed_over(github, job, errors, is_used):
    """Every run has more errors than max-lost allows, and the outage hides the case that breaks."""
    for _ in range(3):
        usual = github.land(jsonl(suite(60, critical=[30], errored=range(10))))
    newest = github.land(jsonl(suite(60, critical=[30], errored=range(errors))))
    broken = jsonl(suite(60, critical=[30], failing=[30], errored=range(10)))
    outcome = job(github.open_pull()).run(broken)
    baseline = newest if is_used else usual
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, baseline.run.sha)


def test_history_tells_a_flaky_case_and_skips_an_unreadable_run(github, job):
    for content in (GOOD, BAD, "{", GOOD, BAD, GOOD):
        github.land(content)
    step = job(github.open_pull())
    outcome = step.run(BAD)
    report = json.loads((step.workspace / outcome.outputs["json"]).read_text())["comparison"]
    assert (outcome.code, outcome.outputs["verdict"]) == (0, "pass")
    assert report["regressed"]["cases"][0]["record"] == "failed 2 of the last 5"
    assert "was not used" in github.comments[0].body


@pytest.mark.parametrize(
    ("state", "edits_workflow", "mode", "code", "cause"),
    [
        ("none", False, "auto", 2, "no run of `main` has"),
        ("none", True, "auto", 0, "makes the first baseline"),
        ("none", True, "fail", 2, "no run of `main` has"),
        ("none", False, "pass", 0, "no run of `main` has"),
        ("expired", True, "auto", 2, "has expired"),
        ("running", False, "auto", 2, "still running"),
        ("damaged", False, "auto", 2, "is whole"),
        ("damaged", True, "auto", 2, "is whole"),
        ("newer", True, "auto", 2, "is not based on"),
    ],
)
def test_a_missing_baseline_is_a_visible_state(
    github, job, state, edits_workflow, mode, code, cause
):
    if state == "expired":
        github.land(GOOD).expired = True
    elif state == "running":
        github.start_run(github.commit(), status="in_progress")
    elif state == "damaged":
        github.land("{")
    pull = github.open_pull({WORKFLOW: WITH_THE_ACTION} if edits_workflow else None)
    if state == "newer":
        github.land(GOOD)
    outcome = job(pull).run(GOOD, on_missing_baseline=mode)
    assert (outcome.code, outcome.outputs["verdict"]) == (code, "not-compared")
    assert cause in github.comments[0].body


OLD_NAME = ".github/workflows/old.yml"
SHARED = "jobs:\n  evals:\n    uses: org/shared/.github/workflows/evals.yml@v1\n"
INSTALLED = "jobs:\n  evals:\n    steps:\n      - run: eval-compare action\n"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({WORKFLOW: WITH_THE_ACTION}, {WORKFLOW: f"name: New\n{WITH_THE_ACTION}"}),
        ({WORKFLOW: INSTALLED}, {WORKFLOW: WITH_THE_ACTION}),
        ({WORKFLOW: SHARED}, {WORKFLOW: f"name: New\n{SHARED}"}),
        ({WORKFLOW: None, OLD_NAME: WITH_THE_ACTION}, {WORKFLOW: WITH_THE_ACTION, OLD_NAME: None}),
    ],
    ids=["edited", "installed with pip", "through another workflow", "renamed"],
)
def test_runs_that_retention_deleted_are_not_taken_for_setting_up(github, job, before, change):
    github.land(GOOD, before)
    github.runs.clear()
    github.artifacts.clear()
    outcome = job(github.open_pull(change)).run(jsonl(suite(failing=range(20))))
    assert (outcome.code, outcome.verdict) == (2, "not-compared")
    assert "GitHub deletes old runs" in github.comments[0].body


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({WORKFLOW: None}, {WORKFLOW: SHARED}),
        ({WORKFLOW: "# - uses: org/eval-compare@v1"}, {WORKFLOW: WITH_THE_ACTION}),
        ({WORKFLOW: "- run: eval-compare compare a b"}, {WORKFLOW: INSTALLED}),
        (
            {WORKFLOW: None, OLD_NAME: WITH_THE_ACTION},
            {WORKFLOW: WITH_THE_ACTION, OLD_NAME: f"name: Old\n{WITH_THE_ACTION}"},
        ),
    ],
    ids=["new file", "commented out", "from the command line", "second workflow"],
)
def test_the_pull_request_that_adds_the_action_needs_no_baseline(github, job, before, change):
    github.commit(before)
    assert job(github.open_pull(change)).run(BAD).code == 0
    assert "makes the first baseline" in github.comments[0].body


def with_suites(*artifacts):
    step = "      - uses: org/eval-compare@v1\n        with: { artifact: %s }\n"
    return {WORKFLOW: "jobs:\n  evals:\n    steps:\n" + "".join(step % name for name in artifacts)}


@pytest.mark.parametrize(
    ("after", "artifact", "code"),
    [
        (["shop-api", "shop"], "shop", 0),
        (["shop-api", "shop"], "shop-api", 2),
        (["shop"], "shop", 2),
    ],
    ids=["the new suite", "the old suite", "a renamed artifact"],
)
def test_a_suite_that_is_added_to_the_workflow_needs_no_baseline(
    github, job, after, artifact, code
):
    github.commit(with_suites("shop-api"))
    assert job(github.open_pull(with_suites(*after))).run(BAD, artifact=artifact).code == code


def test_the_floor_applies_with_no_baseline(github, job):
    assert job(github.open_pull({WORKFLOW: WITH_THE_ACTION})).run(BAD, fail_under="0.99").code == 2


@pytest.mark.parametrize("scope", ["actions", "contents"])
def test_not_being_able_to_look_is_an_error_that_names_the_permission(github, job, scope):
    github.land(GOOD)
    del github.permissions[scope]
    outcome = job(github.open_pull()).run(GOOD, on_missing_baseline="pass")
    assert outcome.code == 1
    assert f'Add "{scope}: read"' in outcome.log


def test_an_expired_artifact_gives_way_to_an_ancestors(github, job):
    live = github.land(GOOD)
    github.land(BAD).expired = True
    assert job(github.open_pull()).run(BAD).outputs["baseline-sha"] == live.run.sha


def crowd(github, count):
    run = github.start_run(github.branches["main"], "other", "pull_request")
    for _ in range(count):
        github.upload(run, b"")


def test_an_outage_is_seen_however_many_artifacts_lie_before_it(github, job):
    whole = github.land(GOOD)
    crowd(github, 1500)
    github.land(jsonl(suite(errored=range(10))))
    assert job(github.open_pull()).run(BAD).outputs["baseline-sha"] == whole.run.sha


def test_a_search_that_is_cut_short_says_so(github, job):
    github.land(GOOD)
    github.commit()
    crowd(github, 3001)
    assert job(github.open_pull()).run(GOOD).code == 2
    github.land(GOOD)
    assert job(github.open_pull()).run(GOOD).code == 0
    assert "is among the newest 3,000 artifacts" in github.comments[0].body
    assert "only the runs among the newest 1,000 artifacts" in github.comments[1].body


def test_an_upload_between_two_pages_does_not_cost_the_whole_list(github, job):
    crowd(github, 1000)
    github.land(GOOD)
    crowd(github, 150)
    github.fault = lambda call: crowd(github, 2) if "page=2" in call.query else None
    assert job(github.open_pull()).run(BAD, history_runs=0).code == 2
    assert len(github.api_calls) <= 12


def test_a_baseline_from_another_workflow_is_pointed_out(github, job):
    github.land(GOOD)
    step = job(github.open_pull())
    step.variables["GITHUB_WORKFLOW_REF"] = "org/shop/.github/workflows/pull.yml@refs/pull/1/merge"
    assert f'from another workflow, "{WORKFLOW}"' in step.run(GOOD).log


def test_a_long_outage_is_not_taken_for_setting_up(github, job):
    for content in (GOOD, *["{"] * 20):
        github.land(content)
    assert job(github.open_pull({WORKFLOW: WITH_THE_ACTION})).run(BAD).code == 2
