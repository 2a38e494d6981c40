"""Loading one run from what the user named."""

import os
from typing import NamedTuple

from eval_compare import readers
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

Reference = str | os.PathLike[str]
Side = Run | Reference


class Unread(NamedTuple):
    """A run whose files have been found."""

    name: str
    references: list[readers.Found]

    def sizes(self) -> list[int]:
        return [source.size for found in self.references for source in found.sources]

    def load(self, settings: Settings, *, text: bool = True, share: float = 1.0) -> Run:
        return readers.load_run(self.name, self.references, settings, text=text, share=share)


def find_side(side: Side, settings: Settings) -> Run | Unread:
    """Text may hold several references, which are pooled. A run that is loaded stays as it is."""
    if isinstance(side, Run):
        return side
    references = readers.split(os.fspath(side))
    found = [readers.resolve(reference, settings.output_dir) for reference in references]
    return Unread(", ".join(files.name for files in found), found)


def load_side(side: Side, settings: Settings, *, text: bool = True) -> Run:
    run = find_side(side, settings)
    return run if isinstance(run, Run) else run.load(settings, text=text)
