import pytest

from tests.action.conftest import BAD, GOOD
from tests.command import jsonl, suite
from tests.fake_github import BOT


@pytest.fixture
def pull(github):
    github.land(GOOD)
    return github.open_pull()


def test_our_comment_is_found_on_a_later_page_and_a_pasted_marker_is_left_alone(github, job, pull):
    marker = "<!-- eval-compare:eval-results -->\n"
    others = [github.comment(pull, author, marker) for author in ("contributor", None)]
    others += [github.comment(pull, BOT, f"Quoting {marker}") for _ in range(220)]
    before = [comment.body for comment in others]
    job(pull).run(BAD)
    job(pull).run(GOOD)
    assert [comment.body for comment in github.comments[:-1]] == before
    assert "Evals: pass" in github.comments[-1].body


def test_another_identitys_token_finds_its_own_comment(github, job, pull):
    github.login = "release-app[bot]"
    job(pull).run(BAD)
    job(pull).run(GOOD)
    assert [comment.author for comment in github.comments] == [github.login]


def test_a_hidden_comment_is_not_edited(github, job, pull):
    job(pull).run(GOOD)
    github.comments[0].minimized = True
    job(github.push(pull)).run(BAD)
    assert ["Evals: block" in comment.body for comment in github.comments] == [False, True]


@pytest.mark.parametrize(("keys", "comments"), [("abcd", 4), ("aaaa", 1)])
def test_legs_that_finish_together_leave_one_comment_per_key(github, job, pull, keys, comments):
    github.latency = 0.05
    steps = [job(pull).given(BAD, comment_key=key) for key in keys]
    processes = [step.start() for step in steps]
    assert [step.finish(process).code for step, process in zip(steps, processes, strict=True)] == [
        2
    ] * 4
    assert (
        len({comment.body.partition("\n")[0] for comment in github.comments})
        == len(github.comments)
        == comments
    )


def test_a_rerun_of_an_old_commit_leaves_the_newer_comment(github, job, pull):
    old = job(pull)
    job(github.push(pull)).run(BAD)
    assert old.run(GOOD).code == 0
    [comment] = github.comments
    assert "Evals: block" in comment.body


def test_a_locked_pull_request_is_a_warning(job, pull):
    pull.locked = True
    outcome = job(pull).run(BAD)
    assert outcome.code == 2
    assert "::warning title=Evals::The comment was not posted" in outcome.log
    assert "Unlock the conversation" in outcome.log


def test_the_comment_can_be_turned_off(github, job, pull):
    assert job(pull).run(BAD, comment="False").code == 2
    assert github.comments == []


def test_thousands_of_regressions_fit_the_comment_and_the_summary(github, job):
    github.land(jsonl(suite(5000, output="以前の答え" * 300)))
    outcome = job(github.open_pull()).run(
        jsonl(suite(5000, range(5000), [4999], output="<&>😀" * 400))
    )
    [comment] = github.comments
    assert "c4999" in comment.body
    assert len(comment.body) < len(outcome.summary)
    assert len(outcome.summary.encode()) <= 1_048_576
    assert outcome.log.count("::error ") == 10


ACCEPT = '[[accept]]\ncase = "c0"\nreason = "The policy changed"\n'


def test_an_undated_accept_holds_only_for_the_pull_request_that_adds_it(github, job):
    github.land(GOOD)
    assert job(github.open_pull({"eval-compare.toml": ACCEPT})).run(BAD).code == 0
    assert "The policy changed" in github.comments[0].body
    assert "edits the settings in `eval-compare.toml`" in github.comments[0].body
    github.land(GOOD, {"eval-compare.toml": ACCEPT})
    assert job(github.open_pull()).run(BAD).code == 2
    assert "held only for the pull request" in github.comments[1].body


def test_a_dated_accept_outlives_its_pull_request(github, job):
    github.land(GOOD, {"eval-compare.toml": f"{ACCEPT}until = 2999-01-01"})
    assert job(github.open_pull()).run(BAD).code == 0


@pytest.mark.parametrize(
    "lowered",
    [
        '[severity.cases]\n"c0" = "Low"',
        "",
        '[severity]\nserious = "Critical"\ncases = { c0 = "High" }',
    ],
)
def test_a_severity_lowered_in_the_pull_request_does_not_unblock_it(github, job, lowered):
    github.land(jsonl(suite()), {"eval-compare.toml": '[severity.cases]\n"c0" = "High"'})
    assert (
        job(github.open_pull({"eval-compare.toml": lowered})).run(jsonl(suite(failing=[0]))).code
        == 2
    )


def test_an_accepted_change_does_not_block_others_until_the_baseline_has_it(github, job):
    github.land(GOOD)
    github.commit({"eval-compare.toml": ACCEPT})
    assert job(github.open_pull()).run(BAD).code == 0


@pytest.mark.parametrize("checkout", [True, False])
def test_a_broken_settings_file_does_not_lose_the_comments_key(github, job, checkout):
    github.land(GOOD, {"eval-compare.toml": 'comment-key = "bot"'})
    pull = github.open_pull()
    job(pull, checkout=checkout).run(GOOD)
    job(
        github.push(pull, {"eval-compare.toml": 'comment-key = "bot"\nalpha = "'}),
        checkout=checkout,
    ).run(GOOD)
    [comment] = github.comments
    assert "not valid TOML" in comment.body


def test_with_findings_only_the_suites_that_have_something_to_say_comment(github, job, pull):
    for key, results in (("support", GOOD), ("billing", BAD), ("search", GOOD)):
        outcome = job(pull).run(results, comment="findings", comment_key=key)
        assert "Evals: " in outcome.summary
    [comment] = github.comments
    assert "Evals: block (unconfirmed) · `billing`" in comment.body


def test_with_findings_a_quiet_pass_updates_the_comment_that_is_there(github, job, pull):
    job(pull).run(BAD, comment="findings")
    job(github.push(pull)).run(GOOD, comment="findings")
    [comment] = github.comments
    assert "Evals: pass" in comment.body


def test_with_findings_a_pass_with_news_is_posted(github, job):
    github.land(jsonl(suite(cost_usd=0.01)))
    job(github.open_pull()).run(jsonl(suite(cost_usd=0.08)), comment="findings")
    assert "rose by 700%" in github.comments[0].body


def test_with_findings_a_failed_try_is_still_remembered(github, job):
    for run in range(11):
        github.land(jsonl(suite(100, failing=[50 + run])))
    step = job(github.open_pull())
    assert step.run(jsonl(suite(100, failing=[7])), comment="findings").verdict == "pass"
    assert step.again().run(jsonl(suite(100, failing=[7], cost_usd=1))).verdict != "pass"
    assert "failed 2 of 2 tries" in github.comments[0].body


def test_the_comment_offers_one_way_to_accept_and_the_summary_both(github, job, pull):
    outcome = job(pull).run(BAD)
    assert "/evals accept" in github.comments[0].body
    assert "[[accept]]" not in github.comments[0].body
    assert "[[accept]]" in outcome.summary
