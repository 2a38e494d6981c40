"""Files in: references to files, files to tables, tables to runs."""

from eval_compare.readers.files.limits import FILE_BYTES, too_deep
from eval_compare.readers.files.references import Found, on_disk, resolve, resolve_run_id, split
from eval_compare.readers.pooling import load_run

__all__ = [
    "FILE_BYTES",
    "Found",
    "load_run",
    "on_disk",
    "resolve",
    "resolve_run_id",
    "split",
    "too_deep",
]
