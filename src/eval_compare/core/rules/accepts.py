"""`[[accept]]` entries: which are in force, and what they cover."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from eval_compare.core.matching.matched import MatchedRuns
from eval_compare.core.matching.models import spellings
from eval_compare.core.matching.names import Globs, glob_matches
from eval_compare.core.model.reasons import AcceptExpired, AcceptSpent, Reason
from eval_compare.core.model.result import Case
from eval_compare.settings import Accept


class Accepts:
    def __init__(
        self, runs: MatchedRuns, entries: Sequence[Accept], merged: Sequence[Accept], today: date
    ) -> None:
        """`merged` are the entries that the base commit already has."""
        self._runs = runs
        self._expired = [entry for entry in entries if entry.until and entry.until < today]
        spent = {entry for entry in merged if not entry.until}.intersection(entries)
        idle = spent.union(self._expired)
        self._spent = Globs((entry.case, entry) for entry in entries if entry in spent)
        self._in_force = Globs((entry.case, entry) for entry in entries if entry not in idle)
        self._found: dict[tuple[str, str], list[Accept]] = {}

    def __bool__(self) -> bool:
        return bool(self._in_force)

    def entries(self, key: str, model: str) -> list[Accept]:
        """Those in force for a case, on whatever metric."""
        if not self._in_force:
            return []
        if (key, model) not in self._found:
            self._found[key, model] = self._matching(self._in_force, key, model)
        return self._found[key, model]

    def find(self, key: str, model: str, metric: str | None = None) -> Accept | None:
        """The entry that covers a loss on this metric or, with no metric, on the whole case."""
        for entry in self.entries(key, model):
            if entry.metric in (None, metric):
                return entry
        return None

    def for_row(self, row: int, metric: str | None = None) -> Accept | None:
        candidate = self._runs.candidate
        return self.find(candidate.keys[row], candidate.models[row], metric)

    def _matching(self, globs: Globs[Accept], key: str, model: str) -> list[Accept]:
        entries = globs.matching(self._runs.spellings(key))
        return [entry for entry in entries if _covers_model(entry, model)]

    def notes(self, findings: Iterable[Case]) -> Iterator[Reason]:
        """On the entries that would have helped, had they still been in force."""
        for entry in self._expired:
            yield AcceptExpired(case=entry.case, until=str(entry.until))
        missed: set[str] = set()
        if self._spent:
            for case in findings:
                entries = self._matching(self._spent, case.key, case.model)
                missed.update(entry.case for entry in entries)
        for glob in sorted(missed):
            yield AcceptSpent(case=glob)


def _covers_model(entry: Accept, model: str) -> bool:
    return entry.model is None or any(glob_matches(entry.model, name) for name in spellings(model))
