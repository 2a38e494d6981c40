"""Files that the eval tools themselves wrote, on stub models with planted changes."""

import json
import shutil

import pytest

from tests.command import SAMPLES, compare, invoke

PAIRS = sorted(str(path.parent.relative_to(SAMPLES)) for path in SAMPLES.glob("*/*/expected.json"))


def sample(name):
    expected = json.loads((SAMPLES / name / "expected.json").read_text())
    return SAMPLES / name / expected["baseline"], SAMPLES / name / expected["candidate"], expected


@pytest.mark.parametrize("name", PAIRS)
def test_the_planted_changes_are_found_with_no_option(name):
    baseline, candidate, expected = sample(name)
    result = compare(baseline, candidate)
    assert result.code in expected.get("exit", (0, 2))
    assert result.report["counts"] in expected["counts"]
    assert set(result.ids("regressed")) == {
        case.partition(" @ ")[0] for case in expected["regressed"]
    }


@pytest.mark.parametrize("name", [name for name in PAIRS if name.endswith("/main")])
def test_evidence_reaches_the_comment(name):
    markdown = compare(*sample(name)[:2]).markdown
    assert ">Input</th>" in markdown
    assert ">After</th>" in markdown or "Identical" in markdown


@pytest.mark.parametrize("name", ["promptlens/main", "lm-eval/main", "deepeval/main"])
def test_a_folder_with_side_files_and_a_second_copy_counts_once(tmp_path, name):
    baseline, candidate, _ = sample(name)
    shutil.copytree(candidate.parent, tmp_path / "run")
    shutil.copytree(candidate.parent, tmp_path / "latest")
    for side_file, text in {
        "report.html": "<html>",
        "config.json": '{"model": "m"}',
        "LICENSE": "Text",
    }.items():
        (tmp_path / side_file).write_text(text)
    assert compare(baseline, tmp_path).counts == compare(baseline, candidate).counts


def test_run_ids_and_latest():
    runs = SAMPLES / "promptlens/main/baseline/promptlens_results"
    result = invoke("compare", "8b4cd4b0", "latest", folder=runs.parent)
    assert result.text.startswith("PASS")
    assert (
        'The runs in "promptlens_results" are "8b4cd4b0"'
        in invoke("compare", "8b", "latest", folder=runs.parent).text
    )


def test_an_aborted_run_never_passes_even_against_itself():
    _, aborted, _ = sample("inspect/partial")
    assert "incomplete-run" in compare(aborted, aborted, "--max-lost", "100%").gates


def test_inspect_shows_what_was_understood():
    result = invoke("inspect", sample("inspect/errors")[1])
    assert result.code == 0
    assert "read as Inspect AI" in result.text
    assert "Unscored: 0" not in result.text


def junit(*bodies):
    cases = "".join(f'<testcase name="t{n}">{body}</testcase>' for n, body in enumerate(bodies))
    return f"<testsuite>{cases}</testsuite>"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('<failure message="assert 1 == 2"/>', "regressed"),
        ("<failure>text only</failure>", "regressed"),
        ('<failure message="AssertionError: Timeout was not mentioned"/>', "regressed"),
        ('<failure message="openai.RateLimitError: slow down"/>', "unscored"),
        ('<error message="setup"/>', "unscored"),
        ("<skipped/>", "unscored"),
    ],
)
def test_junit_outcomes(body, status):
    assert compare(junit("", ""), junit("", body)).counts == {"unchanged": 1, status: 1}


def test_a_junit_score_that_is_recorded_twice_keeps_both():
    before, after = (
        junit(f'<property name="score" value="{n}"/><property name="score" value="1"/>')
        for n in (1, 0)
    )
    assert compare(before, after).counts == {"regressed": 1}
