"""`[[accept]]` entries: which are in force, and what they cover."""

from collections.abc import Sequence
from datetime import date

from eval_compare.core.identity import Naming, glob_matches
from eval_compare.core.models import VARIANT_SEPARATOR
from eval_compare.errors import quote
from eval_compare.settings import Accept


class Acceptances:
    def __init__(
        self, naming: Naming, entries: Sequence[Accept], merged: Sequence[Accept], today: date
    ) -> None:
        """`merged` are the entries that the base commit already has."""
        self._naming = naming
        self._expired = [entry for entry in entries if entry.until and entry.until < today]
        self._spent = [entry for entry in entries if not entry.until and entry in merged]
        self._missed: set[Accept] = set()
        self.in_force = [entry for entry in entries if entry not in (*self._expired, *self._spent)]
        self.any = bool(entries)

    def find(self, key: str, model: str, metric: str | None = None) -> Accept | None:
        """The entry that covers a loss on this metric or, with no metric, the loss of the whole case."""
        found = next(
            (entry for entry in self.in_force if self._covers(entry, key, model, metric)), None
        )
        if not found:
            self._missed.update(
                entry for entry in self._spent if self._covers(entry, key, model, metric)
            )
        return found

    def _covers(self, entry: Accept, key: str, model: str, metric: str | None) -> bool:
        models = (model, model.rpartition(VARIANT_SEPARATOR)[0])
        return (
            entry.metric in (None, metric)
            and (entry.model is None or any(glob_matches(entry.model, name) for name in models))
            and self._naming.matches(entry.case, key)
        )

    def warnings(self) -> list[str]:
        return [
            f"The accept entry for {quote(entry.case)} expired after {entry.until} and no longer applies."
            for entry in self._expired
        ] + [
            f"The accept entry for {quote(entry.case)} has no date, so it held only for the pull request "
            "that added it. Give it a new reason to accept a new change."
            for entry in self._spent
            if entry in self._missed
        ]
