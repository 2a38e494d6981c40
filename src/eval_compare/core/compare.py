"""The comparison, from runs to verdict."""

from collections.abc import Iterator, Sequence
from copy import copy
from datetime import date
from functools import cached_property, partial

from eval_compare.core import means
from eval_compare.core.conclusion import Conclusion
from eval_compare.core.details import CaseDetails
from eval_compare.core.first_look import FirstLook
from eval_compare.core.listing import Listing, source_of
from eval_compare.core.looks import Look, Waiver
from eval_compare.core.matching.matched import match_runs
from eval_compare.core.matching.rechecks import Recheck, RecheckMatcher, mend_errors
from eval_compare.core.reasons import (
    EarlierAttemptDiffers,
    Reason,
    RecheckResultsUnused,
    RepeatedAttempts,
)
from eval_compare.core.result import Comparison, Rechecks, Shift, Suspect
from eval_compare.core.rules.verdict import blockers_of, waives
from eval_compare.core.runs import Run
from eval_compare.core.second_look import seen, suspects
from eval_compare.core.second_look.attempts import Attempts, digest_of
from eval_compare.core.second_look.seen import Seen
from eval_compare.settings import Policy

NO_BASELINE = Run("", ())


class _Round:
    """The candidate after some rechecks, whose results may have taken the place of its errors."""

    def __init__(self, look: FirstLook, listing: Listing, rechecks: Sequence[Recheck]) -> None:
        self.look = look
        self.listing = listing
        self.rechecks = rechecks
        self.seen: list[Seen] = []
        self.first = seen.of_first_look(look)

    def after(self, recheck: Recheck) -> "_Round":
        runs = self.look.runs
        candidate, recheck = mend_errors(runs.candidate, recheck, self.look.policy)
        if candidate is runs.candidate:
            later = copy(self)
            later.rechecks = [*self.rechecks, recheck]
            later.seen = [*self.seen, seen.of_recheck(self.look, recheck)]
            return later
        look = self.look.of(runs.with_candidate(candidate))
        later = _Round(look, Listing(look), [*self.rechecks, recheck])
        later.seen = [seen.of_recheck(look, each) for each in later.rechecks]
        return later


class Assessment:
    """The candidate's first run against the base runs. It does the costly work once."""

    def __init__(
        self,
        *,
        baseline: Run,
        candidate: Run,
        history: Sequence[Run] = (),
        policy: Policy,
        base_policy: Policy | None = None,
        today: date,
    ) -> None:
        """`base_policy` is the base commit's, against which the candidate's settings are held."""
        runs = match_runs(baseline=baseline, candidate=candidate, history=history, policy=policy)
        look = FirstLook(runs, policy, base_policy, today)
        self._candidate = candidate
        self._history_runs = len(history)
        self._matcher = RecheckMatcher(runs)
        self._rounds = [_Round(look, Listing(look), [])]

    def conclude(
        self,
        *,
        rechecks: Sequence[Run] = (),
        attempts: Sequence[Sequence[Look]] = (),
        reasons: Sequence[Reason] = (),
        waiver: Waiver | None = None,
    ) -> Comparison:
        """It is cheap to call again with one more recheck.

        `attempts` are the `Comparison.looks` of earlier attempts on the same commit, oldest first.
        `reasons` are what only the caller knows, such as why there is no baseline.
        """
        latest = self._round_after(rechecks)
        look, listing = latest.look, latest.listing
        stored = Attempts(look)
        earlier = stored.seen(attempts, self._digest) if attempts else []
        conclusion = Conclusion(look, listing, latest.first, [*latest.seen, *earlier])
        reasons = [*reasons, *_about_looks(latest.rechecks, earlier)]
        if stored.differ(attempts):
            reasons.append(EarlierAttemptDiffers())
        verdict = conclusion.verdict(reasons)
        reasons = sorted([*conclusion.reasons, *reasons], key=lambda reason: -reason.effect)
        blockers = blockers_of(conclusion.findings, reasons)
        if waiver and not (verdict == "block" and waives(waiver, blockers)):
            waiver = None
        details = CaseDetails(look.runs, self._history_runs)
        return Comparison(
            verdict="pass" if waiver else verdict,
            reasons=reasons,
            findings=conclusion.findings,
            excused=conclusion.excused,
            waiver=waiver,
            suspects=[] if waiver else self._suspects(latest, conclusion),
            rechecks=Rechecks(
                runs=len(rechecks),
                attempts=len(attempts),
                case_runs=sum(each.results for each in (*latest.seen, *earlier) if not each.is_repeat),
            ),
            noise=conclusion.pooled.summary(),
            shared_edits=listing.shared_edits(conclusion.found.by_row),
            subset=listing.subset,
            cases=listing.cases(conclusion.found.by_row),
            pass_rate=_pooled_pass_rate(listing.pass_rate, conclusion),
            models=conclusion.summaries,
            flag_deltas=listing.flag_deltas,
            tags=listing.tags,
            baseline=source_of(look.runs.baseline.keyed),
            candidate=source_of(look.runs.candidate, with_means=not look.is_compared),
            history_runs=len(look.runs.history),
            unknown_fields=listing.unknown_fields,
            removed_files=listing.removed_files,
            make_looks=partial(self._looks, latest, stored),
            blockers=blockers,
            details=details.details,
            base_values=details.base_values,
        )

    @cached_property
    def _digest(self) -> str:
        return digest_of(self._candidate)

    def _round_after(self, rechecks: Sequence[Run]) -> _Round:
        for count, run in enumerate(rechecks, 1):
            if count >= len(self._rounds) or self._rounds[count].rechecks[-1].run is not run:
                del self._rounds[count:]
                self._rounds.append(self._rounds[-1].after(self._matcher.match(run)))
        return self._rounds[len(rechecks)]

    def _suspects(self, latest: _Round, conclusion: Conclusion) -> list[Suspect]:
        if conclusion.is_settled:
            return []
        errors_at_first = len(self._rounds[0].look.lost.errored)
        rows = suspects.suspect_rows(
            latest.look,
            conclusion.tallies,
            latest.seen,
            breaks=conclusion.pooled.breaks,
            mended=errors_at_first - len(latest.look.lost.errored),
        )
        return [suspects.suspect(latest.look, row) for row in rows]

    def _looks(self, latest: _Round, stored: Attempts) -> tuple[Look, ...]:
        digests = [self._digest, *(digest_of(recheck.run) for recheck in latest.rechecks)]
        return tuple(map(stored.stored, [latest.first, *latest.seen], digests))


def _about_looks(rechecks: Sequence[Recheck], earlier: Sequence[Seen]) -> Iterator[Reason]:
    for recheck in rechecks:
        for because, rows in (+recheck.unused).items():
            yield RecheckResultsUnused(run=recheck.run.name, rows=rows, because=because)
    if repeats := sum(each.is_repeat for each in earlier):
        yield RepeatedAttempts(attempts=repeats)


def _pooled_pass_rate(first: Shift | None, conclusion: Conclusion) -> Shift | None:
    rates = [summary.pass_rate for summary in conclusion.summaries if summary.pass_rate]
    if first is None or len(rates) == 1:
        return next(iter(rates), None)
    if not conclusion.pooled.lifts:
        return first
    pooled = sum(rate.candidate * rate.pairs for rate in rates) / first.pairs
    return means.moved_by(first, pooled - first.candidate)
