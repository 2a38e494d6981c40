import json

import pytest

from tests.command import compare

CLEAN = [
    {"case_id": "007", "passed": True, "score": 0.5},
    {"case_id": "é", "passed": False, "score": 1},
]
CSV = "case_id,passed,score\n007,true,0.5\né,false,1\n"

SAME_AS_CLEAN = {
    "array": json.dumps(CLEAN),
    "under a key": {"model": "m", "results": CLEAN},
    "with an excerpt": {"results": CLEAN, "worst": CLEAN[1:], "accuracy": 0.5},
    "nested": {"run": {"cases": CLEAN}},
    "keyed by id": {"007": {"passed": True, "score": 0.5}, "é": {"passed": False, "score": 1}},
    "other names": [
        {"Test ID": "007", "Success": "Yes", "SCORE": "0.5"},
        {"Test ID": "é", "Success": 0, "SCORE": 1},
    ],
    "words": [
        {"name": "007", "status": "PASSED", "score": 0.5},
        {"name": "é", "status": "Failed", "score": 1},
    ],
    "carriage returns alone": "\r".join(map(json.dumps, CLEAN)) + "\r",
    "blank lines": "\n" + "\r\n\r\n".join(map(json.dumps, CLEAN)) + "\n\n",
    "csv": CSV,
    "tsv": CSV.replace(",", "\t"),
    "semicolons": CSV.replace(",", ";").replace(".", ","),
    "title": f"Results of Monday\n\n{CSV}",
    "empty rows": CSV.replace("\n", "\r\n,,\r\n"),
    "spaces": CSV.replace(",", ", ").upper().replace("É", "é"),
    "decomposed accent": CSV.replace("é", "e\u0301"),
    "total row": CSV + "Total,,1.5\n",
    "average row": CSV + "Average,,0.75\n",
    "summary row": CSV + "SUMMARY,,0.75\n",
    "code block": f"```csv\n{CSV}```\n",
    "wide digits": CSV.replace("0.5", "\uff10.\uff15"),
    "percent": CSV.replace("0.5", "50%"),
    "long cell": CSV.replace("score", "score,output").replace("0.5", "0.5," + "x" * 200_000),
    "mark": CSV.encode("utf-8-sig"),
    "utf-16 csv": CSV.encode("utf-16"),
    "utf-16 json": json.dumps(CLEAN, indent=1).encode("utf-16"),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_layouts_and_ways_of_saving_give_the_clean_result(name):
    result = compare(CLEAN, SAME_AS_CLEAN[name])
    assert (result.verdict, result.counts, result.ids("still_failing")) == (
        "pass",
        {"unchanged": 2},
        ["é"],
    )
    assert result.report["models"][0]["metrics"]["score"]["candidate"] == 0.75


def test_a_case_may_be_named_like_a_total():
    before, after = (f"id,score\nadd,1\nsubtract,1\nsum,{score}\n" for score in (1, 0))
    assert compare(before, after).ids("regressed") == ["sum"]
    assert compare(before, before + "Total,3\n").counts == {"unchanged": 3}


def test_a_retyped_header_is_the_same_metric():
    result = compare("id,exact_match,f1\na,1,1\nb,1,1\n", "ID,Exact Match,f1\na,0,1\nb,1,1\n")
    assert (result.ids("regressed"), result.report["warnings"]) == (["a"], [])


def test_beside_decimal_commas_a_point_marks_thousands():
    result = compare("id,score,latency_ms\na,0.5,1250\n", "id;score;latency_ms\na;0,5;1.250\n")
    assert result.report["models"][0]["usage"]["latency_ms"]["delta"] == 0


def test_a_cell_may_name_its_unit():
    result = compare("id,score,latency_ms\na,1,1250\n", "id,score,latency_ms\na,1,1300 ms\n")
    assert result.report["models"][0]["usage"]["latency_ms"]["delta"] == 50


@pytest.mark.parametrize("name", ["rouge.l", "1st", "model", "error", "id", "a b", "count"])
def test_any_name_under_scores_is_a_score(name):
    def run(value):
        return [{"id": "a", "model": "m", "scores": {"rouge": 1, name: value}}]

    result = compare(run(1), run(0), settings=f'[metrics."{name}"]\ndirection = "higher"')
    assert result.ids("regressed") == ["a"]
    assert set(compare(run(1), run(1)).report["models"][0]["metrics"]) == {"rouge", name}


def test_options_cover_the_rest():
    before, after = (
        {"tasks": [{"runs": [{"meta": {"key": "a"}, "judge": {"good": good}, "pts": 3}]}]}
        for good in (True, False)
    )
    fields = (
        "--field",
        "id=meta.key",
        "--field",
        "passed=judge.good",
        "--field",
        "scores.points=pts",
    )
    result = compare(before, after, "--records", "tasks[].runs[]", *fields)
    assert (result.ids("regressed"), list(result.report["models"][0]["metrics"])) == (
        ["a"],
        ["points"],
    )
    assert 'passed from "judge.good"' in result.text


def test_aggregates_per_suite():
    before, after = (
        {"math": {"accuracy": value, "loss": 1}, "law": {"accuracy": 1, "loss": 2 * value}}
        for value in (1, 0.5)
    )
    result = compare(before, after)
    assert (result.ids("regressed"), result.ids("improved")) == (["math"], ["law"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "has no rows"),
        (
            '{"id": "a", "passed": true}\n{"id": "b", "passed": true}\nDone.\n',
            "keep log output out",
        ),
        ("just some words", "has no rows"),
        ("<html></html>", "not JUnit XML"),
        (b"id,passed\n\xe9,true\n", "not UTF-8 or UTF-16 text at line 2"),
        ('{"id": "a", "passed": true}\n{"id": "b" "passed": true}\n', "not valid JSON at line 2"),
        ([{"id": name, "note": "x"} for name in "ab"], "says how a case did"),
        ([{"passed": True}] * 2, "names the case"),
        ("id,passed\na,true\nb,maybe\n", '"candidate:3" has "maybe" in "passed"'),
        ("id,score\na,1\nb,good\n", '"candidate:3" has "good" in "score"'),
        ("id,scores\na,{broken\n", '"candidate:2" has "{broken" in "scores"'),
        ('[{"id": "a", "passed": true}, null]', "Row 2 of"),
        ("id,score\na,0,5\n", "has 3 cells"),
        ('id,score\na,"1,234"\n', "ambiguous"),
        ("id,score\na,1\n,2\n", "has no case id"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(content, message):
    result = compare(CLEAN, content)
    assert result.code == 1
    assert result.text.startswith("Error: ")
    assert '"candidate' in result.text
    assert message in result.text
