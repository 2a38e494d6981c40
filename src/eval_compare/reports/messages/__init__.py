"""The English. Users' text in a sentence is quoted, and the view redacts the sentence."""

# Importing these four registers their words with `describe`.
from eval_compare.reports.messages import base_rechecks, limits, noise, notes  # noqa: F401
from eval_compare.reports.messages.message import QUOTED, Message, describe
from eval_compare.reports.messages.scope import Scope
from eval_compare.reports.messages.sources import what_was_read

__all__ = ["QUOTED", "Message", "Scope", "describe", "what_was_read"]
