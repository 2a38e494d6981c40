"""What a report knows besides the comparison: where the runs came from, and where the rest is."""

from msgspec import Struct

from eval_compare.reports.redact import Redactor
from eval_compare.settings import DEFAULT_FILE


class Origin(Struct, frozen=True):
    """One run of the base branch."""

    sha: str
    branch: str
    commit_url: str
    run_url: str
    age: str
    behind: int


class Rerun(Struct, frozen=True):
    """Shell lines that run the eval tool on just the findings."""

    command: str
    is_whole: bool
    """Whether they come from `recheck-command`, and so have the arguments that the tool needs."""


class Context(Struct, frozen=True):
    redact: Redactor
    title: str | None = None
    origin: Origin | None = None
    """The origin of the stored baseline."""
    history_origins: tuple[Origin | None, ...] = ()
    """The origin of each history run, newest first."""
    head_sha: str | None = None
    job_url: str | None = None
    page_url: str | None = None
    notes: tuple[str, ...] = ()
    """Sentences that stay in the open, whatever the verdict."""
    commands: tuple[str, ...] = ()
    """Shell lines that repeat the comparison."""
    rerun: Rerun | None = None
    settings_path: str = DEFAULT_FILE
    accept_command: str | None = None
    """The pull request comment that would accept what fails the job."""
    rerun_is_recheck: bool = False
    """Whether running the job again gives the suspects another try."""
    on_base_branch: bool = False
    """Whether the candidate is itself a run of the base branch, where nothing is rechecked."""
    is_only_reported: bool = False
    """Whether the job passes whatever the verdict, as it mostly does on the base branch."""
    reserved_characters: int = 0
    """The room to leave in the comment for what the action appends."""
