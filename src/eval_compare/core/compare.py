"""The comparison, from runs to verdict."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property, partial

from eval_compare.core import means
from eval_compare.core.conclusion import Conclusion
from eval_compare.core.details import CaseDetails
from eval_compare.core.first_look import FirstLook
from eval_compare.core.listing import source_of
from eval_compare.core.matching.matched import match_runs
from eval_compare.core.matching.rechecks import Recheck, RecheckMatcher
from eval_compare.core.model.looks import Look, Waiver
from eval_compare.core.model.reasons import (
    EarlierAttemptDiffers,
    Effect,
    Reason,
    RecheckResultsUnused,
    RepeatedAttempts,
)
from eval_compare.core.model.result import Comparison, Rechecks, Shift
from eval_compare.core.model.runs import Run
from eval_compare.core.rounds import Round
from eval_compare.core.rules.verdict import blockers_of, waives
from eval_compare.core.second_look.attempts import Attempts, digest_of
from eval_compare.core.second_look.seen import Seen
from eval_compare.core.second_look.suspects import suspect
from eval_compare.settings import Policy

NO_BASELINE = Run("", ())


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
        self._files = _files_of([baseline, candidate, *history])
        self._matcher = RecheckMatcher(runs)
        self._rounds = [Round.of(look)]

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
        conclusion = latest.conclusion(earlier)
        cases = conclusion.found.ordered()
        findings = [case for case in cases if case.effect is not Effect.NONE]
        reasons = [*look.accepts.notes(findings), *reasons, *_about_looks(latest.rechecks, earlier)]
        if stored.differ(attempts):
            reasons.append(EarlierAttemptDiffers())
        verdict = conclusion.verdict(reasons)
        reasons = sorted([*conclusion.reasons, *reasons], key=lambda reason: -reason.effect)
        blockers = blockers_of(findings, reasons)
        if waiver and not (verdict == "block" and waives(waiver, blockers)):
            waiver = None
        suspects = [] if waiver else latest.suspects(conclusion)
        details = CaseDetails(look.runs, self._history_runs)
        return Comparison(
            verdict="pass" if waiver else verdict,
            reasons=reasons,
            findings=findings,
            excused=[case for case in cases if case.effect is Effect.NONE],
            waiver=waiver,
            suspects=[suspect(look, row) for row in suspects],
            rechecks=Rechecks(
                runs=len(rechecks),
                attempts=len(attempts),
                case_runs=sum(
                    each.results for each in (*latest.seen, *earlier) if not each.is_repeat
                ),
            ),
            noise=conclusion.pooled.summary(),
            shared_edits=listing.shared_edits(conclusion.found.cases),
            subset=listing.subset,
            pass_rate=_pooled_pass_rate(listing.pass_rate, conclusion),
            models=conclusion.summaries,
            flag_deltas=listing.flag_deltas,
            baseline=source_of(look.runs.baseline.by_case),
            candidate=source_of(look.runs.candidate, with_means=not look.is_compared),
            history_runs=len(look.runs.history),
            usual_places=tuple(run.place for run in look.noise.usual_runs()),
            input_files=self._files + _files_of(rechecks),
            unknown_fields=look.runs.candidate.run.unknown_fields,
            removed_files=listing.removed_files,
            make_cases=partial(listing.cases, conclusion.found.cases),
            make_tags=listing.tags,
            make_looks=partial(self._looks, latest, stored),
            blockers=blockers,
            details=details.details,
            base_values=details.base_values,
        )

    @cached_property
    def _digest(self) -> str:
        return digest_of(self._candidate)

    def _round_after(self, rechecks: Sequence[Run]) -> Round:
        for count, run in enumerate(rechecks, 1):
            if count >= len(self._rounds) or self._rounds[count].rechecks[-1].run is not run:
                del self._rounds[count:]
                self._rounds.append(self._rounds[-1].after(self._matcher.match(run)))
        return self._rounds[len(rechecks)]

    def _looks(self, latest: Round, stored: Attempts) -> tuple[Look, ...]:
        looks = [stored.stored_first(latest.first, self._digest)]
        for seen, recheck in zip(latest.seen, latest.rechecks, strict=True):
            looks.append(stored.stored(seen, digest_of(recheck.run)))
        return tuple(looks)


def _files_of(runs: Sequence[Run]) -> tuple[str, ...]:
    return tuple(table.file for run in runs for table in run.tables)


def _about_looks(rechecks: Sequence[Recheck], earlier: Sequence[Seen]) -> Iterator[Reason]:
    for recheck in rechecks:
        for because, rows in sorted((+recheck.unused).items()):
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
