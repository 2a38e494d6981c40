"""The page in real browsers, opened from a file."""

import pytest

from tests.command import invoke, put, scores, suite
from tests.reports import browsers


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if request.param == "chromium":
        started = browsers.chromium()
    else:
        started = browsers.firefox(tmp_path_factory.mktemp("firefox"))
    with started as running:
        yield running


def shop(*, changed):
    """Two findings, one flaky case, one that still fails, and one that improved."""
    rows = suite(30, failing=[3], output="Fine.", score=0.5)
    rows[0] |= {"case_id": "allergy", "severity": "Critical", "tags": ["safety"]}
    rows[1] |= {"case_id": "refund", "tags": ["policy"], "output": "You have 30 days to return it."}
    rows[2] |= {"case_id": "flaky", "tags": ["policy"]}
    rows[3] |= {"case_id": "known", "severity": "Critical"}
    rows[4] |= {"case_id": "fixed", "passed": changed}
    if changed:
        rows[0] |= {"passed": False, "output": "It has no hazelnuts."}
        rows[1] |= {"passed": False, "output": "You have 14 days to return it."}
        rows[2] |= {"passed": False}
    return rows


def shop_history():
    runs = [shop(changed=False) for _ in range(8)]
    for run in runs[::2]:
        run[2]["passed"] = False
    return runs


@pytest.fixture
def show(browser, tmp_path):
    def opened(before=None, after=None, *flags, history=()):
        if before is None:
            before, after, history = shop(changed=False), shop(changed=True), shop_history()
        arguments = [put(tmp_path, "before", before), put(tmp_path, "after", after), *flags]
        for number, run in enumerate(history):
            arguments += ["--history", put(tmp_path, f"earlier-{number}", run)]
        invoke("compare", *arguments, "--html", "report.html", folder=tmp_path)
        browser.visit((tmp_path / "report.html").as_uri())
        return browser

    return opened


def listed(page):
    return page.texts(".case-id")


def opened_cases(page):
    return page.texts(".case[open] .case-id")


def visit_afresh(page, address):
    page.visit("about:blank")
    page.visit(address)


def test_it_opens_on_the_findings_with_what_to_do(show):
    page = show()
    assert listed(page) == ["allergy", "refund"]
    assert page.texts(".case .badge")[0] == "blocks"
    page.click("#next summary")
    assert 'case = "allergy"' in page.texts("#next pre")[0]


def test_a_real_improvement_opens_on_the_cases_that_improved(show):
    before = scores(*[0.5] * 30)
    page = show(before, scores(*[0.8] * 29, 0.5) + scores(0.5, case_id="new"), history=[before] * 5)
    assert (page.value("#status"), len(listed(page))) == ("improved", 29)
    page.click("#clear")
    assert len(listed(page)) == 30


def test_a_recheck_shows_as_a_tally(show, tmp_path):
    recheck = put(tmp_path, "recheck", suite(2, failing=[0]))
    page = show(suite(), suite(failing=[0, 1]), "--recheck", recheck, history=[suite()] * 8)
    page.choose("#show", "all")
    first, second = page.texts(".result")
    assert "failed 2 of 2" in first
    assert "failed 1 of 2" in second


def test_filters_combine_and_clear(show):
    page = show()
    assert page.texts("#clear") == []
    page.choose("#show", "serious and broke")
    assert listed(page) == ["allergy"]
    page.click("#widen")
    assert sorted(listed(page)) == ["allergy", "fixed", "flaky", "known", "refund"]
    page.choose("#tag", "policy")
    assert listed(page) == ["refund", "flaky"]
    page.type("#search", "14 DAYS")
    assert listed(page) == ["refund"]
    page.click("#clear")
    assert listed(page) == ["allergy", "refund"]
    assert [page.value(name) for name in ("#show", "#tag", "#search")] == ["findings", "", ""]


def test_each_count_in_a_menu_is_what_choosing_it_would_list(show):
    page = show()
    page.choose("#show", "all")
    page.choose("#tag", "policy")
    assert "Findings (1)" in page.texts("#show option")
    assert page.texts("#tag option") == ["Any", "policy (2)", "safety (1)"]
    assert "improved (0)" in page.texts("#status option")


def test_a_reload_keeps_the_filters_and_the_open_case(show):
    page = show()
    page.choose("#show", "all")
    page.choose("#tag", "policy")
    page.click(".case summary")
    page.wait_until("() => location.hash.includes('case=refund')")
    page.reload()
    assert listed(page) == ["refund", "flaky"]
    assert opened_cases(page) == ["refund"]
    assert page.value("#tag") == "policy"


def test_back_and_forward_move_the_list_with_the_controls(show):
    page = show()
    page.choose("#show", "all")
    page.type("#search", "known")
    page.go(-1)
    assert (page.value("#search"), len(listed(page))) == ("", 5)
    page.go(-1)
    assert (page.value("#show"), listed(page)) == ("findings", ["allergy", "refund"])
    page.go(2)
    assert (page.value("#search"), listed(page)) == ("known", ["known"])


def test_back_from_another_page_shows_the_filtered_list(show, tmp_path):
    page = show()
    page.choose("#tag", "policy")
    page.visit((tmp_path / put(tmp_path, "other.html", "<title>Other</title>")).as_uri())
    page.go(-1)
    assert (page.value("#tag"), listed(page)) == ("policy", ["refund"])


def test_the_link_of_a_case_opens_it_whatever_its_id(show):
    name = "a&b=c #1 / 100% é+"
    page = show([{"id": name, "passed": True}], [{"id": name, "passed": False}])
    visit_afresh(page, page.run("() => document.querySelector('.body a').href"))
    assert "case=" in page.address
    assert opened_cases(page) == [name]


def test_the_link_of_a_case_ends_in_no_punctuation_that_github_would_drop(show):
    page = show([{"id": "Be kind.", "passed": True}], [{"id": "Be kind.", "passed": False}])
    visit_afresh(page, page.run("() => document.querySelector('.body a').href").rstrip(".*_"))
    assert opened_cases(page) == ["Be kind."]


def test_an_exact_id_is_the_first_search_result(show):
    before = suite(critical=range(10, 20))
    page = show(before, suite(failing=range(20), critical=range(10, 20)))
    page.type("#search", "c1")
    assert listed(page)[:2] == ["c1", "c10"]


def test_severities_are_in_the_order_of_their_scale(show):
    levels = ["Critical", "High", "Medium", "Low"]
    before = [{"id": level, "severity": level, "passed": True} for level in levels]
    page = show(before, [row | {"passed": False} for row in before])
    assert page.texts("#severity option") == ["Any", *(f"{level} (1)" for level in levels)]


def test_the_trade_is_in_sight_and_unconfirmed_is_explained(show):
    page = show(suite(failing=[1], critical=[0]), suite(failing=[0], critical=[0]))
    assert page.texts(".trade") == ["Better: 1 case (c1) failed in the baseline, and now passes."]
    assert "more tries of some cases could lift it" in page.texts("#qualifier")[0]


def test_the_users_last_turn_is_never_folded(show):
    turns = [{"role": "user", "content": "Hello"}, {"role": "user", "content": "Refund me"}]
    turns += [{"role": "assistant", "content": f"step {number}"} for number in range(4)]
    page = show(suite(1, turns=turns), suite(1, [0], turns=turns))
    assert page.texts(".body pre") == ["Refund me", "step 2", "step 3"]


def test_a_link_reaches_a_case_that_is_no_finding_and_says_when_there_is_none(show):
    page = show()
    start = page.address
    visit_afresh(page, f"{start}#case=known")
    assert opened_cases(page) == ["known"]
    visit_afresh(page, f"{start}#case=gone&tag=other")
    assert "is not among them" in page.texts("#shown")[0]
    assert (page.value("#tag"), listed(page)) == ("other", [])


def test_the_serious_cases_that_the_headline_counts_can_be_listed(show):
    rows = suite(failing=range(3), critical=range(3), score=0.2)
    page = show(rows, [rows[0] | {"score": 0.3}, *rows[1:]])
    assert "3 serious cases" in page.texts(".headline")[0]
    page.choose("#show", "serious and still failing")
    assert sorted(listed(page)) == ["c0", "c1", "c2"]
    assert page.texts(".case .better") == []


def test_one_case_on_several_models_is_one_entry(show):
    before = scores(2, 2, model="alpha") + scores(2, 2, model="beta")
    page = show(before, scores(1, 2, model="alpha") + scores(1, 1, model="beta"))
    assert sorted(listed(page)) == ["c0", "c1"]
    assert page.texts("#shown")[0].startswith("2 cases, with 3 results")
    page.choose("#model", "alpha")
    assert listed(page) == ["c0"]
    page.click("#clear")
    page.type("#search", "alpha")
    assert listed(page) == ["c0"]


def test_an_errored_case_is_found_by_its_tag(show):
    after = suite(tags=["billing"])
    after[0] = {"case_id": "c0", "error": "503 from the provider"}
    page = show(suite(tags=["billing"]), after)
    page.type("#search", "billing")
    assert listed(page) == ["c0"]


def test_by_keyboard_a_case_opens_to_its_difference_and_history(show):
    page = show()
    for key in "/refund":
        page.press(key)
    for _ in range(10):
        if not page.texts(".case > summary:focus"):
            page.press("Tab")
    page.press("Enter")
    page.wait_until("() => document.querySelector('.body')")
    assert (page.texts("del"), page.texts("ins")) == (["30"], ["14"])
    assert page.texts(".history .chip") == ["pass"] * 9 + ["now: fail"]


def test_an_agents_tool_call_is_in_sight_and_its_early_turns_are_folded(show):
    def rows(cents):
        turns = [{"role": "user", "content": f"turn {number}"} for number in range(5)]
        calls = [{"name": "refund", "arguments": {"cents": cents}}]
        return suite(1, passed=cents == 2500, turns=turns, tool_calls=calls)

    page = show(rows(2500), rows(250000))
    assert page.texts("ins") == ["250000"]
    assert page.texts(".body pre")[:2] == ["turn 3", "turn 4"]
    page.click(".body summary")
    assert page.texts(".body pre")[0] == "turn 0"


def test_a_new_judge_is_shown_once_and_its_cases_can_be_listed(show):
    page = show(suite(grader="the small judge"), suite(grader="the large judge"))
    assert (page.texts("del"), page.texts("ins")) == (["small"], ["large"])
    page.choose("#show", "edited")
    assert len(listed(page)) == 20


def test_every_metric_that_changed_is_shown(show):
    def rows(value):
        return [{"id": "a", "scores": {f"m{number}": value for number in range(30)}}]

    (body,) = show(rows(1), rows(0)).texts(".body")
    for number in range(30):
        assert f"m{number} 1 → 0" in body


def test_a_late_difference_in_a_long_output_is_in_sight(show):
    middle = " ".join(f"word{number}" for number in range(1500))
    page = show(
        suite(1, output=f"Yes. {middle} Pay 25."), suite(1, [0], output=f"No. {middle} Pay 99.")
    )
    assert page.texts("ins") == ["No", "99"]
    assert "word700" not in page.texts(".body")[0]
    page.click(".unfold")
    assert middle in page.texts(".body")[0]


def test_the_theme_outlasts_a_reload(show):
    page = show()
    background = "() => getComputedStyle(document.body).backgroundColor"
    first = page.run(background)
    page.click("#theme")
    page.reload()
    assert {first, page.run(background)} == {"rgb(255, 255, 255)", "rgb(13, 17, 23)"}


def test_nothing_is_cut_off_in_a_narrow_window(show, browser):
    if not isinstance(browser, browsers.Chromium):
        pytest.skip("Firefox's window cannot be that narrow")
    name = "answer_relevancy_to_the_question_" * 2
    before = [{"id": name, "model": model, "scores": {name: 0.9}} for model in (name, "b")]
    page = show(before, [row | {"scores": {name: 0.123}} for row in before])
    page.page.set_viewport_size({"width": 320, "height": 700})
    overflowing = """() => [...document.querySelectorAll("main :not(thead *)")]
        .filter(node => node.getBoundingClientRect().right > 320).length"""
    count = page.run(overflowing)
    page.page.set_viewport_size({"width": 1280, "height": 720})
    assert count == 0


def test_many_cases_are_drawn_a_page_at_a_time_and_all_can_be_reached(show):
    page = show(suite(3000), suite(3000, range(3000)))
    start = page.address
    assert len(listed(page)) == 50
    page.click("#more")
    hundred = listed(page)
    assert len(hundred) == 100
    page.run("() => document.querySelectorAll('.case')[80].scrollIntoView()")
    place = page.run("() => scrollY")
    page.reload()
    assert listed(page) == hundred
    page.wait_until("place => Math.abs(scrollY - place) < 50", place)
    page.type("#search", "c2999")
    assert listed(page) == ["c2999"]
    visit_afresh(page, f"{start}#case=c2999")
    assert opened_cases(page) == ["c2999"]


def test_the_histogram_counts_the_changes(show):
    page = show(scores(5, 5, 5, 5), scores(1, 4, 6, 5))
    page.click("#changes summary")
    page.wait_until("() => document.querySelector('#plot div')")
    label = page.run("() => document.querySelector('#plot').getAttribute('aria-label')")
    assert label == "2 worse, 1 better, by up to 4"


def test_text_stays_text(show):
    text = '</script><img src="missing.png"><!--'
    fields = dict.fromkeys(("id", "model", "severity", "input", "reason"), text) | {"tags": [text]}
    page = show([fields | {"passed": True}], [fields | {"passed": False, "output": text}])
    assert listed(page) == [text]
    assert page.texts(".body pre") == [text] * 3
    assert page.run("() => document.images.length") == 0


def test_an_error_has_a_page_too(show):
    assert "is empty" in show(suite(), "").texts(".headline")[0]
