"""Files of numbers whose lines correspond to those of other files, as in TUDataset and OGB."""

import io
import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.spans import Span, blocks, cut_blocks, line_end
from gq_dist.formats.tables.cells import plain_numbers
from gq_dist.graphs.convert.checks import out_of_range, range_problem
from gq_dist.graphs.limits import MAX_ATTRIBUTE_WIDTH
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Categories, Numbers, number_label

BLANK = " \t\r\n,;"
_SEPARATE_WIDTHS = range(4, 129)  # fewer numbers are coordinates, and more are an embedding
_BLOCK_BYTES = 1 << 20
_BLANK_LINE = re.compile(r"\n[ \t,;]*(?=\n)")
_IS_FILLED = ~np.isin(np.arange(256), list((BLANK + "\ufeff").encode()))
_STARTS_WITH_NUMBER = re.compile(r'"?[-+]?(\.?\d|nan|inf)', re.IGNORECASE)


@dataclass(frozen=True)
class Lines:
    """Some of the lines of one file. Blank ones do not count."""

    span: Span
    before: int

    @property
    def file(self) -> str:
        return self.span.file.label

    @cached_property
    def text(self) -> str:
        return _BLANK_LINE.sub("", f"\n{self.span.text()}\n")[1:]

    def problem(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.file}, row {self.before + row + 1}: {cause}.")

    def numbers(self) -> Numbers:
        if not self.text:
            return np.zeros((0, 1))
        text = self.text.rstrip() + "\n"
        separator = next((mark for mark in ";\t," if mark in text), None)
        if separator:
            text = text.replace(f"{separator}\n", "\n")
        if separator in (";", "\t") and "," in text:
            text = _with_points(text, separator)
        try:
            values = np.loadtxt(
                io.StringIO(text), delimiter=separator, ndmin=2, comments=None, quotechar='"'
            )
        except ValueError as error:
            raise self._first_unreadable(text, separator, error) from None
        if values.shape[1] > MAX_ATTRIBUTE_WIDTH:
            raise self.problem(0, f"it has more than {MAX_ATTRIBUTE_WIDTH:,} numbers")
        for row, column in np.argwhere(out_of_range(values))[:1]:
            raise self.problem(row, f"it {range_problem(values[row, column])}")
        return values + 0.0  # so that -0 and 0 are one value

    def integers(self, width: int, least: int) -> Integers:
        values = self.numbers() if self.text else np.zeros((0, width))
        if values.shape[1] != width:
            raise self.problem(0, f"it has {values.shape[1]} number(s), not {width}")
        for row, column in np.argwhere((values < least) | (values % 1 != 0) | (values > 2**53))[:1]:
            found = number_label(values[row, column].item())
            raise self.problem(row, f"graphs and vertices are numbered from {least}, not {found}")
        return values.astype(np.int64)

    def _first_unreadable(self, text: str, separator: str | None, error: ValueError) -> InputError:
        rows = [line.split(separator) for line in text.splitlines()]
        for row, cells in enumerate(rows):
            for cell in cells:
                try:
                    float(cell.strip().strip('"'))
                except ValueError:
                    return self.problem(row, f"{cell.strip()[:40]!r} is not a number")
            if len(cells) != len(rows[0]):
                cause = f"it has {len(cells)} number(s), and the row before has {len(rows[0])}"
                return self.problem(row, cause)
        return InputError(f"{self.file}: {error}")


def _with_points(text: str, separator: str) -> str:
    rows = ([cell.strip(" ,") for cell in line.split(separator)] for line in text.split("\n"))
    return "\n".join(separator.join(plain_numbers(cells, ",")) for cells in rows)


def categories(values: Numbers) -> Categories:
    distinct, codes = np.unique(values, return_inverse=True)
    return Categories(codes.astype(np.int32), tuple(map(number_label, distinct.tolist())))


def numbered(stem: str, count: int) -> list[str]:
    digits = len(str(count - 1))
    return [stem] if count == 1 else [f"{stem}_{i:0{digits}}" for i in range(count)]


def vector_columns(stem: str, values: Numbers) -> dict[str, Numbers]:
    parts = np.hsplit(values, values.shape[1]) if values.shape[1] in _SEPARATE_WIDTHS else [values]
    return dict(zip(numbered(stem, len(parts)), parts, strict=True))


def text_columns(stem: str, rows: list[str]) -> dict[str, Categories]:
    """Lines of labels, which keep their spelling."""
    cells = [re.split("[,;\t]", row.rstrip(BLANK)) for row in rows]
    return {
        name: Categories.of((row[i].strip(' "') or None) if i < len(row) else None for row in cells)
        for i, name in enumerate(numbered(stem, max(map(len, cells), default=0)))
    }


def _line_ends(data: bytes, blank_too: bool) -> Integers:
    """The position after each line."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends |= (codes == ord("\r")) & ~np.append(ends[1:], False)
    ends[-1:] = True
    found = np.flatnonzero(ends) + 1
    starts = np.append(0, found)[:-1]
    if blank_too or _IS_FILLED[codes[starts]].all():
        return found
    return found[np.logical_or.reduceat(_IS_FILLED[codes], starts)]


@dataclass(frozen=True)
class LineFile:
    file: File
    encoding: str
    each: str  # what it has a line for: "graph", "vertex" or "arc"
    blank_too: bool = False  # whether blank lines count

    def blocks(self) -> Iterator[Lines]:
        done = 0
        for span in self._spans():
            if count := len(_line_ends(span.read(), self.blank_too)):
                yield Lines(span, done)
            done += count

    def count(self) -> int:
        return sum(len(_line_ends(span.read(), self.blank_too)) for span in self._spans())

    def first(self) -> str:
        return next((lines.text.partition("\n")[0].strip() for lines in self.blocks()), "")

    def refuse_heading(self) -> None:
        if (first := self.first()) and not _STARTS_WITH_NUMBER.match(first):
            raise InputError(
                f"{self.file.label} starts with {first[:40]!r}, but it must hold only numbers; "
                "remove the heading."
            )

    def cut(self, counts: Integers) -> Generator[Lines, None, None]:
        """So many lines for each piece, and no line may be left."""
        ranges = self.file.seekable and self.encoding == "utf-8"
        spans, done, start = self._spans(), 0, 0
        data, ends = b"", np.zeros(0, np.int64)
        for piece, count in enumerate(counts.tolist(), 1):
            parts, lines, size = [data], [ends], len(data)
            while sum(map(len, lines)) < count + (piece == len(counts)) and (
                span := next(spans, None)
            ):
                parts.append(span.read())
                lines.append(_line_ends(parts[-1], self.blank_too) + size)
                self.file.check_record((size := size + len(parts[-1])) // 8)
            data, ends = b"".join(parts), np.concatenate(lines)
            if len(ends) < count or (piece == len(counts) and len(ends) > count):
                raise Mismatch(
                    f"{self.file.label} has {self.count():,} lines, but needs {counts.sum():,}, "
                    f"one for each {self.each}. Is a file truncated?"
                )
            stop = int(ends[count - 1]) if count else 0
            held = None if ranges else data[:stop]
            yield Lines(Span(self.file, "utf-8", start, start + stop, data=held), done)
            data, ends, start, done = data[stop:], ends[count:] - stop, start + stop, done + count

    def _spans(self) -> Iterator[Span]:
        return cut_blocks(self.file, blocks(self.file, self.encoding), _BLOCK_BYTES, line_end)


class Mismatch(InputError):
    """Files that should have corresponding lines differ in length."""


def cut_together(
    files: Mapping[str, LineFile], counts: Mapping[str, Integers]
) -> Iterator[dict[str, Lines]]:
    """Each piece's lines of each file."""
    with ExitStack() as stack:
        streams = [stack.enter_context(closing(f.cut(counts[f.each]))) for f in files.values()]
        for lines in zip(*streams, strict=True):
            yield dict(zip(files, lines, strict=True))
