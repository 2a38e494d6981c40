"""Judging the runs under one set of settings, and again under the base commit's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from eval_compare.action import settings_edits
from eval_compare.action.baseline import BaseRuns
from eval_compare.action.configuration import Configuration, SettingsReader
from eval_compare.action.downloads import shard_of
from eval_compare.action.sides import Sides
from eval_compare.action.target import Target
from eval_compare.api import library
from eval_compare.core.compare import Circumstances
from eval_compare.core.matching.match import Rules, Runs
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.circumstances import SettingsLiftBlock
from eval_compare.core.model.reasons import Reason
from eval_compare.core.model.result import Comparison
from eval_compare.core.model.runs import Run
from eval_compare.core.verdict.attempts import Attempt
from eval_compare.errors import EvalCompareError, quote_some
from eval_compare.github import artifacts
from eval_compare.settings import Accept, Policy, Settings


@dataclass
class Facts:
    """What goes into the verdict beside the runs, under whichever settings."""

    rechecks: Sequence[Run] = ()
    attempt: Attempt = field(default_factory=Attempt)
    reasons: list[Reason] = field(default_factory=list)
    waiver: Waiver | None = None


@dataclass(frozen=True)
class Judgement:
    """The runs as one set of settings reads and assesses them."""

    settings: Settings
    candidate: Run
    base_runs: BaseRuns
    rules: Rules
    reasons: list[Reason]

    @property
    def runs(self) -> Runs:
        base = self.base_runs
        return Runs(candidate=self.candidate, baseline=base.baseline, history=base.history)

    def conclude(self, facts: Facts) -> Comparison:
        reasons = [*self.reasons, *facts.reasons]
        known = Circumstances(attempt=facts.attempt, reasons=reasons, waiver=facts.waiver)
        comparison = library.compare_runs(
            replace(self.runs, rechecks=facts.rechecks), self.rules, known
        )
        if self.base_runs.uploads and artifacts.is_glob(self.settings.artifact):
            _require_every_shard(self.base_runs.baseline, comparison)
        return comparison


def blocks(comparison: Comparison) -> bool:
    """With no baseline there is no verdict, and a gate can fail all the same."""
    return comparison.verdict == "block" or bool(comparison.failed_gates)


class Judge:
    def __init__(
        self,
        *,
        sides: Sides,
        reader: SettingsReader,
        configuration: Configuration,
        target: Target,
        base: str | None,
    ) -> None:
        self._sides = sides
        self._reader = reader
        self._configuration = configuration
        self._target = target
        self._base = base

    def as_configured(self) -> Judgement:
        try:
            return self._under(self._configuration.settings)
        except EvalCompareError as error:
            deferred = settings_edits.deferred_names(self._configuration)
            if not deferred or not self._target.gates:
                raise
            hint = f"This change's edit of {quote_some(deferred)} counts only once it is merged."
            raise error.with_hint(hint) from None

    def as_the_base_would(self) -> Judgement:
        return self._under(self._base_settings())

    def lifted_block(self, candidate: Run, facts: Facts) -> SettingsLiftBlock | None:
        """A pull request that is not blocked may owe that to its edit of the settings."""
        blanket = settings_edits.blanket_accepts(self._configuration, candidate)
        problem = None
        try:
            if not self._blocks_under_base(blanket, facts):
                return None
        except EvalCompareError as error:
            if error.code in ("github", "output"):
                raise
            problem = error.problem
        edits = settings_edits.list_edits(self._configuration, blanket)
        return SettingsLiftBlock(file=self._configuration.path or "", edits=edits, error=problem)

    def _blocks_under_base(self, blanket: list[Accept], facts: Facts) -> bool:
        """Accepting named cases, or one score, is how a change is meant to be let through."""
        edited = self._configuration.settings
        named = tuple(entry for entry in edited.accept if entry not in blanket)
        settings = self._base_settings().model_copy(update={"accept": named})
        while True:
            try:
                return self._blocks_under(settings, facts)
            except EvalCompareError as error:
                answered = settings_edits.with_answers(settings, edited, error)
                if answered == settings:
                    raise
                settings = answered

    def _blocks_under(self, settings: Settings, facts: Facts) -> bool:
        if settings == self._configuration.settings:
            return False
        return blocks(self._under(settings).conclude(facts))

    def _base_settings(self) -> Settings:
        return self._reader.settings_at(self._base or self._target.branch, self._target)

    def _under(self, settings: Settings) -> Judgement:
        candidate = self._sides.candidate(settings)
        base_runs = self._sides.base_runs(self._base, candidate, settings)
        base_policy = self._base_policy(base_runs)
        rules = Rules(settings, library.today(), base_policy)
        reasons = [*candidate.reasons, *base_runs.reasons]
        return Judgement(settings, candidate.run, base_runs, rules, reasons)

    def _base_policy(self, base_runs: BaseRuns) -> Policy | None:
        """An accept entry is spent only once the baseline has the change that it accepted."""
        policy = self._configuration.base_policy
        if not policy or not policy.accept or not base_runs.uploads:
            return policy
        at_baseline = self._reader.policy_at(base_runs.uploads[0].commit.sha)
        return policy.model_copy(update={"accept": at_baseline.accept})


def _require_every_shard(baseline: Run, comparison: Comparison) -> None:
    """A shard that did not run is not a set of removed cases, however few they are."""
    removed = set(comparison.removed_files)
    missing = set(map(shard_of, removed))
    for table in baseline.tables:
        if table.file not in removed:
            missing.discard(shard_of(table.file))
    if missing:
        raise EvalCompareError(
            "missing-shard",
            f"This run has no results for the shard {quote_some(sorted(missing))}, "
            "which the baseline has.",
            "Run the missing shard again. "
            "If its cases are gone on purpose, accept their removal in the settings file.",
        )
