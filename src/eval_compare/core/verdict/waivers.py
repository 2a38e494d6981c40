"""What a verdict reports to someone who may accept it, and what an accept comment lifts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import where
from eval_compare.core.model.attempts import (
    EDITED,
    ERRORED,
    LEEWAY,
    REMOVED,
    Reported,
    Waiver,
    hashed,
)
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import NOISE_TESTS, Codes, Effect, Reason
from eval_compare.core.verdict.attempts import name_of
from eval_compare.core.verdict.changes import Changes
from eval_compare.core.verdict.findings import Findings
from eval_compare.core.verdict.noise import NoiseTests

_MOST_CASES = 100
"""Where more cases of a model share an aspect, it is reported for them all. A record is small."""

_OF_SCORES: Codes = ("scores-fell", "scores-may-have-fallen")
_JUDGED_AGAIN: Codes = (*NOISE_TESTS, "many-drops", "blocked-earlier", "scores-may-have-fallen")


def is_waived(notice: Reason, waiver: Waiver) -> bool:
    """Returns whether an accept comment lifts a notice.

    The noise gate is never lifted. It is judged again, without the accepted cases.
    """
    is_an_error = notice.code == "too-many-lost" and bool(notice.facts.names)
    if is_an_error or notice.code == "incomplete-run" or notice.code in _JUDGED_AGAIN:
        return False
    if not notice.effect or waiver.reported is None:
        return bool(notice.effect) and notice.code != "too-many-lost"
    if notice.code == "failed-earlier":
        return notice.facts.hashed_name in waiver.reported.notices
    if name_of(notice) not in waiver.reported.notices:
        return False
    reported_change = waiver.reported.notices[name_of(notice)]
    return reported_change is None or notice.change <= LEEWAY * reported_change


def reported_by(
    suite: Suite, changes: Changes, noise: NoiseTests, findings: Findings, notices: Sequence[Reason]
) -> Reported:
    aspects = list(_aspects(suite, changes, noise, findings))
    counts = Counter((suite.cases.models[case], aspect) for case, aspect in aspects)
    found: dict[str, set[str]] = {}
    wide = set()
    for case, aspect in aspects:
        model = suite.cases.models[case]
        if counts[model, aspect] <= _MOST_CASES:
            found.setdefault(hashed(model, suite.cases.keys[case]), set()).add(hashed(aspect))
        elif aspect != ERRORED:
            wide.add(hashed(model, aspect))
    for notice in notices:
        if notice.code in _OF_SCORES:
            models = [notice.facts.model] if notice.facts.model else suite.cases.numbers
            wide.update(hashed(model, notice.facts.metric) for model in models)

    by_case = Reported(
        cases={name: tuple(sorted(its_aspects)) for name, its_aspects in found.items()},
        wide=dict.fromkeys(sorted(wide), 0.0),
        notices={name_of(notice): notice.change for notice in notices if notice.effect},
    )
    return by_case.plus(Reported(wide=wide_sizes(suite, changes, by_case)))


def wide_sizes(suite: Suite, changes: Changes, reported: Reported) -> dict[str, float]:
    """Returns the size of each wide aspect now, without the cases that were reported by name.

    That is the mean drop of a metric, and the number of removals or of edits.
    """
    sizes = dict.fromkeys(reported.wide, 0.0)
    if not sizes:
        return sizes

    def add(case: int, aspect: str, size: float) -> None:
        model, key = suite.cases.models[case], suite.cases.keys[case]
        if hashed(model, aspect) in sizes and not reported.names(model, key, aspect):
            sizes[hashed(model, aspect)] += size

    for pairs in changes.pairs:
        if hashed(pairs.grid.model, pairs.grid.metric) in sizes:
            drops = pairs.only(pairs.gains < 0)
            for case, gain in zip(drops.cases.tolist(), drops.gains.tolist(), strict=True):
                add(case, pairs.grid.metric, -gain / len(pairs.rows))
    for case in where(suite.baseline.has & ~suite.candidate.has):
        add(case, REMOVED, 1)
    for case in suite.edits.by_case:
        add(case, EDITED, 1)
    return sizes


def _aspects(
    suite: Suite, changes: Changes, noise: NoiseTests, findings: Findings
) -> Iterator[tuple[int, str]]:
    """Yields each reported case with each metric on which it is worse, and what else it has."""
    is_reported = suite.no_cases()
    is_reported[[case for case in findings if findings[case].effect]] = True
    for case in where(is_reported):
        if metric := findings[case].metric:
            yield case, metric
        if case in suite.edits.by_case or findings[case].kind is Kind.BECAME_SERIOUS:
            yield case, EDITED
        if not suite.candidate.trials[case]:
            yield case, REMOVED
        elif changes.lacks_a_value[case] or findings[case].kind is Kind.LOST:
            yield case, ERRORED

    # A failed test for broken cases rests on all its drops, of which it names the worst.
    if (noise.effects > Effect.NONE).any():
        is_reported |= noise.points > 0
    for pairs in changes.pairs:
        for case in pairs.cases[(pairs.gains < 0) & is_reported[pairs.cases]].tolist():
            if case not in findings or findings[case].metric != pairs.grid.metric:
                yield case, pairs.grid.metric
