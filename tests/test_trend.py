"""`trend` on local files."""

import random
import re

import pytest

from tests.command import invoke, put, scores, suite


@pytest.fixture
def trend(tmp_path):
    def run(runs, *flags, **options):
        files = [put(tmp_path, f"r{number}", rows) for number, rows in enumerate(runs, start=1)]
        return invoke("trend", *files, *flags, folder=tmp_path, **options)

    return run


def events(result):
    assert result.code == 0, result.text
    return re.findall(r"(?m)^(Step \w+ at run \d+|Slow drift \w+)", result.text)


def judged(rng, shift=0.0, broken=(), size=40):
    values = [0.6 + number / 100 + shift + rng.gauss(0, 0.08) for number in range(size)]
    for number in broken:
        values[number] = 0.1
    return scores(*(round(value, 2) for value in values))


def flaky(rng, shift=0.0):
    chances = [0] * 35 + [0.03] * 10 + [0.2] * 8 + [0.5] * 4 + [0.95] * 3
    return suite(60, failing=[n for n, odds in enumerate(chances) if rng.random() < odds - shift])


def test_a_step_has_its_run_and_its_cases(trend):
    good, bad = suite(), suite(failing=[3, 4, 5])
    result = trend([good] * 10 + [bad] * 6 + [good] * 4)
    assert events(result) == ["Step down at run 11", "Step up at run 17"]
    assert '("r11.jsonl")' in result.text
    assert re.findall(r"(c\d+) +pass → fail", result.text) == ["c3", "c4", "c5"]
    assert "flakiest" not in result.text


def test_breaks_at_neighbouring_commits_are_told_apart(trend):
    result = trend([suite()] * 10 + [suite(failing=[0])] + [suite(failing=range(9))] * 10)
    assert events(result) == ["Step down at run 11", "Step down at run 12"]
    assert "c0" not in result.text.partition("at run 12")[2]


def test_one_skill_that_falls_shows_after_a_rough_time(trend):
    rng = random.Random(1)
    runs = [judged(rng) for _ in range(20)]
    runs += [judged(rng, shift=rng.uniform(-0.4, -0.25)) for _ in range(15)]
    runs += [judged(rng) for _ in range(20)]
    runs += [judged(rng, broken=range(12)) for _ in range(2)]
    result = trend(runs)
    assert {"Step down at run 21", "Step up at run 36"} < set(events(result))
    listed = re.findall(r"(c\d+) .* → 0.1\n", result.text.partition("Step down at run 56")[2])
    assert sorted(listed) == sorted(f"c{number}" for number in range(12))


@pytest.mark.parametrize("results", [judged, flaky])
@pytest.mark.parametrize("level_runs", [0, 20])
def test_a_slow_drift_is_one_drift_and_no_steps(trend, results, level_runs):
    rng = random.Random(2)
    shifts = [0.0] * level_runs + [-0.17 * run / 29 for run in range(30)]
    assert events(trend([results(rng, shift) for shift in shifts])) == ["Slow drift down"]


@pytest.mark.parametrize("results", [judged, flaky])
def test_unchanged_series_hardly_ever_show_anything(trend, results):
    rng = random.Random(3)
    found = [events(trend([results(rng) for _ in range(30)])) for _ in range(10)]
    assert found.count([]) >= 9


def test_the_jitter_between_two_runs_is_no_step(trend):
    rng = random.Random(4)
    assert [events(trend([judged(rng), judged(rng)])) for _ in range(20)] == [[]] * 20


def test_one_case_that_has_just_broken_is_no_drift(trend):
    assert "Slow drift down" not in events(trend([suite()] * 20 + [suite(failing=[7])] * 2))


def test_an_outage_is_no_step_and_makes_no_case_flaky(trend):
    result = trend([suite(40)] * 8 + [suite(40, failing=range(40))] + [suite(40)] * 8)
    assert events(result) == []
    assert "Far off for one run only, and so not counted as a step: run 9" in result.text
    assert "flakiest" not in result.text


def test_errors_and_rounding_are_no_step(trend):
    assert events(trend([suite()] * 8 + [suite(errored=range(15))] * 8)) == []
    assert events(trend([scores(*[0.8] * 30)] * 8 + [scores(*[0.79999] * 30)] * 8)) == []


def test_hard_cases_that_come_and_go_are_no_step(trend):
    easy, with_hard = suite(20), suite(50, failing=range(20, 50))
    assert events(trend([easy] * 8 + [with_hard] * 8 + [easy] * 8)) == []


def test_a_model_that_is_gone_keeps_its_step(trend):
    kept = suite(model="kept")
    old_good, old_bad = suite(model="old"), suite(failing=range(15), model="old")
    result = trend([kept + old_good] * 6 + [kept + old_bad] * 6 + [kept + suite(model="new")] * 6)
    assert events(result) == ["Step down at run 7"]
    assert 'Pass rate with "old": 100% → 25%' in result.text


def test_a_rise_is_worse_where_lower_is_better(trend, tmp_path):
    put(tmp_path, "eval-compare.toml", '[metrics.score]\ndirection = "lower"')
    result = trend([scores(*[0.1] * 20)] * 5 + [scores(*[0.4] * 20)] * 5)
    assert "0.1 → 0.4. 20 cases got worse" in result.text


def test_the_flakiest_case_comes_first(trend):
    runs = [suite(failing=[4] * (run % 2) + [9] * (run % 7 == 3)) for run in range(14)]
    listed = trend(runs).text.partition("The flakiest cases")[2].split("\n")[1:3]
    assert listed == [
        "  c4  changed its result 13 times in 14 runs",
        "  c9  changed its result 4 times in 14 runs",
    ]


def test_a_run_with_duplicates_is_left_out_and_named(trend):
    result = trend([suite() * 2, suite(), suite()])
    assert (result.code, '"r1.jsonl" is left out' in result.text) == (0, True)


def test_one_run_is_refused_with_the_way_out(trend):
    result = trend([suite()])
    assert (result.code, "Leave a glob unquoted" in result.text) == (1, True)


def test_the_page_never_overwrites_a_run_and_an_error_replaces_it(trend, tmp_path):
    assert trend([suite()] * 2, "--html", "r1.jsonl").code == 1
    assert (tmp_path / "r1.jsonl").read_text().startswith('{"case_id"')
    assert trend([suite()] * 2, "--html", "trend.html").code == 0
    assert trend([suite()] * 2, "missing.jsonl", "--html", "trend.html").code == 1
    assert "missing.jsonl" in (tmp_path / "trend.html").read_text()


def test_names_stay_text_and_secrets_stay_out(trend, tmp_path):
    secret = "hunter2-very-secret"

    def rows(passed):
        names = [f"::error::\x1b[2J</script><img src=x>{secret}{number}" for number in range(20)]
        return [{"case_id": name, "passed": passed} for name in names]

    runs = [rows(True)] * 4 + [rows(False)] * 4
    result = trend(runs, "--html", "trend.html", variables={"API_KEY": secret})
    page = (tmp_path / "trend.html").read_text()
    assert "20 cases got worse" in result.text
    assert not re.search(r"(?m)^\s*::|\x1b", result.text)
    assert secret not in result.text + page
    assert "<img" not in page
