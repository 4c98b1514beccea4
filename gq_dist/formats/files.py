"""A file on its own or in a zip, perhaps compressed, with a clear error if it cannot be read."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from gq_dist.errors import InputError

MAX_RECORD_BYTES = 1 << 28  # of anything that is parsed in one go
MAX_EXPANSION = 500  # of packed data that unpacks to more than a record
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, struct.error
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of a zip member's name and extra field


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # within its folder or zip
    label: str  # for messages
    size: int
    member: zipfile.ZipInfo | None = None

    @classmethod
    def at(cls, path: Path, label: str | None = None, name: str | None = None) -> File:
        label = label or path.name
        with explained(label):
            return cls(path.absolute(), name or path.name, label, path.stat().st_size)

    @cached_property
    def compression(self) -> str:
        return next((end for end in _UNPACKERS if self.name.lower().endswith(end)), "")

    @cached_property
    def plain_name(self) -> str:
        """The name that it would have if it were not compressed."""
        return self.name[: len(self.name) - len(self.compression)]

    @cached_property
    def suffix(self) -> str:
        _, dot, end = self.plain_name.rpartition("/")[2].rpartition(".")
        return f".{end.lower()}" if dot else ""

    @property
    def stem(self) -> str:
        return self.plain_name[: len(self.plain_name) - len(self.suffix)].rpartition("/")[2]

    @property
    def seekable(self) -> bool:
        return self.member is None and not self.compression

    def unpacked_size(self) -> int:
        """An estimate: gzip records only the size of its last member, modulo 4 GiB."""
        if self.compression == ".gz" and self.member is None and self.size > 1 << 14:
            with explained(self.label), self.path.open("rb") as stored, suppress(OSError):
                stored.seek(-4, 2)
                return max(self.size, struct.unpack("<I", stored.read())[0])
        return self.size * (5 if self.compression else 1)

    def check_expansion(self, unpacked: int) -> None:
        check_expansion(
            self.label, self.member.compress_size if self.member else self.size, unpacked
        )

    def check_start(self) -> None:
        """Unpack the first bytes, so that a file past the limit is refused before any parsing."""
        if not self.compression or (self.compression == ".gz" and self.size < 1 << 17):
            return
        with self._stored(None) as stored:
            start = stored.read(MAX_RECORD_BYTES // MAX_EXPANSION)
        unpacked, stream = 0, _UNPACKERS[self.compression](io.BytesIO(start))
        with stream, suppress(OSError, *_DAMAGE):
            while block := stream.read(1 << 20):
                check_expansion(self.label, len(start), unpacked := unpacked + len(block))

    @contextmanager
    def open(self, archive: IO[bytes] | None = None) -> Iterator[IO[bytes]]:
        """Its unpacked bytes. `archive` is its zip, if that is open already."""
        with self._stored(archive) as stored:
            if not self.compression:
                yield stored
                return
            with _UNPACKERS[self.compression](stored) as stream:
                yield stream

    @contextmanager
    def _stored(self, archive: IO[bytes] | None) -> Iterator[IO[bytes]]:
        with explained(self.label), ExitStack() as stack:
            stream: Any = archive or stack.enter_context(self.path.open("rb"))
            yield stack.enter_context(member_stream(stream, self.member)) if self.member else stream

    def read(self, archive: IO[bytes] | None = None) -> bytes:
        blocks, size = [], 0
        self.check_record(self.size)
        with self.open(archive) as stream:
            while block := stream.read(min(self.size + 4096, 1 << 24)):
                self.check_record(size := size + len(block))
                blocks.append(block)
        return b"".join(blocks)

    def check_record(self, size: int) -> None:
        if size > MAX_RECORD_BYTES:
            raise InputError(
                f"{self.label} has a record of over {MAX_RECORD_BYTES >> 20:,} MiB, which is the "
                "limit for what is parsed in one go."
            )


def check_expansion(label: str, packed: int, unpacked: int) -> None:
    if unpacked > max(MAX_RECORD_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{label} unpacks to over {MAX_EXPANSION} times its size, which is the limit. If that "
            "is as it should be, unpack it first."
        )


def member_stream(archive: Any, member: zipfile.ZipInfo) -> IO[bytes]:
    """`ZipFile` would read the whole directory again, for each piece of a zip of many files."""
    archive.seek(member.header_offset)
    archive.seek(sum(_LOCAL_HEADER.unpack(archive.read(_LOCAL_HEADER.size))), 1)
    return zipfile.ZipExtFile(archive, "r", member)  # type: ignore[return-value]


@contextmanager
def explained(label: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise not_text(label, error) from None
    except _DAMAGE as error:
        raise InputError(f"{label} is truncated or damaged: {error}.") from None
    except NotImplementedError as error:
        raise InputError(f"Cannot unpack {label}: {error}. Unzip it first.") from None
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror or error}.") from None


def not_text(label: str, error: UnicodeError | None = None) -> InputError:
    encoding, cause = "UTF-8", str(error or "it holds zero bytes")
    if isinstance(error, UnicodeDecodeError):
        encoding = "UTF-8" if error.encoding == "utf-8" else "such"
        cause = f"it holds the byte 0x{error.object[error.start]:02x}"
    return InputError(
        f"{label} is not {encoding} text ({cause}). Save it as UTF-8, or name its encoding: "
        'Excel\'s "CSV" is --encoding cp1252 in western Europe and America, and its "Unicode text" '
        "is --encoding utf-16."
    )
