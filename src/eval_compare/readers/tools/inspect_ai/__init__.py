"""Inspect AI's logs: `.eval` archives and JSON."""

from eval_compare.readers.tools.inspect_ai.reader import pooled, read
from eval_compare.readers.tools.inspect_ai.shapes import recognises

__all__ = ["pooled", "read", "recognises"]
