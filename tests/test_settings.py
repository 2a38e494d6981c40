"""The settings file, and the ways in which each kind of value may be written."""

import json
import tomllib

import jsonschema
import pytest

from tests.command import ROOT, compare, invoke, put, scores, suite

SCHEMA = json.loads((ROOT / "docs/schemas/settings.json").read_text())

ACCEPT = "max-regression = 0\n[[accept]]\ncase = '*'\nreason = 'Meant'\n"


def test_flags_go_on_top_of_pyproject(tmp_path):
    sides = put(tmp_path, "a", scores(5)), put(tmp_path, "b", scores(4))
    put(tmp_path, "pyproject.toml", "[tool.eval-compare]\nmax_regression = 0.5")
    assert [
        invoke("compare", *sides, *more, folder=tmp_path).code
        for more in ([], ["--max-regression", 1])
    ] == [2, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("max-regresion = 1", 'Did you mean "max-regression"?'),
        ("[metrics.score]\ndirecton = 'lower'", 'Did you mean "direction"?'),
        ("[[accept]]\ncase = 'a'\nreson = 'x'", 'Did you mean "reason"?'),
        ("[[accept]]\ncase = 'a'", '"accept.1.reason" in "eval-compare.toml" is missing'),
        ("[severity.cases]\na = 'Dire'", 'not "Dire"'),
        ("alpha = ", "not valid TOML"),
        ("github-token = 'x'", "is not a setting"),
        ("[tool.eval-compar]\nmax-regression = 0", "[tool.eval-compare]"),
    ],
)
def test_a_wrong_settings_file_is_an_error(settings, message):
    result = compare(suite(), suite(), settings=settings)
    assert (result.code, result.report["code"]) == (1, "settings")
    assert message in result.text


@pytest.mark.parametrize(
    ("settings", "key", "rule"),
    [
        ("alpha = 0.6", "alpha", "a number from 0 to 0.5"),
        ("max-regression = -1", "max-regression", "a number, 0 or more"),
        ("max-regression = true", "max-regression", "a number, 0 or more"),
        ("alpha = false", "alpha", "a number from 0 to 0.5"),
        ("max-cost-increase = true", "max-cost-increase", "a share such as 20%"),
        ("max-rechecks = true", "max-rechecks", "a whole number from 0 to 20"),
        ("[metrics.score]\nfail-under = false", "metrics.score.fail-under", "a number"),
        ("fail-under = [1]", "fail-under", "a number"),
        ("max-rechecks = 2.5", "max-rechecks", "a whole number from 0 to 20"),
        ("history-runs = 51", "history-runs", "a whole number from 0 to 50"),
        ("max-cost-increase = -5", "max-cost-increase", "a share such as 20%"),
        ("show-text = 'hide'", "show-text", "true or false"),
        ("show-text = ''", "show-text", "true or false"),
        ("fail-on = 'always'", "fail-on", "block, review or never"),
        ("model = true", "model", "text"),
        ("history = { a = 'b' }", "history", "text, or a list of texts"),
        ("pair-model = 3", "pair-model", "pairs of names, each joined by an equals sign"),
        ("metrics = 'score'", "metrics", "a table"),
        ("[metrics]\nscore = 'lower'", "metrics.score", "a table"),
        ("[metrics.cost]\ndirection = 'down'", "metrics.cost.direction", "higher, lower or ignore"),
        ("[severity]\nscale = 'High'", "severity.scale", "a list of names"),
        ("[severity]\ncases = ['a']", "severity.cases", "a table whose values are text"),
        ("[accept]\ncase = 'a'\nreason = 'b'", "accept", "a list of tables, each under"),
        ("[[accept]]\ncase = 'a'\nreason = ''", "accept.1.reason", "text that is not empty"),
        (f"{ACCEPT}until = 20", "accept.1.until", "a date such as"),
    ],
)
def test_a_value_that_the_schema_forbids_is_refused_with_its_key_and_rule(settings, key, rule):
    result = compare(suite(), suite(), settings=settings)
    assert (result.code, result.report["code"]) == (1, "settings")
    assert f'"{key}" in "eval-compare.toml" cannot be' in result.text
    assert f"it must be {rule}" in result.text
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(settings), SCHEMA)


@pytest.mark.parametrize(
    "settings",
    [
        "fail-under = inf",
        f"fail-under = {10**400}",
        "field = 'a'",
        f"{ACCEPT}until = 2999-01-01 10:00:00",
    ],
)
def test_a_value_of_the_right_type_that_means_nothing_is_refused(settings):
    assert compare(suite(), suite(), settings=settings).report["code"] == "settings"


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ("max-regression = ' .5 '", 2),
        ("max-regression = '1e0'", 0),
        ("max-regression = 0\nfail_on = ' Never'", 0),
        ("[metrics.score]\nmax_regression = 0\ndirection = 'LOWER'", 0),
        ("[metrics.score]\nmax_regression = 0", 2),
        (f"{ACCEPT}until = 2999-01-01", 0),
        (f"{ACCEPT}until = '2999-01-01'", 0),
        (f"{ACCEPT}until = 2999-01-01T00:00:00Z", 0),
        (f"{ACCEPT}until = '2001-01-01'", 2),
    ],
)
def test_values_are_read_as_people_write_them(settings, code):
    assert compare(scores(5), scores(4), settings=settings).code == code


@pytest.mark.parametrize(
    ("word", "is_on"),
    [("'Yes'", True), ("'on'", True), ("1", True), ("'FALSE'", False), ("0", False)],
)
def test_a_switch_takes_the_usual_words(word, is_on):
    runs = suite(1, output="kind"), suite(1, failing=[0], output="rude")
    assert ("rude" in compare(*runs, settings=f"show-text = {word}").markdown) == is_on


def test_a_number_may_name_a_case():
    runs = [{"case_id": 17, "score": 5}], [{"case_id": 17, "score": 4}]
    assert compare(*runs, settings=ACCEPT.replace("'*'", "17")).verdict == "pass"
