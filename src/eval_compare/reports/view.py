"""A comparison as every report shows it: grouped, ordered and redacted here, and only here.

Each part is built when a report first asks for it. Every text is redacted. In a sentence, users'
text is quoted as a JSON string, and a renderer escapes it in its own way.
"""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from eval_compare.core.model import reasons
from eval_compare.core.model.attempts import Waiver
from eval_compare.core.model.result import (
    Comparison,
    File,
    FlagCount,
    ModelSummary,
    Noise,
    Rechecks,
    Recommendation,
    Shift,
    Source,
    Subset,
    Suspect,
    TagSummary,
    TestPart,
)
from eval_compare.core.model.runs import DEFAULT_MODEL
from eval_compare.errors import EvalCompareError, plural, quote_some
from eval_compare.reports.case_lists import CaseLists, Entry, Group
from eval_compare.reports.case_view import CaseView
from eval_compare.reports.context import Context
from eval_compare.reports.means import MeanRow, mean_rows
from eval_compare.reports.messages import Scope, describe, steps, verdict, what_was_read
from eval_compare.reports.messages.findings import count_of
from eval_compare.reports.messages.noise import noise_summary
from eval_compare.reports.messages.verdict import Explanation
from eval_compare.reports.snippets import AcceptEntries, accept_entries
from eval_compare.reports.terminal import printable
from eval_compare.settings import direction_lines

_MOST_UNKNOWN_FIELDS = 30
_NOISE_GATE = "alpha"


class SharedEditView(Struct, frozen=True):
    part: TestPart
    cases: int
    metrics: list[str]
    example: CaseView
    """Its `edit(part, length)` gives both texts."""


class FailedGate(Struct, frozen=True):
    gate: str
    message: str


class View:
    def __init__(self, comparison: Comparison, context: Context) -> None:
        self._comparison = comparison
        self._scope = Scope(comparison, context)
        self._redact = context.redact
        self._redact_name = cache(self._clean)
        self.context = redacted_context(context)
        self.lists = CaseLists(self._scope, self._redact_name)

    def _clean(self, text: str) -> str:
        return printable(self._redact(text))

    def _clean_all(self, texts: Iterable[str]) -> list[str]:
        return [self._clean(text) for text in texts]

    # The verdict.

    @property
    def verdict(self) -> Recommendation:
        return self._comparison.verdict

    @property
    def qualifier(self) -> str:
        """Goes with the verdict: "confirmed", "unconfirmed", "accepted", or nothing."""
        if self.context.is_only_reported and self.verdict == "block":
            return "only reported"
        return verdict.qualifier(self._comparison)

    @cached_property
    def _explanation(self) -> Explanation:
        return verdict.explain(self._scope)

    @cached_property
    def headline(self) -> str:
        return self._clean(self._explanation.headline)

    @cached_property
    def points(self) -> list[str]:
        """The other sentences that stay in the open, weightiest first."""
        return self._clean_all(self._explanation.points)

    @cached_property
    def notes(self) -> list[str]:
        """Sentences that may be folded away."""
        return self._clean_all(self._explanation.notes)

    @cached_property
    def next_steps(self) -> list[str]:
        return self._clean_all(steps.next_steps(self._scope))

    @cached_property
    def failed_gates(self) -> list[FailedGate]:
        """The noise gate is one gate, however many of its tests fail."""
        gates, noise_messages = [], []
        for reason in self._comparison.failed_gates:
            if reason.gate == _NOISE_GATE:
                noise_messages.append(self._words_for(reason))
            else:
                gates.append(FailedGate(reason.gate or "", self._words_for(reason)))
        if noise_messages:
            gates.append(FailedGate(_NOISE_GATE, " ".join(noise_messages)))
        return gates

    @cached_property
    def warnings(self) -> list[str]:
        """Every note about the runs, whether it is in `points` or in `notes`."""
        warnings = list(self.context.notes)
        for reason in self._comparison.reasons:
            if not reason.gate and not reason.effect and not verdict.is_good_news(reason):
                warnings.append(self._words_for(reason))
        return warnings

    def _words_for(self, reason: reasons.Reason) -> str:
        return self._clean(describe(reason, self._scope).text)

    @property
    def waiver(self) -> Waiver | None:
        waiver = self._comparison.waiver
        if waiver is None:
            return None
        return Waiver(by=self._clean(waiver.by), reason=self._clean(waiver.reason), url=waiver.url)

    @property
    def confirmed(self) -> bool:
        return self._comparison.confirmed

    @property
    def noise(self) -> Noise | None:
        return self._comparison.noise

    @property
    def recheck_counts(self) -> Rechecks:
        return self._comparison.rechecks

    @property
    def noise_summary(self) -> str:
        noise = self._comparison.noise
        return self._clean(noise_summary(noise, self._scope)) if noise else ""

    @property
    def rechecks(self) -> str:
        """Such as: 6 extra case runs in 2 rechecks. Empty where there were none."""
        return verdict.rechecks_sentence(self._comparison)

    @property
    def baseline_may_be_stale(self) -> bool:
        """Whether it blocks on cases that nobody has run on the base commit since the baseline."""
        comparison = self._comparison
        is_untried = bool(comparison.base_suspects) and not comparison.rechecks.base_runs
        return self.verdict == "block" and is_untried

    # What to paste.

    @property
    def accept_command(self) -> str | None:
        return self.context.accept_command if self.verdict in ("block", "review") else None

    def accept_entries(self, most: int) -> AcceptEntries | None:
        if self.verdict not in ("block", "review"):
            return None
        return accept_entries(self._scope, most)

    @cached_property
    def direction_lines(self) -> str:
        """Settings for the unknown fields that moved or, with no baseline, for all of them."""
        comparison = self._comparison
        names = []
        for reason in comparison.reasons:
            if isinstance(reason, reasons.UnknownFieldMoved):
                names.append(reason.field)
        if not comparison.baseline.files:
            names = list(comparison.unknown_fields)
        if not names:
            return ""
        names = self._clean_all(dict.fromkeys(names))[:_MOST_UNKNOWN_FIELDS]
        return direction_lines(names, self.context.settings_path)

    # The cases.

    @property
    def several_models(self) -> bool:
        return self._scope.several_models

    @property
    def unit(self) -> str:
        """What a group counts: "case", or "result" where there are several models."""
        return self._scope.unit

    @property
    def only_model(self) -> str | None:
        """The model's name, where there is one and the results give it."""
        models = self._comparison.candidate.models
        if self.several_models or not models or models[0] == DEFAULT_MODEL:
            return None
        return self._clean(models[0])

    @property
    def findings(self) -> Sequence[Entry]:
        """Ordered by how much each case adds to the verdict."""
        return self.lists.entries

    @property
    def findings_title(self) -> str:
        return "Accepted cases" if self.waiver else "Cases to look at"

    @property
    def groups(self) -> list[Group]:
        """Every other case that changed or fails, each in the first group that fits it."""
        return self.lists.groups

    @cached_property
    def shared_edits(self) -> list[SharedEditView]:
        edits = []
        for edit in self._comparison.shared_edits:
            example = self.lists.view(edit.example)
            metrics = self._clean_all(edit.metrics)
            edits.append(SharedEditView(edit.part, count_of(edit.members), metrics, example))
        return edits

    @property
    def suspects(self) -> list[tuple[str, str]]:
        """The id and the model of each."""
        return self._names_of(self._comparison.suspects)

    @property
    def base_suspects(self) -> list[tuple[str, str]]:
        return self._names_of(self._comparison.base_suspects)

    def _names_of(self, suspects: Iterable[Suspect]) -> list[tuple[str, str]]:
        return [(self._clean(each.case_id), self._clean(each.model)) for each in suspects]

    @property
    def subset(self) -> Subset | None:
        return self._comparison.subset

    @cached_property
    def counts(self) -> str:
        """A sentence with each status. Empty where nothing was compared."""
        return verdict.counts_sentence(self._scope)

    # The means.

    @cached_property
    def means(self) -> list[MeanRow]:
        return list(mean_rows(self._comparison, self._redact_name))

    @property
    def pass_rate(self) -> Shift | None:
        return self._comparison.pass_rate

    @property
    def models(self) -> list[ModelSummary]:
        models = []
        for summary in self._comparison.models:
            metrics = {self._clean(name): shift for name, shift in summary.metrics.items()}
            models.append(replace(summary, model=self._clean(summary.model), metrics=metrics))
        return models

    @cached_property
    def tags(self) -> dict[str, TagSummary]:
        return {self._clean(tag): summary for tag, summary in self._comparison.tags.items()}

    @cached_property
    def flags(self) -> dict[str, FlagCount]:
        return {self._clean(flag): count for flag, count in self._comparison.flag_deltas.items()}

    # What was read.

    @property
    def history_runs(self) -> int:
        return self._comparison.history_runs

    @property
    def unknown_fields(self) -> list[str]:
        return self._clean_all(self._comparison.unknown_fields)

    @cached_property
    def baseline_files(self) -> list[File]:
        return self._files(self._comparison.baseline)

    @cached_property
    def candidate_files(self) -> list[File]:
        return self._files(self._comparison.candidate)

    def _files(self, source: Source) -> list[File]:
        files = []
        for file in source.files:
            name, fields = self._clean(file.file), self._redact_name(file.fields)
            files.append(replace(file, file=name, fields=fields))
        return files

    @cached_property
    def sources(self) -> list[str]:
        comparison = self._comparison
        baseline, candidate = comparison.baseline, comparison.candidate
        sentences = [
            *what_was_read("Baseline", baseline.files, baseline.skipped),
            *what_was_read("Candidate", candidate.files, candidate.skipped),
        ]
        if unknown := comparison.unknown_fields:
            fields = plural(len(unknown), "field")
            sentences.append(f"Not judged: {fields} of unknown meaning ({quote_some(unknown)}).")
        return self._clean_all(sentences)


class ErrorView:
    """An error that took the place of a comparison."""

    def __init__(self, error: EvalCompareError, context: Context) -> None:
        self.code = error.code
        self.problem = printable(context.redact(error.problem))
        self.fix = printable(context.redact(error.fix))
        self.to_paste = printable(context.redact(error.to_paste))
        self.context = redacted_context(context)


def redacted_context(context: Context) -> Context:
    """Its addresses and commits are GitHub's. The rest can hold users' text."""

    def clean(text: str) -> str:
        return printable(context.redact(text))

    origin = context.origin
    return replace(
        context,
        title=context.title and clean(context.title),
        origin=origin and replace(origin, branch=clean(origin.branch)),
        notes=tuple(map(clean, context.notes)),
        commands=tuple(map(clean, context.commands)),
        settings_path=clean(context.settings_path),
        accept_command=context.accept_command and clean(context.accept_command),
    )
