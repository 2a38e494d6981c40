"""The trend's page, in real browsers."""

import pytest

from tests.command import invoke, put, suite
from tests.reports.test_page import browser  # noqa: F401  A fixture.

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(browser, tmp_path):  # noqa: F811
    files = []
    for number in range(12):
        rows = suite(100, failing=range(70, 90) if number >= 8 else (), score=0.5)
        rows[70]["case_id"] = HOSTILE
        files.append(put(tmp_path, f"r{number}", rows[: 99 if number < 3 else 100]))
    invoke("trend", *files, "--html", "trend.html", folder=tmp_path)
    browser.visit((tmp_path / "trend.html").as_uri())
    return browser


def test_each_metric_has_a_chart_with_its_steps_marked(page):
    assert page.texts("figcaption") == ["Pass rate · latest 80%", "Mean score · latest 0.5"]
    assert page.texts("figure:first-child .mark") == ["▼"]
    assert page.texts("figure:last-child .mark") == []
    place = page.run("() => parseFloat(document.querySelector('figure .mark').style.left)")
    assert place == pytest.approx(100 * 8 / 12, abs=0.01)


def test_the_grid_opens_on_the_cases_that_fell_and_finds_the_others(page):
    assert page.texts("#grid .name")[:2] == [HOSTILE, "c71"]
    assert page.run("() => document.images.length") == 0
    assert page.texts("#shown") == ["60 of 100 cases."]
    page.click("#more")
    assert page.texts("#shown") == ["100 of 100 cases."]
    page.type("#search", "c99")
    assert page.texts("#grid .name") == ["c99"]
    assert len(page.texts("#grid i.scored")) == 9
    page.choose("#series", "1")
    page.click("#grid i:last-child")
    assert page.texts("#readout") == ["c99: 0.5 in run 12, r11.jsonl"]
