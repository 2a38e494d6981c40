"""Where the base commit itself has got worse, the candidate is compared with it as it is now."""

from dataclasses import replace
from typing import NamedTuple

from eval_compare.core.matching.match import Rules, Runs, match
from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.reasons import NOISE_TESTS, Codes, Effect, Reason, doubt, failed_gate
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.core.verdict.judge import Verdict, judge
from eval_compare.core.verdict.usual import learn_usual

_OF_QUALITY: Codes = (*NOISE_TESTS, "mean-fell")


class Rebased(NamedTuple):
    runs: Runs
    notices: list[Reason]


def on_the_base_as_it_is_now(
    runs: Runs, rules: Rules, suite: Suite, verdict: Verdict
) -> Rebased | None:
    """Returns the runs to compare instead, if a whole base recheck fails a gate by itself."""
    if suite.whole_base_run is None:
        return None
    others = list(runs.base_rechecks)
    now = others.pop(suite.whole_base_run)
    base = match(Runs(candidate=now, baseline=runs.baseline, history=runs.history), rules)
    of_base = judge(base, learn_usual(base), Attempt())
    if not any(notice.code in _OF_QUALITY for notice in of_base.notices):
        return None

    worse = [base.cases.name(case) for case, finding in of_base.findings.items() if finding.effect]
    notices = [doubt("base-fell-too", names=tuple(dict.fromkeys(worse)))]
    # A base recheck may really have run the candidate's code, so it excuses no serious case.
    serious = []
    for case, finding in verdict.findings.items():
        if finding.effect is Effect.BLOCK and suite.ratings.is_serious[case]:
            serious.append(suite.cases.name(case))
    if serious:
        names = tuple(dict.fromkeys(serious))
        notices.append(failed_gate("serious-not-excused", gate="serious", names=names))
    return Rebased(replace(runs, baseline=now, history=(), base_rechecks=others), notices)
