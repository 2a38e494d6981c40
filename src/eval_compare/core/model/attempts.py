"""What earlier attempts on one commit reported. It holds numbers and hashes, and no names."""

from collections.abc import Mapping
from hashlib import blake2b

from pydantic import BaseModel, ConfigDict

from eval_compare.core.model.findings import Kind
from eval_compare.core.model.reasons import Effect


def hashed(*names: str) -> str:
    text = "\0".join(names).encode(errors="replace")
    return blake2b(text, digest_size=5).hexdigest()


class Stored(BaseModel):
    """A value that is kept in a comment or an issue, and checked when it is read back."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class ReportedCase(Stored):
    kind: Kind
    effect: Effect
    metric: str = ""
    failed: int = 1
    passed: int = 0
    evidence: int = 0
    """Its bad tries beyond its good ones. Identical results count once."""
    results: tuple[str, ...] = ()
    """The digests of the files in which it failed a first run."""


class ReportedGate(Stored):
    gate: str
    failed: int = 1
    passed: int = 0


class Earlier(Stored):
    """The cases and gates that have failed more often than they have passed since."""

    attempts: int = 0
    case_runs: int = 0
    cases: dict[str, ReportedCase] = {}
    gates: dict[str, ReportedGate] = {}


# An aspect of a case is the name of a metric on which it is worse, or one of these.
REMOVED = "\0removed"
ERRORED = "\0errored"
EDITED = "\0edited"

LEEWAY = 1.5
"""Times its reported size, up to which a change that is not accepted case by case stays so."""


class Reported(Stored):
    """What a report showed, and what an accept comment that answers it covers."""

    cases: dict[str, tuple[str, ...]] = {}
    """The aspects of each case. With none, it is every metric."""
    wide: dict[str, float] = {}
    """The aspects that a model's other cases share, each with its size over those cases."""
    notices: dict[str, float | None] = {}
    """The gates and doubts, each with the size of its change where that is known."""

    def plus(self, other: "Reported") -> "Reported":
        cases = self.cases | other.cases
        for name in self.cases.keys() & other.cases.keys():
            cases[name] = tuple(sorted({*self.cases[name], *other.cases[name]}))
        wide, notices = self.wide | other.wide, self.notices | other.notices
        return Reported(cases=cases, wide=wide, notices=notices)

    def names(self, model: str, key: str, aspect: str) -> bool:
        """Returns whether it has this aspect of this very case."""
        aspects = self.cases.get(hashed(model, key))
        if aspects is None:
            return False
        return hashed(aspect) in aspects if aspects else _has_a_result(aspect)


class Waiver(Stored):
    """An accept comment of someone with write permission."""

    by: str
    reason: str
    url: str = ""
    reported: Reported | None = None
    """What had been reported when it was written. None where that is not known."""

    def covers(self, model: str, key: str, aspect: str) -> bool:
        if self.reported is None:
            return _has_a_result(aspect)
        is_wide = hashed(model, aspect) in self.reported.wide
        return is_wide or self.reported.names(model, key, aspect)

    def up_to_its_sizes(self, sizes: Mapping[str, float]) -> "Waiver":
        """Returns it without the wide aspects that are now much larger than was reported."""
        if self.reported is None:
            return self
        wide = {}
        for name, size in self.reported.wide.items():
            if sizes.get(name, 0) <= LEEWAY * size:
                wide[name] = size
        return self.model_copy(update={"reported": self.reported.model_copy(update={"wide": wide})})


def _has_a_result(aspect: str) -> bool:
    return aspect not in (REMOVED, ERRORED)
