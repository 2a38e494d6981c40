"""What a verdict reports to someone who may accept it, and what an accept comment lifts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.arrays import where
from eval_compare.core.model.attempts import EDITED, ERRORED, REMOVED, Reported, Waiver, hashed
from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import NOISE_TESTS, Codes, Effect, Reason
from eval_compare.core.verdict.attempts import name_of
from eval_compare.core.verdict.changes import Changes
from eval_compare.core.verdict.findings import Findings
from eval_compare.core.verdict.noise import NoiseTests

_MOST_CASES = 100
"""Where more cases of a model share an aspect, it is reported for them all. A record is small."""
_LEEWAY = 1.5
"""Times its reported change, up to which a gate with a numeric limit stays accepted."""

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
    return reported_change is None or notice.change <= _LEEWAY * reported_change


def reported_by(
    suite: Suite, changes: Changes, noise: NoiseTests, findings: Findings, notices: Sequence[Reason]
) -> Reported:
    aspects = list(_aspects(suite, changes, noise, findings))
    counts = Counter((suite.cases.models[case], aspect) for case, aspect in aspects)
    found: dict[str, set[str]] = {}
    for case, aspect in aspects:
        model = suite.cases.models[case]
        if counts[model, aspect] <= _MOST_CASES:
            found.setdefault(hashed(model, suite.cases.keys[case]), set()).add(hashed(aspect))
        elif aspect != ERRORED:
            found.setdefault(hashed(model), set()).add(hashed(aspect))
    for notice in notices:
        if notice.code in _OF_SCORES:
            for model in [notice.facts.model] if notice.facts.model else suite.cases.numbers:
                found.setdefault(hashed(model), set()).add(hashed(notice.facts.metric))
    return Reported(
        cases={name: tuple(sorted(its_aspects)) for name, its_aspects in found.items()},
        notices={name_of(notice): notice.change for notice in notices if notice.effect},
    )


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
