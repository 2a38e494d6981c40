"""A command's output on its way to the log, line by line as it comes."""

import re

import click

from eval_compare.reports.redact import Redactor
from eval_compare.reports.secret_shapes import MASK
from eval_compare.reports.terminal import inert

# The lines that open and close a private key in PEM, OpenSSH, PGP, SSH2 and PuTTY.
_KEY_EDGE = re.compile(
    r"(?P<start>----[- ]BEGIN[\w ]{1,40}PRIVATE KEY|Private-Lines: \d)|----[- ]END |Private-MAC:"
)
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{16}")


class CommandOutput:
    """Redaction sees one line at a time, so this remembers whether a private key has begun."""

    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._is_in_key = False
        self._follows_material = False

    def say(self, line: str) -> None:
        """Writes a line of our own."""
        click.echo(inert(line, self._redact), err=True)

    def show(self, line: str) -> None:
        shown = self._without_key(click.unstyle(line))
        self.say(f"  | {shown}")

    def _without_key(self, line: str) -> str:
        """Masks a line of a key. Short words stay, since a message may quote only a key's start."""
        was_in_key = self._is_in_key
        for edge in _KEY_EDGE.finditer(line):
            self._is_in_key = edge["start"] is not None
        has_material = was_in_key and _KEY_MATERIAL.search(line) is not None
        # A key's last line can be too short to recognise.
        is_hidden = has_material or self._follows_material
        if line:
            self._follows_material = has_material and self._is_in_key
        return MASK if is_hidden else line
