"""What earlier attempts on one commit reported. It holds numbers and hashes, and no names."""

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


class Waiver(Stored):
    """Someone with write permission accepted the block of this commit."""

    by: str
    reason: str
    url: str = ""
    reported: frozenset[str] | None = None
    """`Comparison.blockers` as they had been reported to that person. None where not known."""
