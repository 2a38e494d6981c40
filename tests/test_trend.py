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
    """The steps, oldest first, and then any slide."""
    assert result.code == 0, result.text
    steps = re.findall(r"(?m)^  (Step \w+ at run (\d+))", result.text)
    slides = re.findall(r"(?m)^  (Slide down)", result.text)
    return [title for title, _ in sorted(steps, key=lambda step: int(step[1]))] + slides


def cases_of(result, title):
    entry = re.search(rf"(?m)^  {title}\b.*\n((?:    .*\n)*)", result.text)[1]
    return sorted(re.findall(r"(?m)^      c(\d+)", entry), key=int)


def headline(result):
    return result.text.partition("\n")[0]


def judged(rng, shift=0.0, broken=(), size=40):
    values = [0.6 + number / 100 + shift + rng.gauss(0, 0.08) for number in range(size)]
    for number in broken:
        values[number] = 0.1
    return scores(*(round(value, 2) for value in values))


def flaky(rng, shift=0.0, broken=()):
    chances = [0] * 35 + [0.03] * 10 + [0.2] * 8 + [0.5] * 4 + [0.95] * 3
    failing = [n for n, odds in enumerate(chances) if rng.random() < odds - shift]
    return suite(60, failing=[*failing, *broken])


def test_a_step_has_its_run_and_its_cases(trend):
    good, bad = suite(), suite(failing=[3, 4, 5])
    result = trend([good] * 10 + [bad] * 6 + [good] * 4)
    assert events(result) == ["Step down at run 11", "Step up at run 17"]
    assert '("r11.jsonl")' in result.text
    assert re.findall(r"(c\d+) +pass → fail", result.text) == ["c3", "c4", "c5"]
    assert headline(result) == "No worse than it was."
    assert "100% → 100%  no clear change, recovered from the fall at run 11" in result.text
    assert "flakiest" not in result.text


@pytest.mark.parametrize("results", [judged, flaky])
@pytest.mark.parametrize("seed", range(5))
def test_six_cases_that_break_among_noisy_ones_are_one_step(trend, results, seed):
    rng = random.Random(seed)
    broken = [1, 7, 20, 36, 37, 38]
    result = trend([results(rng, broken=broken * (run >= 14)) for run in range(24)])
    assert events(result) == ["Step down at run 15"]
    assert cases_of(result, "Step down at run 15") == list(map(str, broken))
    assert headline(result) == 'Worse than it was. Since run 15 ("r15.jsonl"), 6 cases are down.'


def test_a_case_that_fails_by_chance_just_before_it_breaks_makes_no_step_of_its_own(trend):
    failing = [[15 + run % 4] * (run % 3 == 0) for run in range(24)]
    failing[13].append(0)
    runs = [suite(failing=[*failing[run], *range(6 * (run >= 14))]) for run in range(24)]
    assert events(trend(runs)) == ["Step down at run 15"]


def test_a_few_scores_that_fall_in_a_large_noisy_suite_are_a_step(trend):
    rng = random.Random(5)

    def results(drop):
        return scores(*(0.8 - drop * (n < 5) + rng.gauss(0, 0.08) for n in range(150)))

    result = trend([results(0.35 * (run >= 12)) for run in range(24)])
    assert events(result) == ["Step down at run 13"]
    assert cases_of(result, "Step down at run 13") == list("01234")


def test_a_partial_repair_lists_what_is_still_down(trend):
    result = trend([suite()] * 8 + [suite(failing=range(6))] * 5 + [suite(failing=[4, 5])] * 5)
    assert "6 cases got worse. 4 recovered." in result.text
    assert cases_of(result, "Step down at run 9") == ["4", "5"]


def test_one_event_is_one_entry_for_all_models_and_the_dead_ones_lead(trend):
    rng = random.Random(6)

    def results(run):
        rows = []
        for model, rate in enumerate([1, 1, 0.9, 0.8, 0.8, 1, 0.5]):
            is_dead = model < 5 and (8 <= run < 16 or run >= 28)
            values = [float(rng.random() < rate and not is_dead) for _ in range(5)]
            rows += scores(*values, model=f"m{model}")
        return rows

    result = trend([results(run) for run in range(45)])
    assert events(result) == ["Step down at run 9", "Step up at run 17", "Step down at run 29"]
    assert 'Since run 29 ("r29.jsonl"), 5 cases are down with 5 of 7 models.' in headline(result)
    assert len(re.findall(r"→ 0 +down since run 29", result.text)) == 5
    assert result.text.count("It recovered.") == 5
    assert not re.search(r" -\d", result.text)


def test_one_huge_score_does_not_hide_the_fall_of_the_others(trend):
    rng = random.Random(7)

    def results(level):
        values = [round(level + rng.gauss(0, 0.03), 2) for _ in range(29)]
        return scores(*values, 5000 + rng.randrange(-900, 900))

    result = trend([results(0.9) for _ in range(10)] + [results(0.2) for _ in range(4)])
    assert events(result) == ["Step down at run 11"]
    assert "29 cases are down" in headline(result)


def test_a_file_of_totals_has_steps(trend):
    rng = random.Random(8)
    runs = [{"accuracy": (0.9 if run < 20 else 0.6) + rng.gauss(0, 0.01)} for run in range(30)]
    assert events(trend(runs)) == ["Step down at run 21"]


@pytest.mark.parametrize("errored", [45, 50])
def test_errors_that_last_are_the_news(trend, errored):
    result = trend([suite(50)] * 8 + [suite(50, errored=range(errored))] * 6)
    since = f'Since run 9 ("r9.jsonl"), {errored} of 50 cases had no result.'
    assert headline(result) == f"Results are missing. {since}"
    assert "100%" not in result.text


def test_runs_that_all_have_only_errors_say_so(trend):
    result = trend([suite(errored=range(20))] * 3, "--html", "trend.html")
    assert "20 of 20 cases had no result" in headline(result)


def test_errors_that_are_over_are_named(trend):
    result = trend([suite()] * 5 + [suite(errored=range(15))] * 2 + [suite()] * 5)
    assert headline(result) == "No worse than it was."
    assert "Results are missing in 2 runs, from run 6" in result.text


def test_a_cached_run_recovers_nothing(trend):
    result = trend([suite()] * 8 + [suite(failing=range(10))] * 3 + [suite(cached=True)] * 2)
    assert events(result) == ["Step down at run 9"]
    assert "10 cases are down" in headline(result)
    assert "Mostly cached results, which recover nothing: run 12" in result.text


@pytest.mark.parametrize("runs_without", [1, 5])
def test_deleting_broken_cases_is_a_removal_and_no_step_up(trend, runs_without):
    broken = suite(30, failing=range(20, 30))
    result = trend([suite(30)] * 8 + [broken] * 5 + [suite(20)] * runs_without)
    assert events(result) == ["Step down at run 9"]
    assert "100% → 66.7%. 10 cases got worse." in result.text
    assert "10 cases were removed at run 14" in result.text
    expected = "10 cases are down" if runs_without == 1 else "fell and were then removed"
    assert expected in headline(result)


def test_a_change_of_the_served_model_is_said_first(trend):
    result = trend([suite(model="june")] * 6 + [suite(failing=range(8), model="july")] * 3)
    change = 'The served model changed from "june" to "july".'
    assert headline(result).startswith(f"Worse than it was. {change} Since run 7")


@pytest.mark.parametrize("order", [str, lambda name: re.sub(r"\W", "", name)])
def test_files_from_a_glob_are_taken_in_the_order_of_their_numbers(tmp_path, order):
    files = [put(tmp_path, f"run-{n}", suite(failing=range(8 * (n >= 10)))) for n in range(20)]
    result = invoke("trend", *sorted(files, key=order), folder=tmp_path)
    assert events(result) == ["Step down at run 11"]
    assert "in the order of their numbers" in result.text


def test_an_order_that_the_user_chose_is_kept(tmp_path):
    files = [put(tmp_path, f"earlier-{n}", suite(failing=range(8 * (n < 4)))) for n in range(12)]
    assert events(invoke("trend", *reversed(files), folder=tmp_path)) == ["Step down at run 9"]


def test_breaks_at_neighbouring_commits_are_told_apart(trend):
    result = trend([suite()] * 10 + [suite(failing=[0])] + [suite(failing=range(9))] * 10)
    assert events(result) == ["Step down at run 11", "Step down at run 12"]
    assert cases_of(result, "Step down at run 11") == ["0"]


def test_one_skill_that_falls_shows_after_a_rough_time(trend):
    rng = random.Random(1)
    runs = [judged(rng) for _ in range(20)]
    runs += [judged(rng, shift=rng.uniform(-0.4, -0.25)) for _ in range(15)]
    runs += [judged(rng) for _ in range(20)]
    runs += [judged(rng, broken=range(12)) for _ in range(2)]
    result = trend(runs)
    assert {"Step down at run 21", "Step up at run 36"} < set(events(result))
    assert cases_of(result, "Step down at run 56") == list(map(str, range(12)))


@pytest.mark.parametrize("results", [judged, flaky])
@pytest.mark.parametrize("level_runs", [0, 20])
def test_a_slow_slide_is_no_step_and_shows_in_where_it_stands(trend, results, level_runs):
    rng = random.Random(2)
    shifts = [0.0] * level_runs + [-0.17 * run / 29 for run in range(30)]
    result = trend([results(rng, shift) for shift in shifts])
    assert events(result) == ["Slide down"]
    assert headline(result).startswith("Worse than it was. The mean has slid down")


def test_a_step_in_a_slide_shows_as_both(trend):
    rng = random.Random(2)
    result = trend([judged(rng, -0.17 * run / 29, range(6 * (run >= 15))) for run in range(30)])
    assert events(result) == ["Step down at run 16", "Slide down"]
    assert cases_of(result, "Step down at run 16") == list("012345")


@pytest.mark.parametrize("results", [judged, flaky])
def test_unchanged_series_hardly_ever_show_anything(trend, results):
    rng = random.Random(3)
    found = [events(trend([results(rng) for _ in range(30)])) for _ in range(10)]
    assert found.count([]) >= 9


def test_the_jitter_between_two_runs_is_no_step(trend):
    rng = random.Random(4)
    assert [events(trend([judged(rng), judged(rng)])) for _ in range(20)] == [[]] * 20


def test_one_case_that_has_just_broken_is_no_slide(trend):
    assert "Slide down" not in events(trend([suite()] * 20 + [suite(failing=[7])] * 2))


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
    assert re.search('"old" +removed after run 12', result.text)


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
