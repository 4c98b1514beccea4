"""Cutting a file between its records. A span of a plain file is a byte range, not the bytes."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TypeVar

from gq_dist.errors import InputError
from gq_dist.formats.files import File, explained, not_text

# The first end of a record at or after a position, or None if the bytes so far hold none.
Boundary = Callable[[bytes, int], int | None]
T = TypeVar("T")

SCALE = 1.0  # of every piece's size; tests shrink it
_BLOCK_BYTES = 1 << 16
_HEAD_BYTES = 1 << 22
HEAD_LINES = 200
_MOST_SPANS = 1024  # in a piece
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")


@dataclass(frozen=True)
class Span:
    file: File
    encoding: str = "utf-8"
    start: int = 0
    stop: int | None = None  # None for the whole file
    first_line: int = 1
    last: bool = True
    data: bytes | None = None  # where a worker could not seek to it

    @property
    def size(self) -> int:
        return self.file.unpacked_size() if self.stop is None else self.stop - self.start

    @property
    def whole(self) -> bool:
        return self.start == 0 and self.last

    def read(self) -> bytes:
        if self.data is not None:
            return self.data
        if self.stop is None:
            return self.file.read()
        with self.file.open() as stream:
            stream.seek(self.start)
            if len(data := stream.read(self.size)) < self.size:
                raise InputError(f"{self.file.label} changed while it was being read.")
        return data

    def text(self, data: bytes | None = None) -> str:
        """With every line ending as a line feed."""
        with explained(self.file.label):
            text = (self.read() if data is None else data).decode(self.encoding)
        if "\0" in text:
            raise not_text(self.file.label)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text.removeprefix("\ufeff")

    def place(self, line: int) -> str:
        return f"{self.file.label}, line {line}"

    def truncated(self, sign: str) -> InputError:
        return InputError(f"{self.file.label} seems to be truncated: {sign}.")


def scaled(size: int) -> int:
    return max(1, int(size * SCALE))


def ending_with(pattern: re.Pattern[bytes]) -> Boundary:
    def boundary(data: bytes, position: int) -> int | None:
        return found.end() if (found := pattern.search(data, position)) else None

    return boundary


line_end = ending_with(_LINE_END)


def count_lines(data: bytes) -> int:
    returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + returns


def blocks(
    file: File, encoding: str = "utf-8", size: int = _BLOCK_BYTES
) -> Generator[bytes, None, None]:
    """The file's bytes; text in another encoding comes as UTF-8."""
    done = 0
    with file.open() as stream:
        text = None if encoding == "utf-8" else io.TextIOWrapper(stream, encoding, newline="")
        while block := text.read(size).encode() if text else stream.read(size):
            done += len(block)
            if not file.seekable:
                file.check_expansion(done)
            yield block
            if file.seekable and not text:
                stream.seek(done)  # the readers of a file in fsspec's memory share one position


def cut(file: File, encoding: str, size: int, boundary: Boundary = line_end) -> Iterator[Span]:
    """Spans of a little over `size` bytes. A small file is one span, and is not opened."""
    if file.unpacked_size() <= scaled(size) and (not file.compression or file.size < 1 << 14):
        return iter([Span(file, encoding)])
    ranges = file.seekable and encoding == "utf-8"
    return cut_blocks(file, blocks(file, encoding), size, boundary, ranges)


def cut_blocks(
    file: File, stream: Iterator[bytes], size: int, boundary: Boundary, ranges: bool = False
) -> Iterator[Span]:
    size = scaled(size)
    data, start, line, wanted = b"", 0, 1, size + size // 16 + 1
    while True:
        data, ended = _filled(data, stream, wanted)
        end = boundary(data, size) if len(data) > size else None
        if (end is None or end == len(data)) and not ended:
            file.check_record(len(data) - size)
            wanted = len(data) + len(data) // 4 + 1
            continue
        end = end or len(data)
        part, data, wanted = data[:end], data[end:], size + size // 16 + 1
        last = ended and not data
        yield Span(file, "utf-8", start, start + end, line, last, None if ranges else part)
        if last:
            return
        start, line = start + end, line + count_lines(part)


def _filled(data: bytes, stream: Iterator[bytes], wanted: int) -> tuple[bytes, bool]:
    parts, size = [data], len(data)
    while size < wanted and (block := next(stream, None)) is not None:
        parts.append(block)
        size += len(block)
    return b"".join(parts), size < wanted


def head(file: File, stream: Iterator[bytes], lines: int = HEAD_LINES) -> tuple[list[str], bool]:
    """The first whole lines of the UTF-8 blocks in `stream`, and whether they are all."""
    data, ended = b"", False
    with closing(stream):  # type: ignore[type-var]
        while not ended and count_lines(data) <= (lines if len(data) < _HEAD_BYTES else 2):
            file.check_record(len(data))
            data, ended = _filled(data, stream, 2 * len(data) + 1)
    if not ended:
        data = data[: max(data.rfind(b"\n"), data.rfind(b"\r"))]
    found = Span(file).text(data).split("\n", lines + 1)
    return found[: lines + 1], ended and len(found) <= lines + 1


def contents(spans: Iterable[Span]) -> Iterator[tuple[Span, bytes]]:
    """Each span with its bytes. A zip is opened once for all of its members."""
    with ExitStack() as stack:
        path, archive = None, None
        for span in spans:
            if span.stop is not None or span.file.member is None:
                yield span, span.read()
                continue
            if span.file.path is not path:
                stack.close()
                with explained(span.file.label):
                    path, archive = span.file.path, stack.enter_context(span.file.path.open("rb"))
            yield span, span.file.read(archive)


def bundled(items: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[tuple[T, ...]]:
    """Runs of items that together make a piece."""
    run: list[T] = []
    total = 0
    for item in items:
        run.append(item)
        if (total := total + size_of(item)) >= scaled(size) or len(run) == _MOST_SPANS:
            yield tuple(run)
            run, total = [], 0
    if run:
        yield tuple(run)
