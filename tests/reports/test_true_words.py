"""Each count and each "better" or "worse" in the comment, held against the JSON report."""

import random
import re

import pytest

from tests.command import compare

NAMED = r"(\d+) (?:serious |usually steady )?cases? \((`.+?`)(?: and (\d+) more)?\)"
LISTS = {
    "added": "only_in_candidate",
    "removed": "only_in_baseline",
    "not scored": "unscored",
    "still failing": "still_failing",
}


def random_comparison(seed):
    choose = random.Random(seed)
    size = choose.choice([6, 15, 40])
    models = ["m0", "m1"][: choose.choice([1, 1, 2])]
    rates = [choose.choice([1, 1, 1, 1, 1, 0.7, 0]) for _ in range(size + 2)]
    has_scores = choose.random() < 0.5

    def row(number, model, rate, lift, cost):
        made = {"case_id": f"c{number}", "model": model, "passed": choose.random() < rate}
        made |= {"tags": [f"t{number % 3}"], "cost_usd": cost * choose.uniform(0.95, 1.05)}
        if number % 9 == 0:
            made["severity"] = "High"
        if has_scores:
            made["score"] = round(choose.gauss(0.7 + lift, 0.03), 3)
        return made

    def base_run():
        return [row(n, model, rates[n], 0, 0.01) for model in models for n in range(size)]

    candidate = []
    for model in models:
        lift, cost = choose.choice([0, 0, 0.1, -0.1]), choose.choice([0.01, 0.011, 0.002, 0.05])
        flipped = choose.sample(range(size), choose.choice([0, 0, 1, 2, size // 2]))
        for number in range(choose.choice([0, 0, 0, 1]), size + choose.choice([0, 0, 2])):
            rate = 1 - round(rates[number]) if number in flipped else rates[number]
            candidate.append(row(number, model, rate, lift, cost))
    if choose.random() < 0.2:
        candidate[2] = {"case_id": candidate[2]["case_id"], "model": "m0", "error": "503"}
    history = [base_run() for _ in range(choose.choice([0, 2, 8]))]
    return compare(base_run(), candidate, history=history)


@pytest.fixture(scope="module")
def results():
    return [random_comparison(seed) for seed in range(150)]


def matches(results, pattern, fewest=5):
    """Each place where a comment has the pattern. The comparisons must give it several times."""
    found = []
    for result in results:
        found += [(result, each) for each in re.finditer(pattern, result.markdown, re.MULTILINE)]
    assert len(found) >= fewest
    return found


def cases_of(result, name):
    listed = result.report[name]
    return listed["cases"] if isinstance(listed, dict) else listed


def summary_of(result, model):
    return next(each for each in result.report["models"] if model in (None, each["model"]))


def test_a_count_of_cases_is_those_named_and_those_left_out(results):
    for _, found in matches(results, NAMED):
        assert int(found[1]) == len(found[2].split(", ")) + int(found[3] or 0)


def test_the_sentences_about_findings_add_up_to_the_findings(results):
    for result, found in matches(results, r"Cases to look at \((\d+)\)"):
        findings = set(result.ids("findings"))
        assert int(found[1]) == len(findings)
        if "max-lost" in result.gates:
            continue
        top = re.split(r"^\*\*|^####", result.markdown, flags=re.MULTILINE)[0]
        counts = []
        for count, names, _ in re.findall(NAMED, top):
            are_findings = {name in findings for name in re.findall("`(.+?)`", names)}
            assert len(are_findings) == 1
            counts += [int(count)] * are_findings.pop()
        assert sum(counts) == len(findings)


def test_no_two_bullets_have_the_same_words(results):
    for result in results:
        sentences = [result.reason, *result.report["verdict"]["other_reasons"]]
        about_cases = [re.sub(r"^\d+ cases? \(.*?\)", "", each) for each in sentences]
        assert len(set(about_cases)) == len(about_cases)


def test_nothing_got_worse_only_where_nothing_did(results):
    pattern = r"No(?:thing| result) got worse( beyond noise)? in (\d+) (case|result)"
    for result, found in matches(results, pattern):
        assert result.verdict == "pass"
        assert int(found[2]) == result.report["matched"] - result.report["counts"]["unscored"]
        assert bool(found[1]) == bool(result.report["counts"]["regressed"])
        assert "worse**" not in result.markdown


def test_the_counts_against_the_baseline(results):
    for result, found in matches(results, r"against the baseline run alone: (.*)"):
        counts = re.findall(r"(\d+) (\w+)", found[1])
        said = {word: int(count) for count, word in counts}
        assert said.pop("fixed", 0) == result.report["fixed"]["count"]
        assert said.pop("flaky", 0) == sum(case["flaky"] for case in cases_of(result, "regressed"))
        assert said == result.counts


def test_a_list_counts_all_its_cases_or_says_that_they_are_the_others(results):
    pattern = rf"^\*\*(\d+) (other )?(?:case|result)s? ({'|'.join(LISTS)})\*\*"
    for result, found in matches(results, pattern):
        total = len(cases_of(result, LISTS[found[3]]))
        assert int(found[1]) < total if found[2] else int(found[1]) == total


def test_a_mean_is_better_or_worse_only_beyond_its_own_noise(results):
    pattern = r"^\| (?:`(m\d)` \| )?(pass rate|`score`) \| ([\d.]+)%? → ([\d.]+)%? \| (.*?) \|"
    directions = set()
    for result, found in matches(results, pattern):
        summary = summary_of(result, found[1])
        shift, scale = summary["pass_rate"], 100
        if found[2] != "pass rate":
            shift, scale = summary["metrics"]["score"], 1
        assert float(found[3]) == pytest.approx(scale * shift["baseline"], rel=0.006)
        assert float(found[4]) == pytest.approx(scale * shift["candidate"], rel=0.006)
        direction = "better" if shift["delta"] > 0 else "worse"
        expected = [direction] if shift["beyond_noise"] else []
        assert re.findall("better|worse", found[5]) == expected
        directions.update(expected)
        if expected and len(result.report["models"]) > 1 and found[2] == "pass rate":
            low, high = shift["interval"]
            assert low * high > 0
    assert directions == {"better", "worse"}


def test_the_count_of_cases_that_are_bad_only_in_this_run(results):
    pattern = r"(\d+) \w+ did badly only in this run, where a run of the base branch has (.*?)\."
    for result, found in matches(results, pattern):
        noise = result.report["noise"]
        assert int(found[1]) == noise["broke"] > noise["broke_in_base_runs"][1]
        assert found[2].split()[-1] == str(noise["broke_in_base_runs"][1] or "none")


def test_the_cases_that_got_better_are_fixed(results):
    for result, found in matches(results, rf"{NAMED}(?: of `(m\d)`)? failed [^.]*, and now pass"):
        fixed = [case for case in cases_of(result, "fixed") if found[4] in (None, case["model"])]
        records = {case["case_id"]: case["record"] for case in fixed}
        for name in re.findall("`(.+?)`", found[2]):
            assert re.match("None|no history|failing for at least", str(records[name]))


def test_cost_is_told_exactly_where_it_moved_by_a_quarter(results):
    pattern = r"The cost per case(?: of `(m\d)`)? (rose|fell) by (\d+)%"
    for result, found in matches(results, pattern):
        cost = summary_of(result, found[1])["usage"]["cost_usd"]
        percent = int(found[3]) if found[2] == "rose" else -int(found[3])
        assert percent == round(100 * cost["delta"] / cost["baseline"])
    for result in results:
        costs = [summary["usage"]["cost_usd"] for summary in result.report["models"]]
        moved = [c for c in costs if c["beyond_noise"] and abs(c["delta"]) >= c["baseline"] / 4]
        assert len(re.findall(pattern, result.markdown)) == len(moved)


def test_where_the_findings_are(results):
    pattern = (
        r"(?:All|(\d+) of the) (\d+) findings are (?:with the model|in the cases tagged) `(.+)`"
    )
    for result, found in matches(results, pattern):
        findings = cases_of(result, "findings")
        groups = [(case["model"], f"t{int(case['case_id'][1:]) % 3}") for case in findings]
        assert int(found[2]) == len(findings)
        assert int(found[1] or found[2]) == sum(found[3] in its for its in groups)


def test_drops_are_spoken_of_only_where_there_are_some(results):
    without = [result for result in results if not result.report["counts"]["regressed"]]
    assert without
    for result in without:
        assert "drops" not in result.markdown + result.report["noise"]["summary"]
