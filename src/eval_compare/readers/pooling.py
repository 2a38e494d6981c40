"""One side from its references: every file is read, or set aside with the reason."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import partial

from eval_compare.core.model.runs import Run, Table
from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers import folders, registry
from eval_compare.readers.files import limits
from eval_compare.readers.files.archive import Archive
from eval_compare.readers.files.document import Document, Source
from eval_compare.readers.files.references import Found, is_readable, may_hold_results
from eval_compare.settings import Settings

_FORMATS = "Write the results as JSON, JSON Lines or CSV. See docs/formats.md for what is read."


def load_run(
    name: str, references: Sequence[Found], settings: Settings, *, text: bool = True
) -> Run:
    """Without `text`, as for history, the run may have no evidence."""
    if not references:
        raise EvalCompareError("usage", "A side is empty.", "Name a file, folder, glob or run id.")
    budget = limits.Budget()
    tables: list[Table] = []
    skipped: list[str] = []
    for found in references:
        reading = _Reading(settings, budget, text=text)
        try:
            reading.read_all(found.sources, mixed=found.mixed, depth=0)
        except MemoryError:
            fix = "Compare the suites in separate jobs, or use a machine with more memory."
            raise limits.too_large(found.name, "this machine's memory", fix) from None
        kept, notes = reading.result(found)
        tables += kept
        skipped += notes
    return Run(name, tuple(tables), tuple(skipped))


class _Reading:
    """The files of one reference."""

    def __init__(self, settings: Settings, budget: limits.Budget, *, text: bool) -> None:
        self._settings = settings
        self._text = text
        self._budget = budget
        self._tables: list[Table] = []
        self._refusals: dict[str, EvalCompareError] = {}
        self._exports = _Exports()

    def read_all(self, sources: list[Source], *, mixed: bool, depth: int) -> None:
        """Among other files, one that is not results is set aside. A broken one is an error."""
        has_usual_files = any(is_readable(source.name) for source in sources)
        for source in sorted(sources, key=_main_files_first):
            if self._exports.holds(source.name):
                continue
            try:
                if mixed and not is_readable(source.name):
                    self._read_unusual(source, depth, is_meant=not has_usual_files)
                else:
                    self._read(source, depth)
            except EvalCompareError as error:
                if not mixed or not _is_other_file(source, error):
                    raise
                self._refusals[source.name] = error

    def _read_unusual(self, source: Source, depth: int, *, is_meant: bool) -> None:
        is_text = source.name.lower().endswith(".txt")
        if is_meant and (is_text or source.read()[:100].lstrip().startswith((b"{", b"[", b"<"))):
            self._read(source, depth)
        else:
            problem = f"{quote(source.name)} is a kind of file that is not read."
            raise EvalCompareError("unrecognised", problem, _FORMATS)

    def _read(self, source: Source, depth: int) -> None:
        document = Document(source, self._budget, wants_text=self._text)
        if document.kind != "zip" or registry.reader_for(document, self._settings):
            tables = registry.read_tables(document, self._settings)
            self._tables += tables
            for exports_beside in registry.EXPORTS_BESIDE:
                self._exports.add(exports_beside(tables[0]))
            return
        if depth >= limits.NESTED_ARCHIVES:
            what = f"{limits.NESTED_ARCHIVES} archives inside one another"
            raise limits.too_large(source.name, what, "Unpack it first.")
        archive = document.archive
        if "[Content_Types].xml" in archive.members:
            problem = f"{quote(source.name)} is an Office file, which is not read."
            raise EvalCompareError("unrecognised", problem, "Save it as CSV.")
        archive.refuse_escapes()
        names = filter(may_hold_results, sorted(archive.members))
        members = [_member(archive, source.name, name) for name in names]
        self.read_all(members, mixed=True, depth=depth + 1)

    def result(self, found: Found) -> tuple[list[Table], list[str]]:
        """The tables to compare, and a sentence for each file that was set aside."""
        holds = self._exports.holds
        tables = [table for table in self._tables if not holds(table.file)]
        refusals = [error for file, error in self._refusals.items() if not holds(file)]
        notes = [refusal.problem for refusal in refusals]
        for pooled in registry.POOLED:
            tables, set_aside = pooled(tables)
            notes += set_aside
        if len({table.file for table in tables}) == 1 and not refusals and not found.mixed:
            return tables, notes
        if refusals and all(map(folders.holds_settings, tables)):
            raise refusals[0]
        if not tables:
            problem = f"There are no result files in {quote(found.name)}."
            fix = "Check that the eval step writes there, and see docs/formats.md for what is read."
            raise EvalCompareError("not-found", problem, fix)
        tables, set_aside = folders.arrange(tables)
        return tables, notes + set_aside


class _Exports:
    """The files and folders in which tools repeat what their main file says."""

    def __init__(self) -> None:
        self._paths: set[str] = set()
        self._globs: dict[str, set[str]] = {}

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            folder, name = posixpath.split(path)
            if "*" in name:
                self._globs.setdefault(folder, set()).add(name)
            else:
                self._paths.add(path)

    def holds(self, path: str) -> bool:
        while path.strip("/"):
            folder, name = posixpath.split(path)
            globs = self._globs.get(folder, ())
            if path in self._paths or any(fnmatchcase(name, glob) for glob in globs):
                return True
            path = folder
        return False


def _main_files_first(source: Source) -> tuple[int, bool]:
    return source.name.count("/"), ".json" not in source.name


def _is_other_file(source: Source, error: EvalCompareError) -> bool:
    """Whether an error says that a file is not results, and not that its results are broken."""
    has_extension = "." in posixpath.basename(source.name)
    if error.code == "unreadable" and not has_extension:
        return not source.read()[:100].lstrip().startswith(b"{")
    return error.code == "unrecognised"


def _member(archive: Archive, archive_name: str, name: str) -> Source:
    def sibling(other: str) -> Source | None:
        beside = posixpath.join(posixpath.dirname(name), other)
        return _member(archive, archive_name, beside) if beside in archive.members else None

    return Source(f"{archive_name}/{name}", partial(archive.read, name), sibling, is_charged=True)
