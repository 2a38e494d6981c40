import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.command import ROOT, compare, jsonl, scores, suite
from tests.fake_github import FakeGitHub, Job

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


def test_no_baseline(snapshot, tmp_path):
    with FakeGitHub() as github:
        outcome = Job.of_pull(github, tmp_path, github.open_pull()).run(jsonl(suite()))
    assert outcome.summary == snapshot(extension_class=Markdown)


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


def test_every_serious_case_that_was_lost_is_visible():
    markdown = compare(suite(100, critical=range(20, 80)), suite(10)).markdown.partition(
        "<details"
    )[0]
    assert all(f"| `c{number}` |" in markdown for number in range(20, 80))
