"""Keeping secrets out of reports. A comment bypasses GitHub's masking, and provider errors quote keys."""

import re
from collections.abc import Mapping
from functools import cached_property

from eval_compare.errors import quote

MASK = "[redacted]"

_SHORTEST = 8
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL)S?(?![A-Z])|(?<![A-Z])(AUTH|PAT|PASS|DSN)(?![A-Z])"
)
_NOT_SECRET = ("INPUT_COMMENT-KEY", "INPUT_COMMENT_KEY")
_KEY_SHAPES = r"""
    (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) ) (?:
        (?:sk|rk|pk|xai|pplx|gsk|hf|r8|nvapi|glpat|npm|lsv2)[-_](?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}
      | gh[pousr]_[\w.-]{20,} | github_pat_\w{20,} | xox[abeprs]-[\w-]{10,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w.-]{20,}
      | eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]*
    )
  | -----BEGIN[A-Z ]{1,30}PRIVATE\ KEY-----[^-]*(?:-----END[A-Z ]{1,30}-----)?
  | (?P<label>
        [Bb]earer\ (?=[\w.~+/=-]{0,60}\d)
      | (?i:authorization)\W{1,5}Basic[ ]
      | [?&](?:sig|key|token|X-Amz-Signature)=
      | (?i:(?:(?:api|access|subscription|secret)[-_\ ]?key|secret|password|access[-_]token)(?:\ provided)?)
        \\?["']?\ ?[:=]\ ?\\?["']?(?=[\w.~+/=-]{0,60}\d)
    ) [\w.~+/=%-]{12,}
  | (?P<user>://[^\s/:@"]{1,100}:)[^\s/@"]{1,200}(?=@)
"""


class Redactor:
    def __init__(self, environment: Mapping[str, str]) -> None:
        values = {
            part.strip()
            for name, value in environment.items()
            if _SECRET_NAME.search(name.upper()) and name not in _NOT_SECRET
            for part in (value, *value.splitlines())
        }
        secrets = {value for value in values if len(value) >= _SHORTEST}
        # Messages hold users' text as JSON strings, where a secret may be escaped.
        self._secrets = sorted(
            secrets | {quote(value)[1:-1] for value in secrets},
            key=lambda value: (-len(value), value),
        )

    @cached_property
    def _shapes(self) -> re.Pattern[str]:
        return re.compile(_KEY_SHAPES, re.VERBOSE | re.ASCII)

    def __call__(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return self._shapes.sub(lambda found: (found["label"] or found["user"] or "") + MASK, text)

    def start_of(self, text: str, length: int) -> str:
        """Redact, then shorten. The other order could leave half a key."""
        margin = length + 4096
        if len(text) > margin:
            text = text[:margin].rstrip(_KEY_CHARACTERS) or text[: margin * 16]
            return self(text)[:length] + "…"
        text = self(text)
        return text if len(text) <= length else text[:length] + "…"


_KEY_CHARACTERS = "".join(map(chr, range(33, 127)))
