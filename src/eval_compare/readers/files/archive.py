"""Zip archives, read in memory and within limits."""

import copy
import io
import sys
import zipfile
import zlib
from pathlib import PurePosixPath

from eval_compare.errors import EvalCompareError, quote
from eval_compare.readers.files import limits

_ZSTANDARD = 93
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    RuntimeError,
)


class Archive:
    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        # Listing is the slow part, so count the directory's entries before zipfile does.
        if len(data) > 46 * limits.MEMBERS and data.count(b"PK\x01\x02") > limits.MEMBERS:
            raise limits.too_large(
                name, f"{limits.MEMBERS:,} archive members", "Split the run into several files."
            )
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _BROKEN as error:
            raise self._broken(error) from None
        # Where a name occurs twice, the last is the one that counts.
        self.members = {
            info.filename: info for info in self._zip.infolist() if not info.filename.endswith("/")
        }
        if sum(info.file_size for info in self.members.values()) > limits.UNPACKED_BYTES:
            what = f"{limits.UNPACKED_BYTES >> 30} GiB for an unpacked archive"
            raise limits.too_large(name, what, "Put only the result files into it.")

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
        limits.check_size(f"{self._name}/{member}", info.file_size)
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
        """zipfile stops after a member's first frame, and Inspect writes several."""
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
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
