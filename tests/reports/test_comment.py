import re
import tomllib
from datetime import date

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from eval_compare.api import Report
from eval_compare.core import compare as core
from eval_compare.core.matching.match import Rules, Runs
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.runs import Evidence, Run
from eval_compare.reports.annotations import annotations
from eval_compare.reports.context import Context
from eval_compare.reports.redact import Redactor
from eval_compare.settings import PLACEHOLDER_REASON, Policy, Severity
from tests.command import ROOT, compare, jsonl, scores, suite
from tests.core.suites import against, judged, judged_runs, only, steady
from tests.reports import scenes
from tests.reports.scenes import on_github, report_of, run_of

RUNS = ROOT / "examples/runs"


class Markdown(SingleFileSnapshotExtension):
    file_extension = "md"
    _write_mode = WriteMode.TEXT


def example():
    files = [(RUNS / name).read_text() for name in ("main.jsonl", "pr.jsonl")]
    return compare(
        *files, history=[path.read_text() for path in sorted(RUNS.glob("earlier-*.csv"))]
    )


SCENES = {
    "clean": lambda: compare(suite(score=5), suite(score=5)),
    "block": example,
    "review": lambda: compare(
        suite(failing=[9], critical=[9], output="Yes."),
        suite(19, [1, 9], [9], errored=[2], output="Yes."),
    ),
    "models": lambda: compare(
        scores(5, 4, model="large", cost_usd=0.02) + scores(3, 4, model="small", cost_usd=0.001),
        scores(5, 5, model="large", cost_usd=0.03)
        + scores(3, 2, model="small", cost_usd=0.001, flags=["off_topic"]),
    ),
    "upgrade": lambda: compare(suite(failing=[1], model="gpt-4o"), suite(model="gpt-5")),
    "error": lambda: compare(suite(), jsonl(suite())[:-9]),
    "5000 regressions": lambda: compare(
        suite(5000, output="Yes."), suite(5000, range(5000), [4999], output="No.")
    ),
}


@pytest.mark.parametrize("scene", SCENES)
def test_scene(snapshot, scene):
    assert SCENES[scene]().markdown == snapshot(extension_class=Markdown)


@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_pull_request(snapshot, scene):
    assert on_github(scene()).markdown() == snapshot(extension_class=Markdown)


def test_the_console(snapshot):
    assert example().text == snapshot


def test_the_verdict_and_the_worst_case_survive_any_size():
    def rows(passed):
        names = [f"{n}<&>" * 300 for n in range(40)]
        texts = dict.fromkeys(("input", "expected", "output", "reason"), f'"{passed}" <&>' * 2000)
        return [
            {
                "id": name,
                "model": name,
                "passed": passed,
                "tags": names,
                "scores": dict.fromkeys(names, int(passed)),
            }
            | texts
            for name in names
        ] + [{"id": "worst", "model": names[0], "passed": passed, "severity": "Critical"}]

    markdown = compare(rows(True), rows(False), "--max-regression", 0).markdown
    assert len(markdown) <= 65_000
    assert markdown.startswith("### ⛔ Evals: block")
    assert "<code>worst</code>" in markdown
    assert "more not shown" in markdown


def test_a_difference_deep_in_a_long_output_is_shown():
    before, after = ("word " * 5000 + f"{days} days" for days in (30, 14))
    assert (
        "<ins>14</ins> days"
        in compare(suite(1, output=before), suite(1, [0], output=after)).markdown
    )


def test_line_breaks_survive_githubs_style():
    assert (
        "<code>one&#10;two</code>" in compare(suite(1), suite(1, [0], input="one\r\ntwo")).markdown
    )


def in_the_open(markdown):
    """Without what is folded. A fold's own line stays."""
    return re.sub(r"(?s)(<details><summary>.*?</summary>).*?</details>", r"\1", markdown)


def pasted(markdown):
    return re.search(r"(?s)```toml\n(.*?)\n```", markdown)[1]


def accept_entries(markdown):
    entries = tomllib.loads(pasted(markdown))["accept"]
    assert {entry.pop("reason") for entry in entries} == {PLACEHOLDER_REASON}
    return entries


def test_every_serious_case_that_was_lost_is_listed():
    markdown = compare(suite(100, critical=range(20, 80)), suite(10)).markdown
    assert "60 serious cases" in in_the_open(markdown)
    assert all(re.search(rf"[`>]c{number}[`<]", markdown) for number in range(20, 80))


def test_a_quiet_pass_is_three_lines_and_one_fold():
    lines = in_the_open(on_github(scenes.quiet_pass()).markdown()).split("\n\n")
    assert [line[:4] for line in lines] == ["### ", "Noth", "<det", "<sub"]


def test_a_pass_names_the_steady_case_that_failed():
    history = [suite(100, failing=[50 + number]) for number in range(10)]
    report = report_of(suite(100), suite(100, failing=[7]), history)
    assert report.verdict == "pass"
    assert "1 usually steady case (`c7`) failed" in in_the_open(report.markdown())


def test_only_a_change_beyond_noise_is_called_better_or_worse():
    assert not re.search(r"\d (pts )?(better|worse)", scenes.quiet_pass().markdown())
    assert re.search(r"\d better", in_the_open(scenes.improvement().markdown()))


def test_one_case_on_several_models_is_one_entry_and_the_counts_agree():
    report = scenes.four_prompts()
    markdown = report.markdown()
    cases = {case.case_id for case in report.comparison.findings}
    counted = re.findall(r"(\d+) (?:serious )?cases? \(`", markdown)
    assert sum(map(int, counted)) == len(cases)
    assert f"Cases to look at ({len(cases)})" in markdown
    assert markdown.count("<code>billing-21</code> on 4 models") == 1


def test_every_report_names_the_findings_in_their_order():
    report = scenes.three_breaks()
    order = [case.case_id for case in report.comparison.findings]
    commands = list(annotations(report.view, failing=True))
    assert sorted(order) == ["refund-18", "refund-42", "refund-6"]
    assert re.findall(r"<code>(refund-\d+)</code>", report.markdown()) == order
    assert re.findall(r"Low +(refund-\d+)", str(report)) == order
    assert [re.search(r"refund-\d+", line)[0] for line in commands[1:]] == order
    assert [entry["case"] for entry in accept_entries(report.markdown())] == order


def edited(rows, numbers, **fields):
    return [row | fields if index in numbers else row for index, row in enumerate(rows)]


JUDGED = suite(40, grader="Judge A", expected="Yes")
BEFORE_AND_AFTER = {
    "broke": (suite(), suite(failing=[1, 2], critical=[1])),
    "lost": (suite(critical=[19]), suite(15, errored=[3])),
    "added and failing": (suite(), suite(21, failing=[20])),
    "became serious": (suite(failing=[1]), suite(failing=[1], critical=[1])),
    "one model of two": (
        suite(model="a") + suite(model="b"),
        suite(model="a", failing=[1]) + suite(model="b"),
    ),
    "edited": (JUDGED, edited(JUDGED, [3], expected="No")),
    "a few edited alike": (JUDGED, edited(JUDGED, [3, 4, 5], expected="No")),
    "a new judge": (suite(grader="A"), suite(failing=[1, 2], grader="B")),
    "a new judge and no drop": (suite(grader="A"), suite(grader="B")),
    "a new judge of a score": (
        suite(40, grader="A", score=0.9),
        suite(40, failing=[1, 2], grader="B", score=0.8),
    ),
    "a new judge and an edit": (
        suite(40, grader="A", expected="Yes", score=0.9),
        edited(suite(40, grader="B", expected="Yes", score=0.9), [3], expected="No"),
    ),
    "odd names": (
        [{"id": name, "passed": True} for name in ("*", 'a "b"\\[c]', "x\x7f😀", "y" * 999)],
        [{"id": name, "passed": False} for name in ("*", 'a "b"\\[c]', "x\x7f😀", "y" * 999)],
    ),
}


@pytest.mark.parametrize("change", BEFORE_AND_AFTER)
def test_pasting_the_accept_entries_gives_a_pass(change):
    result = compare(*BEFORE_AND_AFTER[change])
    assert result.verdict != "pass"
    for entry in accept_entries(result.markdown):
        assert entry["case"] != "*" or entry["metric"] != "passed"
    settings = pasted(result.markdown).replace(PLACEHOLDER_REASON, "The policy changed")
    assert compare(*BEFORE_AND_AFTER[change], settings=settings).verdict == "pass"


def test_a_star_in_a_name_is_no_wildcard_in_its_entry():
    def rows(*failing):
        return [{"id": name, "passed": name not in failing} for name in ("a*", "a lot", *"bcdefg")]

    entries = pasted(compare(rows(), rows("a*")).markdown)
    settings = entries.replace(PLACEHOLDER_REASON, "The policy changed")
    assert list(compare(rows(), rows("a*", "a lot"), settings=settings).findings) == ["a lot"]


def test_jitter_is_counted_and_not_listed():
    report = scenes.quiet_pass()
    assert report.comparison.cases.regressed
    assert "regressed" in report.markdown()
    assert not any(case.case_id in report.markdown() for case in report.comparison.cases.regressed)


def test_findings_with_no_text_are_a_table():
    markdown = in_the_open(compare(suite(), suite(failing=[1, 2])).markdown)
    assert "| `c1` | pass → fail |" in markdown


def test_a_case_that_was_fixed_and_breaks_again_is_told_so():
    base_runs = [suite(100), *[suite(100, failing=[0])] * 10]
    reason = against(base_runs, suite(100, failing=[0])).reason
    assert reason.startswith('1 case ("c0") had been fixed on the base branch, and is broken again')


def test_a_new_judge_has_one_entry_for_its_score_and_failures_and_a_few_edits_are_named():
    judge = compare(*BEFORE_AND_AFTER["a new judge of a score"]).markdown
    few = compare(*BEFORE_AND_AFTER["a few edited alike"]).markdown
    assert accept_entries(judge) == [
        {"case": "*", "metric": "score"},
        {"case": "c1"},
        {"case": "c2"},
    ]
    assert accept_entries(few) == [{"case": "c3"}, {"case": "c4"}, {"case": "c5"}]


@pytest.mark.parametrize(
    ("lower", "values", "verdict", "entry"),
    [
        (0.02, {0: 0.0}, "block", {"case": "c0"}),
        (0.05, {0: 0.0}, "block", {"case": "*", "metric": "score"}),
        (0.022, {}, "review", {"case": "*", "metric": "score"}),
    ],
    ids=["a break beside a possible fall", "a fall that blocks", "only a possible fall"],
)
def test_a_block_offers_an_entry_for_all_cases_only_if_a_fall_blocks(lower, values, verdict, entry):
    result = against(judged_runs(severity="High"), judged(0, lower, values=values))
    assert (result.verdict, accept_entries(result.markdown)) == (verdict, [entry])
    settings = pasted(result.markdown).replace(PLACEHOLDER_REASON, "The policy changed")
    accepted = against(
        judged_runs(severity="High"), judged(0, lower, values=values), settings=settings
    )
    assert accepted.code == 0


def test_a_shared_edit_hides_no_other_edit():
    after = edited(edited(JUDGED, range(20), expected="Sure"), [30], expected="Never")
    markdown = compare(JUDGED, after).markdown
    assert "Cases to look at (1)" in markdown
    assert "Never" in markdown


def test_the_lines_for_an_unknown_field_can_be_pasted():
    before, after = suite(zorp=1), suite(zorp=9)
    lines = pasted(compare(before, after).markdown)
    assert compare(before, after, settings=lines).verdict == "pass"


def test_with_no_baseline_the_means_and_unknown_fields_are_shown():
    markdown = report_of(Run("baseline", ()), suite(failing=[1], zorp=1)).markdown()
    assert "| pass rate | 95% |" in in_the_open(markdown)
    assert "[metrics.zorp]" in pasted(markdown)


def test_a_subset_says_how_much_ran():
    reason = compare(suite(100, critical=[98, 99]), suite(22), "--partial").reason
    assert "22 of 100 ran, and 2 serious cases did not" in reason


def test_a_rename_is_reported():
    before = [{"case_id": "old", "input": "Is it safe?", "passed": True}, *suite()]
    after = [{"case_id": "new", "input": "Is it safe?", "passed": True}, *suite()]
    assert "renamed from `old`" in compare(before, after).markdown


def test_a_failing_case_links_the_commit_since_which_it_has_failed():
    failing, passing = suite(failing=[1], critical=[1]), suite(critical=[1])
    report = on_github(report_of(failing, failing, [failing, failing, passing, passing]))
    assert f'since <a href="{scenes.origin(2).commit_url}">' in report.markdown()


def test_the_comment_leaves_the_room_that_is_reserved():
    rows = [
        suite(200, failing, output="<&>" * 300, input="<&>" * 300) for failing in ([], range(99))
    ]
    report = report_of(*rows)
    assert len(on_github(report, reserved_characters=45_000).markdown()) <= 20_000
    assert len(report.markdown()) > 20_000


def concluded(*rechecks, waiver=None):
    """Case c0 broke among cases that never fail. Each recheck says whether it passed again."""

    def run(name, passes):
        return run_of(name, *[(passed, Evidence(output=name)) for passed in passes])

    policy = Policy(severity=Severity(cases={"c0": "High"}))
    runs = Runs(
        baseline=run("baseline", [True] * 20),
        candidate=run("candidate", [False] + [True] * 19),
        history=[run(f"earlier-{number}", [True] * 20) for number in range(10)],
        rechecks=[run(f"recheck-{number}", [passed]) for number, passed in enumerate(rechecks)],
    )
    rules = Rules(policy, date(2026, 1, 1))
    comparison = core.compare(runs, rules, core.Circumstances(waiver=waiver))
    return on_github(Report(comparison, Context(Redactor({}))))


def test_an_unconfirmed_block_says_how_to_settle_it():
    markdown = in_the_open(concluded().markdown())
    assert "block (unconfirmed)" in markdown
    assert "Re-run the job" in markdown
    assert "`recheck-command`" in markdown
    assert "`/evals accept f00dfee REASON`" in markdown


def test_a_confirmed_block_gives_its_tally_and_its_cost():
    markdown = in_the_open(concluded(False, False).markdown())
    assert "block (confirmed)" in markdown
    assert "failed 3 of 3 tries" in markdown
    assert "2 extra case runs in 2 rechecks" in markdown
    assert "Bad luck" not in markdown


def test_a_cleared_case_stays_listed_with_its_tally():
    markdown = concluded(True, True).markdown()
    assert "1 case (`c0`) failed, but passed at least as many tries" in in_the_open(markdown)
    assert "failed 1 of 3 tries" in markdown
    assert "/evals accept" not in markdown


def test_an_accepted_block_says_who_accepted_what_and_why():
    markdown = in_the_open(concluded(waiver=Waiver(by="octocat", reason="New @policy")).markdown())
    assert "pass (accepted)" in markdown
    assert "`octocat` accepted this change, with the reason `New @policy`" in markdown
    assert "1 serious case (`c0`) failed" in markdown
    assert "Next:" not in markdown


def test_the_reason_of_an_accept_comment_is_redacted():
    key = "sk-proj-Zq8Xv7Jw6Qz5Vx4Wj3Kq2Yz1"
    report = concluded(waiver=Waiver(by="octocat", reason=f"Tried with {key}"))
    for text in (report.markdown(), report.json(), report.html(), str(report)):
        assert "Tried with [redacted]" in text
        assert key[-8:] not in text


def test_runs_that_were_set_aside_are_not_counted_as_steady():
    outage = suite(100, failing=range(100))
    history = [suite(100), suite(100), outage, *[suite(100)] * 3, outage, *[suite(100)] * 3]
    markdown = in_the_open(report_of(suite(100), suite(100, range(8)), history).markdown())
    assert "9 runs of the base branch" in markdown
    assert "2 history runs (`earlier-2`, `earlier-6`) are far off" in markdown


def test_a_run_that_was_set_aside_does_not_make_up_for_a_failure_in_another():
    outage = suite(100, failing=range(10, 100))
    history = [suite(100, [0]), outage, *[suite(100)] * 28]
    markdown = in_the_open(report_of(suite(100), suite(100, range(8)), history).markdown())
    assert "7 cases (`c1`, `c2`, `c3` and 4 more) failed. They passed all 30 runs" in markdown


def test_cached_runs_are_not_counted_as_steady():
    runs = [*steady(6), *steady(5, cached=True)]
    markdown = against(runs, suite(failing=range(4))).markdown
    assert "They passed all 6 runs" in markdown
    assert "passed the last 6 runs" in markdown


@pytest.mark.parametrize(
    ("later", "words"),
    [
        ([0.1] * 4, ["did worse than usual again in the rechecks", "worse in 5 of 5 tries"]),
        ([0.1, 0.6, 0.6], ["did worse than usual more than once", "worse in 2 of 4 tries"]),
        ([0.6], ["in 60 cases.\n", "worse in 1 of 2 tries"]),
    ],
)
def test_a_case_that_passed_every_try_is_never_said_to_have_failed(later, words):
    def run(seed, score):
        return judged(seed, values={0: score}, passed=True)

    rechecks = [only(run(0, score), 0) for score in later]
    markdown = against(judged_runs(passed=True), run(0, 0.1), rechecks=rechecks).markdown
    assert all(text in markdown for text in words)
    assert "fail" not in markdown
