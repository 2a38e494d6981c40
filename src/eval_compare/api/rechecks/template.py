"""The recheck command as the user wrote it, and its words with the placeholders filled in."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from eval_compare.errors import EvalCompareError, quote

OUTPUT = "{output}"
CASES = "{cases}"
SELECT = "{select}"

_PATH_PLACEHOLDER = re.compile(r"\{output\}|\{cases\}")
_SHELL_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"}


class Template:
    def __init__(self, text: str) -> None:
        self._words = _split(text)
        for word in self._words:
            if word in _SHELL_OPERATORS:
                raise _invalid(
                    f"is run with no shell, so {quote(word)} does not work in it",
                    "Put the steps in a script, and pass it {output} and {cases} or {select}.",
                )
            if SELECT in word and word != SELECT:
                raise _invalid(
                    f"has {{select}} inside the word {quote(word)}",
                    "It becomes several arguments, so give it as a word by itself.",
                )
        if not self.uses(OUTPUT):
            raise _invalid(
                "does not say where to write its results",
                "Add {output} where the eval tool takes that path, as in: --output {output}",
            )

    def uses(self, placeholder: str) -> bool:
        return any(placeholder in word for word in self._words)

    def fill(self, *, output: Path, cases: Path, selection: Sequence[str]) -> list[str]:
        """The words were split before this, so what is filled in is never split or read again."""
        paths = {OUTPUT: str(output), CASES: str(cases)}
        words: list[str] = []
        for word in self._words:
            if word == SELECT:
                words += selection
            else:
                words.append(_PATH_PLACEHOLDER.sub(lambda found: paths[found[0]], word))
        return words


def _split(text: str) -> list[str]:
    """Quotes group words as in a shell. On Windows a backslash belongs to a path."""
    lexer = shlex.shlex(text.replace("\\\n", " "), posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        problem = f"cannot be split into words: {str(error).lower()}"
        raise _invalid(problem, "Check its quotes and backslashes.") from None


def _invalid(problem: str, fix: str) -> EvalCompareError:
    return EvalCompareError("recheck", f"The recheck command {problem}.", fix)
