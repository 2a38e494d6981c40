"""Loading one run from what the user named."""

import os

from eval_compare import readers
from eval_compare.core.runs import Run
from eval_compare.settings import Settings

Reference = str | os.PathLike[str]
Side = Run | Reference


def load_side(side: Side, settings: Settings, *, text: bool = True) -> Run:
    """Text may hold several references, which are pooled. A run that is loaded stays as it is."""
    if isinstance(side, Run):
        return side
    references = readers.split(os.fspath(side))
    found = [readers.resolve(reference, settings.output_dir) for reference in references]
    name = ", ".join(files.name for files in found)
    return readers.load_run(name, found, settings, text=text)
