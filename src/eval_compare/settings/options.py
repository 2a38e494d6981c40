"""The options around a comparison: what to read, what to write, and how the action behaves."""

from collections.abc import Iterator, Mapping

from pydantic import TypeAdapter

from eval_compare.settings import kinds
from eval_compare.settings.fields import Option, Place, option, options_of
from eval_compare.settings.policy import Policy

_ACTION = Place.INPUT | Place.FILE
_PER_CALL = Place.FLAG | Place.INPUT
_COMMON = (
    "results",
    "artifact",
    "history",
    "recheck-command",
    "base-checkout",
    "base-setup",
    "fail-on",
    "comment",
    "html",
)
"""The few options that most people need, in the order in which they are shown."""
_NOT_REPEATED = ("json", "markdown", "html", "recheck-command", "base-checkout", "base-setup")


class Settings(Policy):
    """eval-compare's settings."""

    fail_on: kinds.FailOn = option(
        "block", "block|review|never", "The mildest verdict that fails, with exit code 2."
    )
    records: kinds.Text | None = option(
        None, "EXPR", "A JMESPath expression that selects a home-made file's rows."
    )
    field: kinds.Assignments = option(
        {}, "ROLE=PATH", "Where a home-made row keeps a field, such as passed=solved. Repeatable."
    )
    output_dir: kinds.Text = option(
        "promptlens_results", "DIR", "The folder in which run ids are looked up."
    )
    history: kinds.Lines = option(
        (), "REF", "A run of the base branch before the baseline. Repeatable, newest first."
    )
    recheck: kinds.Lines = option(
        (),
        "REF",
        "The results of a recheck that you ran. Repeatable, oldest first.",
        _PER_CALL,
    )
    base_recheck: kinds.Lines = option(
        (),
        "REF",
        "The results of a base recheck that you ran. Repeatable, oldest first.",
        _PER_CALL,
    )
    recheck_command: kinds.Text | None = option(
        None,
        "CMD",
        "A command that runs some cases again, to tell a break from bad luck. "
        "It writes to {output}, and picks the cases with {select} or {cases}.",
        _PER_CALL,
    )
    max_rechecks: kinds.UpTo20 = option(
        4, "N", "The most rounds of rechecks, and of base rechecks."
    )
    base_checkout: kinds.Text | None = option(
        None,
        "DIR|auto",
        "A folder that holds the base commit, in which the recheck command runs too. "
        "With auto, the host action and the check command make one.",
        _PER_CALL,
    )
    base_setup: kinds.Text | None = option(
        None, "CMD", "A command that prepares the base checkout, such as npm ci.", _PER_CALL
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
        None,
        "REFS",
        "This run's result files, folders, globs or zips. Unset, it is the uploaded artifact.",
        _ACTION,
    )
    artifact: kinds.Text = option(
        "eval-results",
        "NAME",
        "The name of the artifact that holds a run's results. A glob pools several.",
        _ACTION,
    )
    baseline: kinds.References | None = option(
        None, "REFS", "Result files to use as the baseline, in place of an artifact.", _ACTION
    )
    baseline_branch: kinds.Text | None = option(
        None,
        "BRANCH",
        "The branch whose runs are baselines. Unset, it is the pull request's base.",
        _ACTION,
    )
    history_runs: kinds.UpTo50 = option(
        10, "N", "How many runs before the baseline to use as the history.", _ACTION
    )
    on_missing_baseline: kinds.OnMissingBaseline = option(
        "auto",
        "auto|fail|pass",
        "What to do with no baseline. auto passes only the pull request that adds the action.",
        _ACTION,
    )
    on_main: kinds.OnMain = option(
        "report",
        "report|fail|issue",
        "What a run of the base branch does while results are below their earlier level.",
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
        "true|false|findings",
        "Comment on the pull request. "
        "With findings, a pass with nothing to tell posts no new comment.",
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
    """Returns the options that can be set in a place. Flags, inputs and docs derive from them."""
    return [found for found in options_of(Settings).values() if found.places & place]


def is_common(name: str) -> bool:
    return name in _COMMON


def common_first(name: str) -> int:
    """Returns the key that sorts the common options first, and leaves the others in their order."""
    return _COMMON.index(name) if is_common(name) else len(_COMMON)


def as_flags(given: Mapping[str, object]) -> Iterator[str]:
    """Yields the flags that repeat these settings, except those that write or run something."""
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
