"""The trend's page, in real browsers."""

import random

import pytest

from tests.command import invoke, put, scores, suite
from tests.reports.test_page import browser  # noqa: F401  A fixture.

HOSTILE = '"><img src=x onerror=alert(1)>&case=c1'


def usual_runs():
    for number in range(12):
        rows = suite(100, failing=range(70, 90) if number >= 8 else (), score=0.5)
        rows[70]["case_id"] = HOSTILE
        yield rows[: 99 if number < 3 else 100]


@pytest.fixture
def show(browser, tmp_path):  # noqa: F811
    def opened(runs=None):
        files = [put(tmp_path, f"r{n}", rows) for n, rows in enumerate(runs or usual_runs(), 1)]
        invoke("trend", *files, "--html", "trend.html", folder=tmp_path)
        browser.visit((tmp_path / "trend.html").as_uri())
        return browser

    return opened


def names(page):
    return page.texts("#grid .name")


def controls(page):
    return [page.value(name) for name in ("#series", "#step", "#search")]


def colour(page, selector):
    script = "selector => getComputedStyle(document.querySelector(selector)).backgroundColor"
    return page.run(script, selector)


def test_it_opens_on_what_is_down_and_since_when(show):
    page = show()
    assert page.texts(".headline") == [
        "Worse than it was. Since run 9 (r9.jsonl), 20 cases are down."
    ]
    assert page.texts("#open .cases li")[:2] == [f"{HOSTILE} pass → fail", "c71 pass → fail"]
    assert page.run("() => document.images.length") == 0


def test_a_phones_first_screen_names_the_cases(show, browser):  # noqa: F811
    if not hasattr(browser, "page"):
        pytest.skip("Firefox's window cannot be made as narrow as a phone")
    usual_size = browser.page.viewport_size
    browser.page.set_viewport_size({"width": 360, "height": 640})
    page = show()
    bottom = page.run(
        "() => document.querySelectorAll('#open li')[2].getBoundingClientRect().bottom"
    )
    width = page.run("() => document.documentElement.scrollWidth")
    browser.page.set_viewport_size(usual_size)
    assert bottom < 640
    assert width == 360


def test_each_metric_has_its_level_and_a_chart_with_its_steps_marked(show):
    page = show()
    assert page.texts("figcaption") == [
        "Pass rate 100% → 80% down since run 9 runs 1 to 4 → runs 9 to 12",
        "Mean score 0.5 → 0.5 no clear change runs 1 to 4 → runs 9 to 12",
    ]
    assert len(page.texts("figure:first-child .mark.down")) == 1
    assert page.texts("figure:last-child .mark") == []
    place = page.run("() => parseFloat(document.querySelector('figure .mark').style.left)")
    assert place == pytest.approx(100 * 8 / 12, abs=0.01)


def test_a_chart_does_not_stretch_noise(show):
    rng = random.Random(1)
    page = show([scores(*(0.7 + rng.gauss(0, 0.05) for _ in range(30))) for _ in range(12)])
    assert page.texts(".values span") == ["1", "0"]
    assert 0 < page.run("() => document.querySelector('path').getBBox().height") < 10


def test_errors_are_a_band_and_no_point_of_the_chart(show):
    page = show([suite()] * 6 + [suite(errored=range(18))] * 4)
    assert page.run("() => document.querySelector('figure .mark.errors').style.width") == "40%"
    assert page.run("() => document.querySelector('path').getBBox().width") == pytest.approx(50)
    assert len(page.texts("#grid i.error")) == 18 * 4


def test_the_grid_opens_on_the_cases_that_fell_and_finds_the_others(show):
    page = show()
    assert names(page)[:2] == [HOSTILE, "c71"]
    assert page.texts("#grid-axis .ticks span") == ["1", "2", "4", "6", "8", "10", "12"]
    assert page.texts("#shown") == ["60 of 100 cases."]
    page.click("#more")
    assert page.texts("#shown") == ["100 of 100 cases."]
    page.type("#search", "c99")
    assert names(page) == ["c99"]
    assert len(page.texts("#grid i.scored")) == 9
    page.choose("#series", "1")
    page.click("#grid i:last-child")
    assert page.texts("#readout") == ["c99: 0.5 in run 12, r12.jsonl"]


def test_a_mark_leads_to_its_cases_and_back_restores_the_grid_and_its_controls(show):
    page = show()
    page.choose("#series", "1")
    page.type("#search", "c99")
    page.click("figure .mark a")
    assert (controls(page), len(names(page))) == (["0", "down-9", ""], 20)
    page.go(-1)
    page.wait_until("() => document.querySelector('#search').value == 'c99'")
    assert (controls(page), names(page)) == (["1", "", "c99"], ["c99"])
    address = page.address
    page.visit("about:blank")
    page.visit(address)
    assert (controls(page), names(page)) == (["1", "", "c99"], ["c99"])


def test_a_case_leads_to_its_row_which_the_keyboard_reads_and_a_reload_keeps(show):
    page = show()
    page.click("#open .cases a")
    assert page.texts("#readout") == [f"{HOSTILE}: 0% in run 9, r9.jsonl"]
    page.press("End")
    assert page.texts("#readout") == [f"{HOSTILE}: 0% in run 12, r12.jsonl"]
    page.press("Home")
    assert page.texts("#readout") == [f"{HOSTILE}: 100% in run 1, r1.jsonl"]
    page.reload()
    assert page.texts(".chosen .name") == [HOSTILE]


def test_an_address_that_names_nothing_shows_the_first_grid(show):
    page = show()
    address = page.address
    page.visit("about:blank")
    page.visit(f"{address}#series=length&step=up-3&case=gone")
    assert (controls(page), len(names(page))) == (["0", "", ""], 60)


def test_a_value_has_one_colour_under_every_model(show):
    page = show([scores(0, 0, model="dead") + scores(0, 4, model="live")] * 3)
    always_zero = colour(page, "#grid i")
    page.choose("#series", "1")
    assert colour(page, "#grid .row:first-child i") == always_zero
    assert colour(page, "#grid .row:last-child i") != always_zero


def test_long_names_are_shown_whole(show):
    start = "tests/evals/test_support_agent.py::test_refund_policy_of_the_shop[customer-asks-"
    page = show([[{"case_id": f"{start}{n}]", "passed": True} for n in range(2)]] * 2)
    cut_off = "node => node.scrollWidth > node.clientWidth || node.scrollHeight > node.clientHeight"
    assert names(page) == [f"{start}0]", f"{start}1]"]
    assert not page.run(f"() => [...document.querySelectorAll('.name')].some({cut_off})")
