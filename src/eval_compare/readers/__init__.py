"""Files in: references to files, files to tables, tables to runs."""

from eval_compare.readers.limits import FILE_BYTES, too_deep
from eval_compare.readers.pooling import load_run
from eval_compare.readers.references import Found, on_disk, resolve, resolve_run_id, split

__all__ = ["FILE_BYTES", "Found", "load_run", "on_disk", "resolve", "resolve_run_id", "split", "too_deep"]
