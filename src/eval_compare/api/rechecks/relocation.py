"""Paths into the workspace, as in PATH or PYTHONPATH, would make the base run the candidate."""

import os
import re
from pathlib import Path


def relocated(text: str, workspace: Path, checkout: Path) -> str:
    """Returns the text with each path into the workspace leading into the base checkout."""
    entries = [_without_links(entry, workspace) for entry in text.split(os.pathsep)]
    # The checkout can be inside the workspace, and a path into it must stay as it is.
    folders = f"{re.escape(str(checkout))}|{re.escape(str(workspace))}"
    whole_path = re.compile(rf"(?<![\w.-])(?:{folders})(?![\w.-])")
    return whole_path.sub(lambda _: str(checkout), os.pathsep.join(entries))


def _without_links(entry: str, workspace: Path) -> str:
    """Returns the real path of an entry that names the workspace another way, as by a link."""
    if os.path.isabs(entry) and not entry.startswith(str(workspace)):
        real = os.path.realpath(entry)
        if Path(real).is_relative_to(workspace):
            return real
    return entry
