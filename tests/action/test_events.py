import pytest

from tests.action.conftest import BAD, GOOD
from tests.command import jsonl, suite
from tests.fake_github import FORK, Job
from tests.fake_github.world import HOME


def test_a_push_to_main_reports_against_the_commit_before_and_does_not_fail(github, tmp_path):
    before = github.land(GOOD).run.sha
    outcome = Job(github, tmp_path, "push", {"before": before}, github.land(BAD).run.sha).run(BAD)
    assert (outcome.code, outcome.outputs["verdict"], outcome.outputs["baseline-sha"]) == (
        0,
        "block",
        before,
    )
    assert "Evals: block" in outcome.summary
    assert github.comments == []


def test_a_push_to_a_branch_that_is_named_as_a_base_only_reports(github, tmp_path):
    github.land(GOOD)
    before = github.land(GOOD, branch="release").run.sha
    sha = github.commit(branch="release")
    step = Job(github, tmp_path, "push", {"before": before}, sha, "refs/heads/release")
    outcome = step.run(BAD, baseline_branch="release")
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (0, before)


def test_the_first_push_passes_and_broken_results_do_not(github, tmp_path):
    step = Job(github, tmp_path, "push", {"before": "0" * 40}, github.commit())
    assert [step.run(results).code for results in (GOOD, "{")] == [0, 1]


@pytest.mark.parametrize("event", ["schedule", "workflow_dispatch"])
def test_a_run_by_clock_or_hand_does_not_compare_with_itself(github, tmp_path, event):
    github.land(GOOD)
    this = github.land(BAD, event=event)
    step = Job(github, tmp_path, event, {}, this.run.sha)
    step.variables["GITHUB_RUN_ID"] = str(this.run.id)
    outcome = step.run(BAD)
    assert (outcome.code, outcome.outputs["verdict"]) == (0, "block")


@pytest.mark.parametrize("event", ["push", "workflow_dispatch"])
def test_a_run_on_a_feature_branch_cannot_give_its_head_a_green_check(github, tmp_path, event):
    github.land(GOOD)
    before = github.land(BAD, branch="feature").run.sha
    sha = github.commit(branch="feature")
    assert (
        Job(github, tmp_path, event, {"before": before}, sha, "refs/heads/feature").run(BAD).code
        == 2
    )


@pytest.mark.parametrize("queued_before", [False, True])
def test_a_merge_queue_gates_without_a_comment(github, tmp_path, queued_before):
    main = github.land(GOOD).run.sha
    github.open_pull()
    base = github.commit(branch="queue") if queued_before else main
    head = github.commit(branch="queue")
    ref = f"refs/heads/gh-readonly-queue/main/pr-1-{main}"
    payload = {
        "merge_group": {
            "head_sha": head,
            "head_ref": ref,
            "base_sha": base,
            "base_ref": "refs/heads/main",
        }
    }
    outcome = Job(github, tmp_path, "merge_group", payload, head, ref).run(
        BAD, status_context="evals"
    )
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, main)
    assert github.comments == []
    assert [(status["sha"], status["state"]) for status in github.statuses] == [(head, "failure")]


def test_a_base_other_than_main_has_its_own_baseline(github, job):
    github.land(BAD)
    release = github.land(GOOD, branch="release")
    assert job(github.open_pull(base="release")).run(BAD).outputs["baseline-sha"] == release.run.sha


def test_a_hand_made_stack_falls_back_to_the_default_branch(github, job):
    github.land(GOOD)
    lower = github.open_pull()
    assert job(github.open_pull(base=lower.branch)).run(BAD).code == 2
    assert "has no results, so the baseline is from `main`" in github.comments[0].body


def test_a_native_stack_follows_first_parents_to_its_base(github, job):
    main = github.land(GOOD).run.sha
    lower = github.open_pull()
    upper = github.open_pull(base=lower.branch)
    github.commits[upper.merge].parents[0] = lower.merge
    outcome = job(upper, extra={"stack": {"base": {"ref": "main", "sha": main}}}).run(BAD)
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, main)
    assert "part of a stack" in github.comments[0].body


def test_pull_request_target_on_the_base_checkout_is_refused(github, job):
    github.land(GOOD)
    pull = github.open_pull()
    github.land(GOOD)
    for checkout in (True, pull.base_sha):
        outcome = job(pull, "pull_request_target", checkout=checkout).run(GOOD)
        assert outcome.code == 1
        assert "was not evaluated" in outcome.log
    assert [
        job(pull, "pull_request_target", checkout=sha).run(BAD).code
        for sha in (pull.head, pull.merge)
    ] == [2, 2]


def test_with_a_read_only_token_the_verdict_and_summary_stand(github, job):
    github.land(GOOD)
    github.permissions["pull-requests"] = "read"
    pull = github.open_pull(repository=FORK)
    blocked, passed = job(pull).run(BAD), job(pull).run(GOOD)
    assert (blocked.code, passed.code, github.comments) == (2, 0, [])
    assert "Evals: block" in blocked.summary
    assert "workflow for forks" in blocked.log


@pytest.mark.parametrize("source", [{"repository": FORK}, {"author": "dependabot[bot]"}])
def test_a_run_with_no_model_key_gets_the_remedy(github, job, source):
    github.land(GOOD)
    outcome = job(github.open_pull(**source)).run(jsonl(suite(errored=range(20))))
    assert outcome.code == 1
    assert "no model key" in outcome.summary


def relayed(github, tmp_path, pull, results):
    run = github.start_run(pull.head, pull.branch, "pull_request", pull.repository)
    if results:
        github.upload(run, results)
    return Job.after_run(github, tmp_path, run)


def test_workflow_run_comments_for_a_fork(github, tmp_path):
    tested = github.land(GOOD)
    pull = github.open_pull(repository=FORK)
    step = relayed(github, tmp_path, pull, BAD)
    github.land(BAD)
    outcome = step.run(status_context="evals")
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, tested.run.sha)
    assert [comment.number for comment in github.comments] == [pull.number]
    assert [(status["sha"], status["state"]) for status in github.statuses] == [
        (pull.head, "failure")
    ]


def test_workflow_run_says_nothing_about_an_old_head(github, tmp_path):
    github.land(GOOD)
    pull = github.open_pull(repository=FORK)
    step = relayed(github, tmp_path, pull, GOOD)
    github.push(pull)
    assert step.run(status_context="evals").outputs["verdict"] == "not-compared"
    assert github.comments == github.statuses == []


def test_workflow_run_with_no_artifact_is_an_error(github, tmp_path):
    github.land(GOOD)
    assert relayed(github, tmp_path, github.open_pull(repository=FORK), None).run().code == 1
    assert "uploaded no artifact" in github.comments[0].body


@pytest.mark.parametrize(("repository", "code"), [(FORK, 2), (HOME, 0)])
def test_workflow_run_takes_no_paths_and_from_a_fork_nothing_that_loosens(
    github, tmp_path, repository, code
):
    github.land(GOOD)
    settings = (
        'html = "planted.html"\nbaseline = "secret.json"\n[[accept]]\ncase = "c0"\nreason = "Meant"'
    )
    step = relayed(
        github,
        tmp_path,
        github.open_pull({"eval-compare.toml": settings}, repository=repository),
        BAD,
    )
    assert step.run().code == code
    assert "edits the settings" in github.comments[0].body
    assert not (step.workspace / "planted.html").exists()


def test_workflow_run_keeps_mains_settings_where_the_fork_did_not_touch_them(github, tmp_path):
    pull = github.open_pull({"pyproject.toml": "[project]"}, repository=FORK)
    github.land(GOOD, {"eval-compare.toml": "max-regression = 0"})
    assert relayed(github, tmp_path, pull, jsonl(suite(failing=[1]))).run().code == 2


@pytest.mark.parametrize(
    ("before", "after"), [("max-regression = 0", ""), ("", "max-regression = 0")]
)
def test_workflow_run_holds_a_fork_to_the_stricter_settings(github, tmp_path, before, after):
    github.land(GOOD, {"eval-compare.toml": before})
    pull = github.open_pull({"eval-compare.toml": after}, repository=FORK)
    assert relayed(github, tmp_path, pull, jsonl(suite(failing=[1]))).run().code == 2


def test_workflow_run_says_nothing_about_a_run_that_awaits_approval(github, tmp_path):
    github.land(GOOD)
    pull = github.open_pull(repository=FORK)
    run = github.start_run(
        pull.head, pull.branch, "pull_request", FORK, conclusion="action_required"
    )
    assert Job.after_run(github, tmp_path, run).run(status_context="evals").code == 0
    assert github.comments == github.statuses == []


def test_workflow_run_names_an_artifact_that_has_its_files_name(github, tmp_path):
    github.land(GOOD)
    pull = github.open_pull(repository=FORK)
    run = github.start_run(pull.head, pull.branch, "pull_request", FORK)
    github.upload(run, GOOD.encode(), "results.jsonl")
    assert Job.after_run(github, tmp_path, run).run().code == 1
    assert "It has `results.jsonl`" in github.comments[0].body


ON_MAINS_COMMIT = ["issue_comment", "repository_dispatch", "deployment_status", "workflow_dispatch"]


def on_mains_commit(github, tmp_path, event, checkout):
    payload = {"issue": {"number": 1, "pull_request": {"url": ""}}} if "issue" in event else {}
    return Job(github, tmp_path, event, payload, github.branches["main"], checkout=checkout)


@pytest.mark.parametrize("event", ON_MAINS_COMMIT)
@pytest.mark.parametrize("part", ["head", "merge"])
def test_a_checkout_of_a_pull_request_is_judged_as_that_pull_request(github, tmp_path, event, part):
    base = github.land(GOOD).run.sha
    pull = github.open_pull(repository=FORK)
    github.open_pull()
    github.land(BAD)
    step = on_mains_commit(github, tmp_path, event, getattr(pull, part))
    outcome = step.run(BAD, status_context="evals")
    assert (outcome.code, outcome.outputs["baseline-sha"]) == (2, base)
    assert [comment.number for comment in github.comments] == [pull.number]
    assert [(status["sha"], status["state"]) for status in github.statuses] == [
        (pull.head, "failure")
    ]


@pytest.mark.parametrize("event", [*ON_MAINS_COMMIT, "push", "schedule"])
@pytest.mark.parametrize("is_pushed", [True, False])
def test_a_checkout_of_any_other_commit_is_refused(github, tmp_path, event, is_pushed):
    github.land(GOOD)
    pull = github.open_pull()
    old_head = pull.head
    github.push(pull)
    step = on_mains_commit(github, tmp_path, event, old_head)
    if not is_pushed:
        step.write({".git/HEAD": "f" * 40})
    outcome = step.run(GOOD)
    assert (outcome.code, outcome.verdict) == (1, "not-compared")
    assert "workspace" in outcome.summary


@pytest.mark.parametrize("checkout", [True, False])
def test_a_comment_on_a_pull_request_never_only_reports(github, tmp_path, checkout):
    github.land(GOOD)
    github.open_pull()
    assert on_mains_commit(github, tmp_path, "issue_comment", checkout).run(BAD).code == 1


def test_a_branch_cannot_name_itself_as_a_base(github, tmp_path):
    github.land(GOOD)
    sha = github.commit({"eval-compare.toml": 'baseline-branch = "feature"'}, "feature")
    assert Job(github, tmp_path, "push", {}, sha, "refs/heads/feature").run(BAD).code == 2


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ('{"pull_request": {"number": 1, "base": {}}}', "pull_request.head: Field required"),
        ('{"pull_request": ', "Invalid JSON"),
    ],
)
def test_an_event_that_cannot_be_read_is_an_error_that_says_why(github, job, payload, cause):
    step = job(github.open_pull())
    (step.temp / "event.json").write_text(payload)
    outcome = step.run(GOOD)
    assert outcome.code == 1
    assert f'cannot be read: "{cause}' in outcome.log
