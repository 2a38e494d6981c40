"""What a report knows besides the comparison: where the baseline came from, and where the rest is."""

from msgspec import Struct

from eval_compare.reports.redact import Redactor


class Origin(Struct, frozen=True):
    """The base branch's run that is the baseline."""

    sha: str
    branch: str
    commit_url: str
    run_url: str
    age: str
    behind: int


class Context(Struct, frozen=True):
    redact: Redactor
    title: str | None = None
    origin: Origin | None = None
    head_sha: str | None = None
    job_url: str | None = None
    notes: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    settings_path: str = "eval-compare.toml"
