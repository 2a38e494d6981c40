"""The parts of an Inspect log that are read."""

from typing import Any, TypeVar

from msgspec import Raw

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.columns import NULL, AnyMetadata, Shape
from eval_compare.readers.files.decoding import decode
from eval_compare.readers.files.document import Document
from eval_compare.readers.tools.inspect_ai.usage import Spent, Usage, spent_by_the_system

T = TypeVar("T")

_HEADERS = ("header.json", "_journal/start.json")
_REDUCTIONS = "reductions.json"
_ATTACHMENT = "attachment://"
_EMPTY = Raw(b"[]")


class Part(Shape):
    text: str = ""
    image: str = ""


class Message(Shape):
    role: str = ""
    content: str | list[Part] = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(filter(None, (part.text or part.image for part in self.content)))


class Choice(Shape):
    message: Message


class Output(Shape):
    model: str | None = None
    completion: str = ""
    choices: list[Choice] = []

    @property
    def text(self) -> str:
        if self.completion or not self.choices:
            return self.completion
        return self.choices[0].message.text


class Score(Shape):
    value: Any = None
    explanation: str | None = None
    reason: Any = None
    sample_id: int | str | None = None
    """Only a score in a reduction names its sample."""


class Error(Shape):
    message: str = ""


class Sample(Shape):
    id: int | str
    input: str | list[Message] | None = None
    target: Any = None
    choices: list[str] | None = None
    messages: Raw = _EMPTY
    output: Output | None = None
    scores: dict[str, Score] | None = None
    error: Error | None = None
    metadata: AnyMetadata = None
    events: Raw = _EMPTY
    model_usage: dict[str, Usage] = {}
    working_time: float | None = None
    attachments: dict[str, str] | None = None

    # The rest is worked out, and is not in the file.
    answer: str | None = None
    served_model: str | None = None
    spent: Spent = Spent()

    def __post_init__(self) -> None:
        """A decoded sample keeps little, since events and attachments are most of a log."""
        self.served_model = self.output.model if self.output and not self.error else None
        if isinstance(self.input, list):
            # The system message is the prompt, which a pull request may edit.
            asked = [message.text for message in self.input if message.role != "system"]
            self.input = "\n".join(map(self._resolved, asked))
        elif self.input:
            self.input = self._resolved(self.input)
        if self.output and (self.output.completion or not self.error):
            self.answer = self._resolved(self.output.text)
        self.spent = spent_by_the_system(self.model_usage, self.working_time, self.events)
        self.messages = self.messages.copy()
        self.events = _EMPTY
        self.model_usage.clear()
        self.output = None
        self.attachments = None

    def _resolved(self, text: str) -> str:
        if self.attachments and text.startswith(_ATTACHMENT):
            return self.attachments.get(text.removeprefix(_ATTACHMENT), text)
        return text


class Reduction(Shape):
    """One scorer's values after the task's reducer made one of each sample's epochs."""

    scorer: str
    reducer: str | None = None
    samples: list[Score] = []


class Dataset(Shape):
    name: str | None = None
    sample_ids: list[int | str] | None = None


class Config(Shape):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None


class Scorer(Shape):
    name: str = ""
    options: dict[str, Any] | None = None


class Header(Shape):
    task: str = ""
    model: str = ""
    eval_id: str | None = None
    task_id: str | None = None
    created: str = ""
    task_version: int | str = 0
    task_args: dict[str, Any] = {}
    task_args_passed: dict[str, Any] | None = None
    solver: str | None = None
    solver_args: dict[str, Any] | None = None
    dataset: Dataset | None = None
    config: Config | None = None
    scorers: list[Scorer] | None = None
    model_roles: dict[str, Any] | None = None

    @property
    def reducer(self) -> str | None:
        """The reducer to follow. None where the epochs' mean counts, as it does for any trials."""
        config = self.config or Config()
        if (config.epochs or 1) == 1 or not config.epochs_reducer:
            return None
        return None if "mean" in config.epochs_reducer else config.epochs_reducer[0]


class Log(Shape):
    eval: Header
    status: str = "started"
    samples: list[Sample] | None = None
    reductions: Raw = _EMPTY


def recognises(document: Document) -> bool:
    if document.kind == "zip":
        return any(name in document.archive.members for name in _HEADERS)
    first_value = next(iter(document.preview.values()), None)
    return _is_header(document.preview) or _is_header(first_value)


def _is_header(value: object) -> bool:
    return isinstance(value, dict) and "plan" in value and isinstance(value.get("eval"), dict)


def load(document: Document) -> Log:
    if document.kind == "zip":
        members = document.archive.members
        header = next(name for name in _HEADERS if name in members)
        log = _member(document, header, Log)
        names = [name for name in members if name.startswith("samples/")]
        log.samples = [_member(document, name, Sample) for name in names]
        return log
    if not _is_header(document.preview):
        problem = f"{quote(document.name)} is a list of Inspect logs."
        fix = "Pass the logs themselves, or their folder."
        raise EvalCompareError("unrecognised", problem, fix)
    return document.decode(Log)


def load_reductions(document: Document, log: Log) -> list[Reduction]:
    if document.kind == "zip" and _REDUCTIONS in document.archive.members:
        return _member(document, _REDUCTIONS, list[Reduction])
    if log.reductions == NULL:
        return []
    return decode(document.name, bytes(log.reductions), list[Reduction])


def _member(document: Document, name: str, shape: type[T]) -> T:
    return decode(f"{document.name}/{name}", document.archive.read(name), shape)
