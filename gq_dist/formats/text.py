"""Text files, with a clear error for those that cannot be read."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gq_dist.errors import InputError

_BLOCK_CHARACTERS = 1 << 16
_LONGEST_LINE = 1 << 24


@contextmanager
def open_text(file: Path | zipfile.Path, label: str) -> Iterator[IO[str]]:
    """UTF-8, perhaps gzipped, with or without a byte-order mark and with any line ending."""
    try:
        with file.open("rb") as stored:
            binary: Any = (
                gzip.GzipFile(fileobj=stored) if file.name.lower().endswith(".gz") else stored
            )
            with io.TextIOWrapper(binary, encoding="utf-8-sig") as text:
                yield text
    except UnicodeDecodeError as error:
        raise InputError(
            f"{label} is not UTF-8 text (it holds the byte 0x{error.object[error.start]:02x}). "
            'Save it as UTF-8; in Excel, that is "CSV UTF-8".'
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{label} is truncated or damaged: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror or error}.") from None


def read_line(text: IO[str], label: str) -> str:
    line = text.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise InputError(f"{label} has a line of over {_LONGEST_LINE:,} characters.")
    return line


def read_block(text: IO[str], label: str) -> str:
    """Some whole lines, or nothing at the end."""
    return text.read(_BLOCK_CHARACTERS) + read_line(text, label)
