"""The options around a comparison: what to read, what to write, and how the action behaves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from eval_compare.settings import kinds
from eval_compare.settings.fields import Option, Place, option, options_of
from eval_compare.settings.policy import Policy

_ACTION = Place.INPUT | Place.FILE
_PER_CALL = Place.FLAG | Place.INPUT


@dataclass(frozen=True, kw_only=True)
class Settings(Policy):
    """eval-compare's settings."""

    fail_on: Literal["block", "review", "never"] = option(
        "block",
        kinds.one_of("block", "review", "never"),
        "block|review|never",
        "Which verdicts exit with 2.",
    )
    records: str | None = option(
        None, kinds.TEXT, "EXPR", "A JMESPath expression that selects a home-made file's rows."
    )
    field: dict[str, str] = option(
        {},
        kinds.ASSIGNMENTS,
        "ROLE=PATH",
        "Where a home-made row keeps a field, such as passed=solved. Repeatable.",
    )
    output_dir: str = option(
        "promptlens_results", kinds.TEXT, "DIR", "Where run ids, and latest, are looked up."
    )
    history: tuple[str, ...] = option(
        (), kinds.LINES, "REF", "An earlier run of the base branch. Repeatable, newest first."
    )
    recheck: tuple[str, ...] = option(
        (),
        kinds.LINES,
        "REF",
        "Further results of the candidate, for some or all cases. Repeatable, oldest first.",
        _PER_CALL,
    )
    recheck_command: str | None = option(
        None,
        kinds.TEXT,
        "CMD",
        "A command that runs the suspects again. It may use {output}, {cases} and {select}.",
        _PER_CALL,
    )
    max_rechecks: int = option(
        4, kinds.count_up_to(20), "N", "How many times the recheck command may run."
    )
    config: str | None = option(
        None,
        kinds.TEXT,
        "FILE",
        "The settings file. Unset, it is eval-compare.toml, else pyproject.toml.",
        _PER_CALL,
    )
    markdown: str | None = option(None, kinds.TEXT, "FILE", "Write the comment's Markdown here.")
    json_file: str | None = option(
        None, kinds.TEXT, "FILE", "Write the JSON report here.", name="json"
    )
    html: str | None = option(None, kinds.TEXT, "FILE", "Write the HTML page here.")

    results: str | None = option(
        None,
        kinds.REFERENCES,
        "REFS",
        "This run's results: files, folders, globs or zips, one per line.",
        _ACTION,
    )
    artifact: str = option(
        "eval-results",
        kinds.TEXT,
        "NAME",
        "The artifact's name on the base branch. A glob pools a run's shards.",
        _ACTION,
    )
    baseline: str | None = option(
        None, kinds.REFERENCES, "REFS", "A path to use in place of an artifact.", _ACTION
    )
    baseline_branch: str | None = option(
        None,
        kinds.TEXT,
        "BRANCH",
        "The branch whose runs are baselines. Unset, it is the pull request's base.",
        _ACTION,
    )
    history_runs: int = option(
        10,
        kinds.count_up_to(50),
        "N",
        "How many earlier runs of the base branch to learn noise from.",
        _ACTION,
    )
    on_missing_baseline: Literal["auto", "fail", "pass"] = option(
        "auto",
        kinds.one_of("auto", "fail", "pass"),
        "auto|fail|pass",
        "What to do with no baseline. "
        "auto passes only a pull request that edits the running workflow, "
        "and only if no baseline has expired.",
        _ACTION,
    )
    on_main: Literal["report", "fail", "issue"] = option(
        "report",
        kinds.one_of("report", "fail", "issue"),
        "report|fail|issue",
        "What a run of the base branch does when results are below their earlier level: "
        "only report it, fail the job, or keep an issue open.",
        _ACTION,
    )
    accept_comments: bool = option(
        True,
        kinds.SWITCH,
        "",
        "Let someone with write permission accept a block with an /evals accept comment. "
        "Only the base commit's value counts.",
        Place.FILE,
    )
    upload_page: bool = option(
        True,
        kinds.SWITCH,
        "",
        "Upload the HTML page as an artifact, and link it from the comment.",
        _ACTION,
    )
    comment: bool = option(
        True, kinds.SWITCH, "", "Post or update the pull request comment.", _ACTION
    )
    comment_key: str | None = option(
        None,
        kinds.TEXT,
        "KEY",
        "There is one comment per key. Unset, it is the artifact's name.",
        _ACTION,
    )
    status_context: str | None = option(
        None,
        kinds.TEXT,
        "NAME",
        "Also set a commit status of this name on the pull request's head.",
        _ACTION,
    )
    github_token: str = option(
        "",
        kinds.TEXT,
        "TOKEN",
        "The token for GitHub's API. Unset, it is the job's own.",
        Place.INPUT,
        is_secret=True,
    )


def options_in(place: Place) -> list[Option]:
    """The options that can be set in a place, from which flags, inputs and docs are derived."""
    return [found for found in options_of(Settings).values() if found.places & place]


def as_flags(given: Mapping[str, object]) -> Iterator[str]:
    """The flags that repeat these settings, but for those that name outputs or run a command."""
    for flag in options_in(Place.FLAG):
        if flag.name not in given or flag.name in ("json", "markdown", "html", "recheck-command"):
            continue
        value = given[flag.name]
        if isinstance(flag.default, bool):
            is_on = kinds.SWITCH.read(value)
            yield f"--{flag.name}" if is_on else f"--no-{flag.name}"
            continue
        items = value if isinstance(value, tuple) else str(value).splitlines()
        for item in items:
            yield from (f"--{flag.name}", str(item))
