"""Loading one run from what the user named."""

import os

from eval_compare import readers
from eval_compare.core.model.runs import Run
from eval_compare.settings import Settings

Reference = str | os.PathLike[str]
Side = Run | Reference


def load_history_run(side: Side, settings: Settings) -> Run:
    """Returns only a run's keys and numbers."""
    return load_side(side, settings, text=False).without_text()


def load_side(side: Side, settings: Settings, *, text: bool = True) -> Run:
    """Returns the run that a side names. Text may hold several references, which are pooled."""
    if isinstance(side, Run):
        return side
    references = readers.split(os.fspath(side))
    found = [readers.resolve(reference, settings.output_dir) for reference in references]
    name = ", ".join(files.name for files in found)
    return readers.load_run(name, found, settings, text=text)
