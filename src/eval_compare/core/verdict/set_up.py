"""What differs in how the two runs were set up, going by the texts at the top of their files."""

import re
from collections.abc import Iterator

from eval_compare.core.matching.suite import Suite
from eval_compare.core.model.reasons import Reason, doubt, note
from eval_compare.core.model.runs import SERVED_MODEL, Run
from eval_compare.core.model.text import differs_in_every_run, normalised_name

_OF_THE_TEST = re.compile(
    r"(llm|eval)?(judge|grader|rubric|dataset|testset)"
    r"(model|name|id|version|path|file|sha|hash|prompt)*$"
)


def set_up_changes(suite: Suite) -> Iterator[Reason]:
    now, before = _texts(suite.candidate.run), _texts(suite.baseline.run)
    history = [_texts(rows.run) for rows in suite.history]
    has_new_model = any(notice.code == "model-renamed" for notice in suite.notes)
    for field in sorted(now.keys() & before.keys()):
        # A suite that only one side ran adds a text, and changes none.
        gone, new = sorted(before[field] - now[field]), sorted(now[field] - before[field])
        in_base_runs = [texts[field] for texts in (before, *history) if field in texts]
        if not gone or not new or not _is_steady(in_base_runs):
            continue
        is_shown = suite.policy.show_text or field == SERVED_MODEL
        texts = (", ".join(gone), ", ".join(new)) if is_shown else None
        name = normalised_name(field)
        if _OF_THE_TEST.search(name):
            yield doubt("test-changed", subject=(field,), field=field, texts=texts)
        elif not differs_in_every_run(field, new[0]) and not (has_new_model and "model" in name):
            yield note("set-up-changed", field=field, texts=texts)


def _texts(run: Run) -> dict[str, frozenset[str]]:
    """Returns each field's texts in all of a run's files."""
    found: dict[str, frozenset[str]] = {}
    for table in run.tables:
        for field, text in table.context.items():
            # The folders of an absolute path differ between machines.
            if text.startswith("/"):
                text = text.rpartition("/")[2]
            found[field] = found.get(field, frozenset()) | {text}
    return found


def _is_steady(in_base_runs: list[frozenset[str]]) -> bool:
    """A text that the base branch changes now and then is still steady."""
    changes = len(set(in_base_runs)) - 1
    return 2 * changes < len(in_base_runs)
