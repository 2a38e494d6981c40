"""JUnit XML, as pytest and others write it. Scores and text come from each test's properties."""

from eval_compare.readers.tools.junit.reader import read, recognises

__all__ = ["read", "recognises"]
