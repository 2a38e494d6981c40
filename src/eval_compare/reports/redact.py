"""Keeping secrets out of reports. Provider errors quote keys, and GitHub masks only the log."""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote as percent_encode

from eval_compare.errors import quote
from eval_compare.reports.secret_shapes import MASK, hide_secrets, is_generated

_SHORTEST = 8
_MARGIN = 1024
"""No shape needs more text than this to be recognised."""
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(?![A-Z])"
    r"|(?<![A-Z])(AUTH|PAT|PASS|DSN)(?![A-Z])"
)
_NOT_SECRET = ("INPUT_COMMENT-KEY", "INPUT_COMMENT_KEY")


class Redactor:
    """Hides the values of the environment's secrets, and whatever is shaped like a secret."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        spellings: set[str] = set()
        for secret in _secrets_in(environment):
            spellings.update(_spellings_of(secret))
        # Longest first, since one secret may be part of another.
        self._secrets = sorted(spellings, key=lambda secret: (-len(secret), secret))
        self._margin = max([_MARGIN, *map(len, spellings)])

    def __call__(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return hide_secrets(text)

    def start_of(self, text: str, length: int) -> str:
        """Redact, then shorten. The other order could leave half a key."""
        reach = length + 2 * self._margin
        start = self(text[:reach])
        # Half a key may be left at the end of what was read, so that end must stay out of sight.
        while reach < len(text) and len(start) < length + self._margin:
            reach *= 2
            start = self(text[:reach])
        if len(start) <= length:
            return start
        return start[:length] + "…"


def _secrets_in(environment: Mapping[str, str]) -> Iterator[str]:
    """Text may hold only a part of one, so each line counts too, and each word that is jumbled."""
    for name, value in environment.items():
        if name in _NOT_SECRET or not _SECRET_NAME.search(name.upper()):
            continue
        words = filter(is_generated, value.split())
        for part in (value, *value.splitlines(), *words):
            if len(part.strip()) >= _SHORTEST:
                yield part.strip()


def _spellings_of(secret: str) -> set[str]:
    """As it is, inside a JSON string, and inside an address."""
    return {
        secret,
        quote(secret)[1:-1],
        json.dumps(secret)[1:-1],
        percent_encode(secret, safe="", errors="replace"),
    }
