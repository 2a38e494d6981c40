"""The options around a comparison: what to read, what to write, and how the action behaves."""

from collections.abc import Iterator, Mapping

from pydantic import TypeAdapter

from eval_compare.settings import kinds
from eval_compare.settings.fields import Option, Place, option, options_of
from eval_compare.settings.policy import Policy

_ACTION = Place.INPUT | Place.FILE
_PER_CALL = Place.FLAG | Place.INPUT
_NOT_REPEATED = ("json", "markdown", "html", "recheck-command", "base-checkout", "base-setup")


class Settings(Policy):
    """eval-compare's settings."""

    fail_on: kinds.FailOn = option("block", "block|review|never", "Which verdicts exit with 2.")
    records: kinds.Text | None = option(
        None, "EXPR", "A JMESPath expression that selects a home-made file's rows."
    )
    field: kinds.Assignments = option(
        {}, "ROLE=PATH", "Where a home-made row keeps a field, such as passed=solved. Repeatable."
    )
    output_dir: kinds.Text = option(
        "promptlens_results", "DIR", "Where run ids, and latest, are looked up."
    )
    history: kinds.Lines = option(
        (), "REF", "An earlier run of the base branch. Repeatable, newest first."
    )
    recheck: kinds.Lines = option(
        (),
        "REF",
        "Further results of the candidate, for some or all cases. Repeatable, oldest first.",
        _PER_CALL,
    )
    base_recheck: kinds.Lines = option(
        (),
        "REF",
        "Results of the base commit, made now, for some or all cases. Repeatable, oldest first.",
        _PER_CALL,
    )
    recheck_command: kinds.Text | None = option(
        None,
        "CMD",
        "A command that runs the suspects again. It may use {output}, {cases} and {select}.",
        _PER_CALL,
    )
    max_rechecks: kinds.UpTo20 = option(
        4, "N", "How many rounds of the recheck command each side may have."
    )
    base_checkout: kinds.Text | None = option(
        None,
        "DIR|auto",
        "A folder that holds the base commit, in which the recheck command runs too. "
        "With auto, the host action and check make one when it is needed.",
        _PER_CALL,
    )
    base_setup: kinds.Text | None = option(
        None, "CMD", "A command to run once in the base checkout first, such as npm ci.", _PER_CALL
    )
    config: kinds.Text | None = option(
        None,
        "FILE",
        "The settings file. Unset, it is eval-compare.toml, else pyproject.toml.",
        _PER_CALL,
    )
    markdown: kinds.Text | None = option(None, "FILE", "Write the comment's Markdown here.")
    json_file: kinds.Text | None = option(None, "FILE", "Write the JSON report here.", alias="json")
    html: kinds.Text | None = option(None, "FILE", "Write the HTML page here.")

    results: kinds.References | None = option(
        None, "REFS", "This run's results: files, folders, globs or zips, one per line.", _ACTION
    )
    artifact: kinds.Text = option(
        "eval-results",
        "NAME",
        "The artifact's name on the base branch. A glob pools a run's shards.",
        _ACTION,
    )
    baseline: kinds.References | None = option(
        None, "REFS", "A path to use in place of an artifact.", _ACTION
    )
    baseline_branch: kinds.Text | None = option(
        None,
        "BRANCH",
        "The branch whose runs are baselines. Unset, it is the pull request's base.",
        _ACTION,
    )
    history_runs: kinds.UpTo50 = option(
        10, "N", "How many earlier runs of the base branch to learn noise from.", _ACTION
    )
    on_missing_baseline: kinds.OnMissingBaseline = option(
        "auto",
        "auto|fail|pass",
        "What to do with no baseline. "
        "auto passes only the pull request that adds the action to the running workflow.",
        _ACTION,
    )
    on_main: kinds.OnMain = option(
        "report",
        "report|fail|issue",
        "What a run of the base branch does when results are below their earlier level: "
        "only report it, fail the job, or keep an issue open.",
        _ACTION,
    )
    accept_comments: kinds.Switch = option(
        True,
        "",
        "Let someone with write permission accept a block with an /evals accept comment. "
        "Only the base commit's value counts.",
        Place.FILE,
    )
    upload_page: kinds.Switch = option(
        True, "", "Upload the HTML page as an artifact, and link it from the comment.", _ACTION
    )
    comment: kinds.SwitchOrFindings = option(
        True,
        "",
        "Post or update the pull request comment. With findings, a pass with nothing to tell "
        "only updates a comment that is already there.",
        _ACTION,
    )
    comment_key: kinds.Text | None = option(
        None, "KEY", "There is one comment per key. Unset, it is the artifact's name.", _ACTION
    )
    status_context: kinds.Text | None = option(
        None, "NAME", "Also set a commit status of this name on the pull request's head.", _ACTION
    )
    github_token: kinds.Text = option(
        "",
        "TOKEN",
        "The token for GitHub's API. Unset, it is the job's own.",
        Place.INPUT,
        repr=False,
    )


def options_in(place: Place) -> list[Option]:
    """The options that can be set in a place, from which flags, inputs and docs are derived."""
    return [found for found in options_of(Settings).values() if found.places & place]


def as_flags(given: Mapping[str, object]) -> Iterator[str]:
    """The flags that repeat these settings, but for those that name outputs or run a command."""
    for flag in options_in(Place.FLAG):
        if flag.name not in given or flag.name in _NOT_REPEATED:
            continue
        value = given[flag.name]
        if isinstance(flag.default, bool):
            is_on = TypeAdapter(kinds.Switch).validate_python(value)
            yield f"--{flag.name}" if is_on else f"--no-{flag.name}"
            continue
        items = value if isinstance(value, tuple) else str(value).splitlines()
        for item in items:
            yield from (f"--{flag.name}", str(item))
