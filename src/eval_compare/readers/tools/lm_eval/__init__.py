"""lm-evaluation-harness: a samples file for each task, and a results file of totals."""

from eval_compare.core.model.runs import Table
from eval_compare.readers.files.document import Document
from eval_compare.readers.tools.lm_eval.samples import is_samples, read_samples
from eval_compare.readers.tools.lm_eval.totals import is_totals, pooled, read_totals
from eval_compare.settings import Settings

__all__ = ["pooled", "read", "recognises"]


def recognises(document: Document) -> bool:
    return is_samples(document) or is_totals(document)


def read(document: Document, _: Settings) -> Table:
    return read_samples(document) if is_samples(document) else read_totals(document)
