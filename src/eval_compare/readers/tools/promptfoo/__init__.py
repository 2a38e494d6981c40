"""promptfoo's JSON and JSONL, result versions 2 and 3."""

from eval_compare.readers.tools.promptfoo.reader import exports_beside, pooled, read
from eval_compare.readers.tools.promptfoo.shapes import recognises

__all__ = ["exports_beside", "pooled", "read", "recognises"]
