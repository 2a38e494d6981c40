"""DeepEval's test runs."""

from eval_compare.readers.tools.deepeval.reader import read
from eval_compare.readers.tools.deepeval.shapes import recognises

__all__ = ["read", "recognises"]
