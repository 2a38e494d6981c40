"""Zip archives and gzip files, read in memory and within limits."""

import copy
import gzip
import io
import sys
import zipfile
import zlib
from pathlib import PurePosixPath

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93
_ENTRY_BYTES = 46
_PIECE_BYTES = 1 << 20
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    RuntimeError,
)


def gunzip(name: str, data: bytes, budget: limits.Budget) -> bytes:
    """gzip declares no size that can be trusted, so a first pass measures it and keeps nothing."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            size = 0
            while piece := stream.read(_PIECE_BYTES):
                size += len(piece)
                limits.check(name, limits.FILE, size)
                budget.charge(name, limits.BYTES, len(piece))
            stream.seek(0)
            return stream.read(size)
    except _BROKEN as error:
        problem = f"{quote(name)} is a gzip file that is cut off or damaged: {quote(error)}."
        raise EvalCompareError("unreadable", problem, "Write or download it again.") from None


class Archive:
    def __init__(self, name: str, data: bytes, budget: limits.Budget) -> None:
        self._name = name
        # Listing is the slow part, so count the directory's entries before zipfile does.
        if len(data) > _ENTRY_BYTES * limits.MEMBERS.most:
            limits.check(name, limits.MEMBERS, data.count(b"PK\x01\x02"))
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _BROKEN as error:
            raise self._broken(error) from None
        entries = self._zip.infolist()
        budget.charge(name, limits.MEMBERS, len(entries))
        budget.charge(name, limits.BYTES, sum(entry.file_size for entry in entries))
        # Where a name occurs twice, the last is the one that counts.
        self.members = {
            entry.filename: entry for entry in entries if not entry.filename.endswith("/")
        }

    def refuse_escapes(self) -> None:
        for member in self.members:
            path = PurePosixPath(member.replace("\\", "/"))
            if path.is_absolute() or ".." in path.parts:
                problem = (
                    f"{quote(self._name)} has a member that points outside it: {quote(member)}."
                )
                raise EvalCompareError("unreadable", problem, "Pack it again with relative paths.")

    def read(self, member: str) -> bytes:
        info = self.members[member]
        limits.check(f"{self._name}/{member}", limits.FILE, info.file_size)
        try:
            if info.compress_type == _ZSTANDARD:
                return self._read_zstandard(info)
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"compression method {info.compress_type} is not supported")
            with self._zip.open(info) as stream:
                # Asking for the declared size bounds the work when the declaration lies.
                return stream.read(info.file_size + 1)
        except _BROKEN as error:
            raise self._broken(error) from None

    def _read_zstandard(self, info: zipfile.ZipInfo) -> bytes:
        """zipfile stops after a member's first frame, and a large member may have several."""
        packed = copy.copy(info)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
        del packed.CRC
        try:
            data: bytes = zstd.ZstdFile(io.BytesIO(self._zip.read(packed))).read(info.file_size + 1)
        except zstd.ZstdError as error:
            raise ValueError(error) from None
        if len(data) != info.file_size or zlib.crc32(data) != info.CRC:
            raise ValueError("a member does not match its checksum")
        return data

    def _broken(self, error: Exception) -> EvalCompareError:
        problem = f"{quote(self._name)} is a zip file that is cut off or damaged: {quote(error)}."
        return EvalCompareError("unreadable", problem, "Write or download it again.")
