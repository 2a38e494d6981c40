import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.command import ROOT, invoke, put, scores, suite

CHROMIUM = shutil.which("chromium")
RUNS = ROOT / "examples/runs"

pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="chromium is not on PATH, so the HTML page is not tested"
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def show(browser, tmp_path):
    page, problems = browser.new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on(
        "request",
        lambda request: request.url.endswith("/report.html") or problems.append(request.url),
    )

    def opened(before=RUNS / "main.jsonl", after=RUNS / "pr.jsonl", *flags):
        sides = put(tmp_path, "before", before), put(tmp_path, "after", after)
        invoke("compare", *sides, *flags, "--html", "report.html", folder=tmp_path)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert problems == []


def listed(page):
    return page.locator("#cases summary b").all_text_contents()


def test_filters_and_search_narrow_the_list(show):
    page = show()
    assert len(listed(page)) == 7
    page.select_option("#status", "regressed")
    assert listed(page) == ["nut-allergy", "refund-window", "grind-size"]
    page.select_option("#severity", "Medium")
    assert listed(page) == ["refund-window"]
    page.select_option("#severity", "")
    page.select_option("#tag", "product")
    assert listed(page) == ["grind-size"]
    page.select_option("#tag", "")
    page.fill("#search", "HAZELNUTS syrup")
    assert listed(page) == ["nut-allergy"]
    expect(page.locator("#plot")).to_have_attribute("aria-label", "Cases: 1 worse, 0 better")


def test_the_model_filter(show):
    page = show(
        scores(2, 2, model="a") + scores(2, 2, model="b"),
        scores(1, 2, model="a") + scores(2, 1, model="b"),
    )
    page.select_option("#model", "b")
    assert listed(page) == ["c1"]


def test_by_keyboard_a_case_opens_to_its_difference_and_history(show):
    page = show(RUNS / "main.jsonl", RUNS / "pr.jsonl", "--history", RUNS / "earlier-1.csv")
    page.keyboard.press("/")
    page.keyboard.type("refund-window")
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#cases del")).to_have_text("30")
    expect(page.locator("#cases ins")).to_have_text("14")
    expect(page.locator(".history .chip")).to_have_text(["pass", "pass", "now: fail"])


def test_themes_and_a_narrow_window(show):
    page = show()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_ten_thousand_changes_are_drawn_a_page_at_a_time_and_all_searched(show):
    page = show(suite(10_000, output="Yes"), suite(10_000, range(10_000), output="No"))
    assert len(listed(page)) == 100
    page.click("#more")
    assert len(listed(page)) == 200
    page.fill("#search", "c9999")
    assert listed(page) == ["c9999"]


def test_text_stays_text(show):
    text = '</script><img src="missing.png" onerror="console.log(1)"><!--'
    fields = dict.fromkeys(("id", "model", "severity", "input", "reason"), text) | {"tags": [text]}
    page = show([fields | {"scores": {text: 1}}], [fields | {"scores": {text: 0}, "output": text}])
    assert listed(page) == [text]
    expect(page.locator("#cases pre")).to_have_text([text] * 3)
    assert page.locator("img").count() == 0


def test_an_error_has_a_page_too(show):
    assert "is empty" in show(suite(), "").inner_text(".reason")
