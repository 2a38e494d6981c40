"""Inspect AI's logs: `.eval` archives and JSON."""

from collections.abc import Iterator
from typing import Any, TypeVar

from eval_compare.core.matching.passing import passes_all
from eval_compare.core.runs import ERRORED, Evidence, Table, as_text
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import (
    AnyMetadata,
    Record,
    is_numbering,
    labels_of,
    outcome_columns,
    seconds_to_ms,
    total,
    transposed,
)
from eval_compare.readers.files.decoding import decode
from eval_compare.readers.files.document import Document
from eval_compare.settings import Settings

T = TypeVar("T")

_HEADERS = ("header.json", "_journal/start.json")
_RIGHT_OR_WRONG = {
    **dict.fromkeys(("c", "yes", "true", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("i", "n", "no", "false", "fail", "failed", "incorrect"), 0.0),
}
_ATTACHMENT = "attachment://"


class _Part(Record):
    text: str = ""
    image: str = ""


class _Message(Record):
    role: str = ""
    content: str | list[_Part] = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(filter(None, (part.text or part.image for part in self.content)))


class _Choice(Record):
    message: _Message


class _Output(Record):
    completion: str = ""
    choices: list[_Choice] = []


class _Score(Record):
    value: Any = None
    explanation: str | None = None


class _Usage(Record):
    total_tokens: float | None = None
    total_cost: float | None = None


class _Error(Record):
    message: str = ""


class _Sample(Record):
    id: int | str
    input: str | list[_Message] | None = None
    target: Any = None
    choices: list[str] | None = None
    output: _Output | None = None
    scores: dict[str, _Score] | None = None
    error: _Error | None = None
    metadata: AnyMetadata = None
    model_usage: dict[str, _Usage] = {}
    working_time: float | None = None
    attachments: dict[str, str] | None = None
    answer: str = ""

    def __post_init__(self) -> None:
        """Keep only the two texts, as the sample is decoded: attachments can be most of a log."""
        if isinstance(self.input, list):
            # The system message is the prompt, which a pull request may edit.
            self.input = "\n".join(
                self._resolved(own.text) for own in self.input if own.role != "system"
            )
        output = self.output or _Output()
        self.input = self.input and self._resolved(self.input)
        self.answer = self._resolved(
            output.completion or (output.choices[0].message.text if output.choices else "")
        )
        self.output = self.attachments = None

    def _resolved(self, text: str) -> str:
        if text.startswith(_ATTACHMENT) and self.attachments:
            return self.attachments.get(text.removeprefix(_ATTACHMENT), text)
        return text


class _Dataset(Record):
    sample_ids: list[int | str] | None = None


class _Eval(Record):
    task: str = ""
    model: str = ""
    eval_id: str | None = None
    dataset: _Dataset | None = None


class _Log(Record):
    eval: _Eval
    status: str = "started"
    samples: list[_Sample] | None = None


def recognises(document: Document) -> bool:
    if document.kind == "zip":
        return any(name in document.archive.members for name in _HEADERS)
    return _is_header(document.preview) or _is_header(next(iter(document.preview.values()), None))


def _is_header(value: object) -> bool:
    return (
        isinstance(value, dict)
        and {"eval", "plan"} <= value.keys()
        and isinstance(value["eval"], dict)
    )


def read(document: Document, _: Settings) -> Table:
    log = _load(document)
    samples = list(log.samples or ())
    finished = log.status == "success"
    if not samples and finished:
        problem = f"{quote(document.name)} is an Inspect log with no samples."
        raise EvalCompareError("unreadable", problem, "Run the eval without --no-log-samples.")
    planned = (log.eval.dataset and log.eval.dataset.sample_ids) or []
    if not finished:
        ran = {sample.id for sample in samples}
        samples += [
            _Sample(case, error=_Error("It never ran.")) for case in planned if case not in ran
        ]

    graded = [_grade(sample) for sample in samples]
    scores = transposed([values for values, _, _ in graded])
    _spread_errors(scores)
    errored = [index for index, sample in enumerate(samples) if sample.error]
    pass_from = tuple(sorted(set[str]().union(*(names for _, _, names in graded))))
    if errored and not scores:
        scores["score"] = [None] * len(samples)
    ids = [sample.id for sample in samples]
    numbers = all(isinstance(case, int) for case in ids)

    def evidence(index: int) -> Evidence:
        sample = samples[index]
        # The built-in matchers repeat the output as their explanation.
        reasons = {own.explanation for own in (sample.scores or {}).values()} - {sample.answer}
        reason = "\n".join(sorted(filter(None, reasons)))
        return Evidence(
            sample.input,
            sample.target,
            sample.answer,
            reason,
            sample.error and sample.error.message,
        )

    usage = [sample.model_usage.values() for sample in samples]
    return Table(
        file=document.name,
        format="Inspect AI",
        fields="case from id, or input where ids are positions; scores from each scorer"
        + ("; pass where every right-or-wrong grade is right" if pass_from else ""),
        ids=list(map(str, ids)),
        id_kind=("positions" if is_numbering(planned or ids) else "numbers")
        if numbers
        else "names",
        inputs=[sample.input for sample in samples] if numbers else None,
        tiebreaks=_tiebreaks(samples) if numbers else None,
        task=log.eval.task,
        models=[log.eval.model] * len(samples),
        trials=True,
        outcomes=outcome_columns(
            scores, [passed for _, passed, _ in graded] if pass_from else None, errored
        ),
        pass_from=pass_from,
        labels=labels_of([sample.metadata for sample in samples]),
        usage={
            "cost_usd": [total(*[own.total_cost for own in models]) for models in usage],
            "latency_ms": seconds_to_ms(sample.working_time for sample in samples),
            "tokens": [total(*[own.total_tokens for own in models]) for models in usage],
        },
        evidence=evidence,
        suites=(log.eval.task,),
        run_id=log.eval.eval_id,
        aborted=None if finished else f"has the status {quote(log.status)}",
    )


def _tiebreaks(samples: list[_Sample]) -> list[object]:
    """A dataset may ask one question twice. Those are two cases, told apart by their order, and not two trials."""
    alike: dict[str, list[int | str]] = {}
    tiebreaks: dict[int | str, object] = {}
    for case, sample in sorted({sample.id: sample for sample in samples}.items()):
        twins = alike.setdefault(repr((sample.input, sample.target, sample.choices)), [])
        tiebreaks[case] = (sample.target, sample.choices, len(twins))
        twins.append(case)
    return [tiebreaks[sample.id] for sample in samples]


def _load(document: Document) -> _Log:
    if document.kind != "zip":
        if not _is_header(document.preview):
            problem = f"{quote(document.name)} is a list of Inspect logs."
            raise EvalCompareError(
                "unrecognised", problem, "Pass the logs themselves, or their folder."
            )
        return document.decode(_Log)
    archive = document.archive

    def member(name: str, shape: type[T]) -> T:
        return decode(f"{document.name}/{name}", archive.read(name), shape)

    log = member(next(name for name in _HEADERS if name in archive.members), _Log)
    log.samples = [member(name, _Sample) for name in archive.members if name.startswith("samples/")]
    return log


def _grade(sample: _Sample) -> tuple[dict[str, float], float | None, list[str]]:
    """A sample's values, whether it passed, and which said so. A partial grade fails where no other decides."""
    values: dict[str, float] = {}
    verdicts: list[float | None] = []
    graded = []
    for scorer, score in (sample.scores or {}).items():
        no_grade = (score.explanation or "").startswith("Grade not found in model output")
        for name, value in _leaves(scorer, None if no_grade else score.value):
            word = str(value).lower()
            if word in _RIGHT_OR_WRONG:
                values[name] = _RIGHT_OR_WRONG[word]
                verdicts.append(values[name])
                graded.append(name)
            elif word == "p":
                values[name] = 0.5
                verdicts.append(None)
                graded.append(name)
            elif (number := _number(value)) is not None:
                values[name] = number
                if number != number:
                    verdicts.append(ERRORED)
    passed = passes_all(verdicts)
    return values, 0.0 if passed is None and verdicts else passed, graded


def _leaves(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield f"{name}.{key}", item
    else:
        yield name, value


def _number(value: object) -> float | None:
    """None for a label, which is no score."""
    try:
        return (
            ERRORED
            if value is None
            else float(value if isinstance(value, float) else as_text(value))
        )
    except ValueError:
        return None


def _spread_errors(scores: dict[str, list[float | None]]) -> None:
    """A scorer with several values that fails has one NaN, which stands for them all."""
    for scorer in list(scores):
        parts = [column for name, column in scores.items() if name.startswith(f"{scorer}.")]
        if parts and all(value is None or value != value for value in scores[scorer]):
            for row, value in enumerate(scores.pop(scorer)):
                for column in parts if value is not None else ():
                    column[row] = ERRORED
