"""`on-main`: the job fails, or an issue is open, for as long as main is below its earlier level."""

import copy
import itertools
import random
import re

import pytest

from tests.action.conftest import BAD, GOOD, downloads
from tests.action.test_faults import injector, requests_of
from tests.command import jsonl, scores, suite
from tests.core.suites import out_of_five
from tests.fake_github import BOT, FAULTS, TOKEN, Job, issues
from tests.fake_github.world import HOME, Run

HEALTHY = jsonl(suite(100, failing=range(5)))
FALLEN = jsonl(suite(100, failing=range(28)))


class Main:
    """The base branch, and its jobs."""

    def __init__(self, github, folder):
        self.github = github
        self.folder = folder
        github.permissions["issues"] = "write"

    def land(self, *results):
        return [self.github.land(content).run.sha for content in results]

    def job(self, content, mode, files=None, *, event="push", uploads=True, **inputs):
        """Its results are uploaded, and its gate has yet to run."""
        github = self.github
        before = github.branches["main"]
        sha = github.commit(files) if event == "push" else before
        job = Job(github, self.folder, event, {"before": before} if event == "push" else {}, sha)
        run = Run(job.run_id, sha, "main", event, HOME, "completed", github.now())
        github.runs[run.id] = run
        if uploads:
            github.upload(run, content)
        return job.given(content, on_main=mode, upload_page=False, **inputs)

    def push(self, *arguments, **options):
        return self.job(*arguments, **options).run()

    @property
    def tip(self):
        return self.github.branches["main"]

    @property
    def states(self):
        return [issue.state for issue in self.github.issues]


@pytest.fixture
def main(github, tmp_path):
    return Main(github, tmp_path)


def accept(case="*"):
    return {"eval-compare.toml": f'[[accept]]\ncase = "{case}"\nreason = "A stricter judge"'}


def noisy(rng, shift=0.0):
    return jsonl(scores(*(round(0.5 + n / 100 + shift + rng.gauss(0, 0.08), 2) for n in range(40))))


def flaky(rng):
    chances = [0] * 35 + [0.03] * 10 + [0.2] * 8 + [0.5] * 4 + [0.95] * 3
    return jsonl(suite(60, failing=[n for n, odds in enumerate(chances) if rng.random() < odds]))


@pytest.mark.parametrize("earlier_runs", [1, 10])
@pytest.mark.parametrize("event", ["push", "schedule"])
def test_the_job_fails_until_main_recovers(main, earlier_runs, event):
    main.land(*[HEALTHY] * earlier_runs)
    assert main.push(FALLEN, "fail", event=event).code == 2
    first_bad = main.tip
    after = main.push(FALLEN, "fail", event=event)
    assert (after.code, after.verdict) == (2, "review")
    assert f'below its earlier level, since "{first_bad[:7]}"' in after.log
    assert "95% → 72%" in after.log
    assert "::error" in after.log
    assert "| `c27` | pass → fail |" in after.summary
    for _ in range(2):
        assert main.push(HEALTHY, "fail", event=event).code == 0
    assert main.github.issues == []


def test_by_default_a_fall_is_only_reported(main):
    main.land(HEALTHY, HEALTHY)
    assert main.push(FALLEN, "report").code == 0
    assert not any("issues" in call.path for call in main.github.calls)


def test_the_first_run_of_all_passes(main):
    assert main.push(FALLEN, "fail").code == 0


def test_a_pull_request_is_judged_as_ever_and_keeps_no_issue(main, job):
    main.land(HEALTHY, HEALTHY, FALLEN)
    assert job(main.github.open_pull()).run(FALLEN, on_main="issue").code == 0
    assert main.github.issues == []


def test_a_pull_request_hears_that_main_is_down_and_since_when(main, job):
    main.land(*[HEALTHY] * 8)
    first_bad, _ = main.land(FALLEN, FALLEN)
    outcome = job(main.github.open_pull()).run(FALLEN)
    assert outcome.verdict == "review"
    assert "on `main` itself" in main.github.comments[0].body
    assert f"/commit/{first_bad}" in main.github.comments[0].body


def test_one_issue_names_the_first_bad_commit_and_closes_on_recovery(main):
    main.land(*[HEALTHY] * 5)
    assert main.push(HEALTHY, "issue").code == 0
    last_good = main.tip
    assert main.states == []
    assert main.push(FALLEN, "issue").code == 0
    first_bad = main.tip
    after = main.push(FALLEN, "issue")
    [issue] = main.github.issues
    assert (issue.state, issue.title, after.verdict) == ("open", "Evals are down on main", "review")
    assert "Pass rate: 95% → 72%. 23 cases got worse" in issue.body
    links = f".*/commit/{first_bad}.*/commit/{last_good}"
    assert re.search(f"`c5` . pass → fail {links}", issue.body)
    assert f"/issues/{issue.number}" in after.log
    main.push(HEALTHY, "issue")
    assert main.states == ["closed"]
    main.push(HEALTHY, "issue")
    main.push(FALLEN, "issue")
    assert main.states == ["closed", "open"]
    assert first_bad not in main.github.issues[1].body


def test_a_serious_case_counts_at_once_and_an_ordinary_one_when_it_lasts(main):
    main.land(*[GOOD] * 20)
    assert main.push(BAD, "fail").code == 2
    one_broken = jsonl(suite(critical=[0], failing=[7]))
    assert [main.push(one_broken, "fail").code for _ in range(3)] == [0, 2, 2]


@pytest.mark.parametrize("broken", [BAD, jsonl(suite(critical=[0], failing=[3, 4, 5]))])
def test_what_was_repaired_and_breaks_again_is_a_new_fall(main, broken):
    main.land(*[GOOD] * 6, *[broken] * 8, *[GOOD] * 5)
    first_bad, _ = main.land(broken, broken)
    outcome = main.push(broken, "fail")
    assert outcome.code == 2
    assert f'since "{first_bad[:7]}"' in outcome.log


def test_a_small_step_of_the_mean_has_to_show_twice(main):
    rng = random.Random(4)

    def results(shift):
        return jsonl(scores(*(round(0.8 + shift + rng.gauss(0, 0.05), 2) for _ in range(400))))

    main.land(*(results(0) for _ in range(10)))
    assert [main.push(results(-0.025), "fail").code for _ in range(2)] == [0, 2]


def test_a_fall_near_the_limit_of_what_shows_does_not_come_and_go(main):
    rng = random.Random(9)
    main.land(*(noisy(rng, rng.gauss(0, 0.03)) for _ in range(12)))
    codes = [main.push(noisy(rng, -0.12 + rng.gauss(0, 0.03)), "fail").code for _ in range(4)]
    assert codes == [2] * 4


def test_a_partial_repair_keeps_the_issue_open(main):
    main.land(*[HEALTHY] * 5)
    main.push(FALLEN, "issue")
    main.push(jsonl(suite(100, failing=range(6))), "issue")
    [issue] = main.github.issues
    assert issue.state == "open"
    assert "`c5`" in issue.body
    assert "`c6`" not in issue.body


def test_errors_are_no_recovery_and_a_removal_takes_three_runs(main):
    main.land(*[GOOD] * 3)
    main.push(BAD, "issue")
    main.push(jsonl(suite(critical=[0], errored=[0])), "issue")
    without = jsonl(suite()[1:])
    for state in ("open", "open", "closed"):
        main.push(without, "issue")
        assert main.states == [state]


@pytest.mark.parametrize("bad_runs", [70, 330])
def test_a_fall_older_than_the_history_still_fails_and_names_its_commit(main, bad_runs):
    main.land(*[HEALTHY] * 12)
    first_bad = main.land(*[FALLEN] * bad_runs)[0]
    outcome = main.push(FALLEN, "fail", history_runs=3)
    assert outcome.code == 2
    assert f"/commit/{first_bad}" in outcome.summary
    assert downloads(main.github) <= 45
    assert len(main.github.calls) <= 130


def test_errors_that_last_fail_the_job_until_a_fresh_run_has_results(main):
    main.land(*[jsonl(suite(50))] * 8)
    broken = jsonl(suite(50, errored=range(45)))
    assert main.push(broken, "fail").code == 0
    first_bad = main.tip
    for _ in range(5):
        outcome = main.push(broken, "fail")
        assert outcome.code == 2
    assert f'since "{first_bad[:7]}". 45 cases have no result.' in outcome.log
    assert main.push(jsonl(suite(50, cached=True)), "fail").code == 2
    assert main.push(jsonl(suite(50)), "fail").code == 0


def test_errors_in_a_few_ordinary_cases_are_no_fall_and_in_a_serious_one_they_are(main):
    main.land(*[GOOD] * 5)
    few, serious = (jsonl(suite(critical=[0], errored=cases)) for cases in ([4, 5], [0]))
    assert [main.push(few, "fail").code for _ in range(3)] == [0, 0, 0]
    assert [main.push(serious, "fail").code for _ in range(2)] == [0, 2]
    assert main.push(serious, "fail", accept("c0")).code == 0


def test_the_issue_about_errors_outlasts_every_run_with_results(main):
    main.land(*[GOOD] * 3)
    broken = jsonl(suite(critical=[0], errored=range(15)))
    for _ in range(2):
        main.push(broken, "issue")
    for artifact in main.github.artifacts.values():
        artifact.expired = True
    for _ in range(3):
        main.push(broken, "issue")
    assert main.states == ["open"]
    main.push(GOOD, "issue")
    assert main.states == ["closed"]


def test_a_cached_run_does_not_close_the_issue(main):
    main.land(*[HEALTHY] * 5)
    main.push(FALLEN, "issue")
    for _ in range(3):
        main.push(jsonl(suite(100, failing=range(5), cached=True)), "issue")
        assert main.states == ["open"]
    main.push(HEALTHY, "issue")
    assert main.states == ["closed"]


def test_a_suite_that_always_uses_its_cache_still_shows_a_fall(main):
    main.land(*[jsonl(suite(cached=True))] * 8)
    fallen = jsonl(suite(failing=range(10), cached=True))
    assert [main.push(fallen, "fail").code for _ in range(3)] == [2, 2, 2]


def test_commits_with_no_run_between_good_and_bad_are_named_as_a_range(main):
    last_good = main.land(*[HEALTHY] * 5)[-1]
    main.github.commit()
    outcome = main.push(FALLEN, "fail")
    assert f'since one of the commits "{last_good[:7]}..{main.tip[:7]}"' in outcome.log
    assert f"/org/shop/compare/{last_good}...{main.tip})" in outcome.summary


def test_a_change_of_the_served_model_is_said_first(main):
    main.land(*[jsonl(suite(model="gpt-june"))] * 5)
    outcome = main.push(jsonl(suite(failing=range(10), model="gpt-july")), "fail")
    assert outcome.summary.startswith("The served model changed from `gpt-june` to `gpt-july`.")


@pytest.mark.parametrize("mode", ["report", "issue"])
def test_a_job_that_passes_does_not_ask_for_a_fix_as_a_block_does(main, mode):
    main.land(*[GOOD] * 3)
    outcome = main.push(BAD, mode)
    assert (outcome.code, outcome.verdict) == (0, "block")
    assert "block (only reported)" in outcome.summary
    assert "Fix the" not in outcome.summary + outcome.log
    assert "only reported" in outcome.log


RECORD_OF_RELEASE_1_1 = (
    "<!-- falls:1:eJzNkjtuAzEMRO+iWjCoD8llrrLYQpTIykhhx1WQu0ebuDEQt1mzUEFhyAfOfIbL7T28rWGpOQMmqjC"
    "4S+MKSNXcC7qObimlTh2RQ0xQyhaDt/P5OpVryEqNXKpSiOsWPy43i/P3ahFOC7DQwlXuNVskyBinzLKzirg2VUzWC4/"
    "FseqE8AKieU7thfaNeW5cg/aWE/jCyzBlcJiDTLgaT2zvqBWq15Z+FLTtkkTOkrHybK5BBExzGouF7Y74+6YTTDI4hgq"
    "IR+6Zi7wSlRl2HvNaeCzVQ7qeOzijtmfrGKqnDh5K9dTBQ6lGY8iZGtArUcEoCbuK/eFgwZ2L5aH+BXP7+ganuYFm --"
    ">"
)
"""Written on a fall of the mean score, of five cases' scores, and of three cases' pass flags."""


def test_the_issue_of_release_1_1_keeps_all_its_falls(main):
    def results(passed, scores):
        rows = suite(40, failing=[] if passed else range(3))
        return jsonl(row | {"score": scores[n < 4 or n == 28]} for n, row in enumerate(rows))

    main.land(*[GOOD] * 12)  # So that the runs below are numbered after the record's.
    main.push(BAD, "issue")
    [issue] = main.github.issues
    issue.body = f"{issue.body.splitlines()[0]}\n{RECORD_OF_RELEASE_1_1}\nOld text"
    for artifact in main.github.artifacts.values():
        artifact.expired = True
    fallen = results(False, (0.68, 0.6))
    main.land(fallen)
    for _ in range(2):
        main.push(fallen, "issue")
        rows = re.findall(r"(?m)^. (.*) . \[`bca210f`.*`2e2f7b9`", issue.body)
        assert rows == [
            "Mean `score` | 0.808 → 0.67",
            *(f"`c{number}` | pass → fail" for number in range(3)),
            *(f"`c{number}` on `score` | 0.8 → 0.6" for number in range(4)),
            "`c28` on `score` | 0.835 → 0.6",
        ]
    main.push(results(True, (0.81, 0.84)), "issue")
    assert main.states == ["closed"]


@pytest.mark.parametrize("kind", ["cases", "scores"])
def test_the_issue_outlasts_every_good_run(main, kind):
    rng = random.Random(1)

    def results(is_good):
        if kind == "cases":
            return HEALTHY if is_good else FALLEN
        return noisy(rng, 0 if is_good else -0.1)

    main.land(*(results(True) for _ in range(8)))
    main.push(results(False), "issue")
    main.push(results(False), "issue")
    first_bad = main.github.commits[main.tip].parents[0]
    for artifact in main.github.artifacts.values():
        artifact.expired = True
    for _ in range(4):
        main.push(results(False), "issue")
    assert main.states == ["open"]
    assert first_bad in main.github.issues[0].body
    main.push(results(True), "issue")
    assert main.states == ["closed"]


def test_a_slow_slide_fails_the_job_until_it_is_undone(main):
    rng = random.Random(2)
    main.land(*(noisy(rng, -0.17 * run / 30) for run in range(29)))
    outcome = main.push(noisy(rng, -0.17), "fail")
    assert outcome.code == 2
    assert "a slide from about" in outcome.summary
    assert main.push(noisy(rng), "fail").code == 0


@pytest.mark.parametrize("results", [noisy, flaky])
def test_an_unchanged_noisy_main_stays_quiet(main, results):
    rng = random.Random(3)
    assert [main.push(results(rng), "fail").code for _ in range(15)] == [0] * 15


def test_a_drop_within_the_users_limit_is_no_fall(main):
    main.land(*[jsonl(scores(*[0.8] * 30))] * 5)
    lower = jsonl(scores(*[0.77] * 30))
    assert main.push(lower, "fail", max_regression=0.05).code == 0
    assert main.push(lower, "fail", max_regression=0.02).code == 2


def test_an_accept_entry_settles_this_fall_and_not_the_next(main):
    main.land(*[HEALTHY] * 5)
    main.push(FALLEN, "issue")
    main.push(FALLEN, "issue", accept("c5"))
    assert main.states == ["open"]
    assert "`c5`" not in main.github.issues[0].body
    main.push(FALLEN, "issue", accept())
    main.push(FALLEN, "issue")
    assert main.states == ["closed"]
    main.push(jsonl(suite(100, failing=range(60))), "issue")
    assert main.states == ["closed", "open"]
    assert "`c27`" not in main.github.issues[1].body


def test_an_entry_that_came_with_the_fall_may_be_tidied_away(main):
    main.land(*[HEALTHY] * 5)
    assert main.push(FALLEN, "fail", accept()).code == 0
    assert main.push(FALLEN, "fail", {"eval-compare.toml": ""}).code == 0


@pytest.mark.parametrize("was_cancelled", [False, True])
@pytest.mark.parametrize(("author", "code"), [("maintainer", 0), ("contributor", 2)])
def test_a_block_that_a_comment_accepted_is_no_fall(main, author, code, was_cancelled):
    github = main.github
    main.land(*[HEALTHY] * 5)
    pull = github.open_pull()
    github.comment(pull, author, f"/evals accept {pull.head} A stricter judge")
    github.branches["main"] = pull.merge
    if not was_cancelled:
        github.upload(github.start_run(pull.merge), FALLEN)
    assert main.push(FALLEN, "fail").code == code


def test_an_accept_comment_for_one_case_does_not_cover_a_larger_fall(main):
    github = main.github
    main.land(*[jsonl(suite(20, critical=[0]))] * 5)
    pull = github.open_pull()
    step = Job.of_pull(github, main.folder, pull).given(jsonl(suite(20, [0], critical=[0])))
    assert step.run().code == 2
    github.comment(pull, "maintainer", f"/evals accept {pull.head} A stricter judge")
    assert step.again().run().code == 0
    github.branches["main"] = pull.merge
    assert main.push(jsonl(suite(20, [0], critical=[0])), "fail").code == 0
    assert main.push(jsonl(suite(20, range(13), critical=[0])), "fail").code == 2


@pytest.mark.parametrize(("low_on_main", "code"), [(4, 0), (10, 2)])
def test_an_accepted_fall_of_a_mean_does_not_cover_its_collapse(main, low_on_main, code):
    github = main.github
    main.land(*(jsonl(out_of_five(seed)) for seed in range(6)))
    pull = github.open_pull()
    lower = jsonl(out_of_five(50, low=range(4)))
    assert Job.of_pull(github, main.folder, pull).run(lower).code == 2
    github.comment(pull, "maintainer", f"/evals accept {pull.head} A stricter judge")
    github.branches["main"] = pull.merge
    assert main.push(jsonl(out_of_five(51, low=range(low_on_main))), "fail").code == code


def test_a_committed_baseline_is_the_earlier_level(main):
    files = {"baseline.jsonl": HEALTHY}
    assert main.push(HEALTHY, "fail", files, baseline="baseline.jsonl").code == 0
    for _ in range(2):
        assert main.push(FALLEN, "fail", baseline="baseline.jsonl", uploads=False).code == 2


@pytest.mark.parametrize("uploads", [True, False])
def test_a_good_run_that_finishes_late_does_not_close_the_issue(main, uploads):
    main.land(*[HEALTHY] * 5)
    slow = main.job(HEALTHY, "issue")
    main.push(FALLEN, "issue", uploads=uploads)
    assert slow.run().code == 0
    assert main.states == ["open"]


def test_a_bad_run_that_finishes_after_the_repair_opens_none(main):
    main.land(*[HEALTHY] * 5)
    slow = main.job(FALLEN, "issue")
    main.push(HEALTHY, "issue")
    slow.run()
    assert main.states == []


def test_runs_that_open_an_issue_at_the_same_moment_leave_one(main):
    main.land(*[HEALTHY] * 5)
    main.push(FALLEN, "issue")
    rival = main.github.issues.pop()

    def appear_late(call):
        if call.verb == "POST" and call.path.endswith("/issues"):
            main.github.issues.append(rival)

    main.github.fault = appear_late
    newer = main.job(FALLEN, "issue")
    newer.run()
    assert main.states == ["open", "closed"]
    assert f"/runs/{newer.run_id}" in rival.body


def test_each_key_has_its_issue_and_lookalikes_are_left_alone(main):
    main.land(*[HEALTHY] * 5)
    main.push(FALLEN, "issue")
    body = main.github.issues[0].body
    issues.open_issue(main.github, "contributor", "A copy", body)
    issues.open_issue(main.github, BOT, "A pull request", body, is_pull=True)
    main.push(FALLEN, "issue", comment_key="safety")
    main.push(HEALTHY, "issue")
    assert main.states == ["closed", "open", "open", "open"]
    assert main.github.issues[3].title == "Evals (safety) are down on main"


def test_an_issue_that_was_edited_or_closed_by_hand_comes_back(main):
    main.land(*[HEALTHY] * 5)
    main.push(FALLEN, "issue")
    [issue] = main.github.issues
    issue.body = issue.body.replace("falls:", "falls:AAAA").replace("\n", "\r\n")
    main.push(FALLEN, "issue")
    assert "AAAA" not in issue.body[:80]
    issue.state = "closed"
    main.push(FALLEN, "issue")
    assert main.states == ["closed", "open"]


def test_names_stay_text_and_very_many_fit(main):
    def results(passed):
        rows = []
        for number in range(3000):
            name = f"@everyone <img src=x> | #1 {TOKEN} {number} " + "`|" * 200
            rows.append({"case_id": name, "passed": passed, "model": f"**m{number % 2}**"})
        return jsonl(rows)

    main.land(results(True), results(True))
    assert main.push(results(False), "issue").code == 0
    [issue] = main.github.issues
    assert TOKEN not in issue.body
    assert "@everyone" in issue.body
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", issue.body)
    assert not re.search(r"@everyone|<img|#1|\*\*", outside_code)


def test_where_no_issue_can_be_written_the_job_fails_and_says_why(main):
    main.land(*[HEALTHY] * 5)
    main.github.has_issues = False
    outcome = main.push(FALLEN, "issue")
    assert outcome.code == 1
    assert "below its earlier level" in outcome.log
    assert "Turn on issues" in outcome.log
    del main.github.permissions["issues"]
    outcome = main.push(FALLEN, "issue")
    assert outcome.code == 1
    assert "issues: write" in outcome.log


@pytest.mark.parametrize(("mode", "is_open"), [("fail", False), ("issue", False), ("issue", True)])
@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_no_fault_at_a_request_of_the_watch_hides_a_fall_or_leaves_two_issues(
    main, mode, is_open, fault, lasting
):
    github = main.github
    main.land(GOOD)
    main.push(BAD, mode if is_open else "report")
    before = copy.deepcopy(github.issues)
    step = main.job(BAD, "report")
    github.calls.clear()
    step.run()
    without_watch = requests_of(github)
    step.given(on_main=mode).run()
    added = [request for request in requests_of(github) if request not in without_watch]
    assert added

    for request, skipped in itertools.product(added, range(3)):
        if skipped and not request[1].endswith("/issues"):
            continue
        github.issues[:] = copy.deepcopy(before)
        github.fault = injector(request, fault, skipped=skipped, lasting=lasting)
        outcome = step.run()
        assert outcome.code != 0 or main.states == ["open"], (request, outcome.log)
        assert main.states in (before and ["open"], ["open"]), request
        assert "Traceback" not in outcome.log
