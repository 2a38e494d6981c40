"""The English. Users' text in a sentence is quoted, and `build` redacts the sentence."""

# Importing these four registers their words with `describe`.
from eval_compare.reports.messages import base_rechecks, limits, noise, notes  # noqa: F401
from eval_compare.reports.messages.message import Message, describe
from eval_compare.reports.messages.scope import Scope, scope_of
from eval_compare.reports.messages.summaries import what_was_read

__all__ = ["Message", "Scope", "describe", "scope_of", "what_was_read"]
