"""A sheet of an Excel workbook as tab-separated text, with a line for each row."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from gq_dist.errors import InputError
from gq_dist.formats.files import File, check_expansion, explained

SUFFIXES = (".xlsx", ".xlsm")
_MOST_ROWS = 1 << 20  # Excel's own limit
_ZERO_PADDED = re.compile(r"00+").fullmatch
_AS_SPACES = str.maketrans("\t\r\n", "   ")


def sheet_blocks(file: File, sheet: str | None) -> Iterator[bytes]:
    stream = io.BytesIO(file.read())
    try:
        with explained(file.label), zipfile.ZipFile(stream) as archive:
            check_expansion(file.label, file.size, sum(m.file_size for m in archive.infolist()))
        with closing(_opened(stream)) as book:
            rows = islice(_rows(_chosen(book, sheet, file.label)), _MOST_ROWS)
            while block := _next_block(rows):
                yield block
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part makes it raise
        raise InputError(f"{file.label} is not a whole Excel workbook: {error!r:.200}.") from None


def _opened(stream: io.BytesIO) -> Any:
    import openpyxl  # which refuses XML entities, since defusedxml is installed

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


def _next_block(rows: Iterator[Any]) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        # The last tab stands for the blank cells that end a row, which a sheet does not store.
        lines = ["\t".join(map(_text, row)) + "\t\n" for row in islice(rows, 256)]
    return "".join(lines).encode()


def _chosen(book: Any, wanted: str | None, label: str) -> Any:
    """The sheet that was named, or the only one that is shown and holds a table."""
    sheets = book.worksheets
    if wanted is not None:
        found = [sheet for sheet in sheets if sheet.title.lower() == wanted.lower()]
    elif len(found := [sheet for sheet in sheets if sheet.sheet_state == "visible"]) > 1:
        shapes = [_shape(sheet) for sheet in found]
        least = min((2, 2), max(shapes))
        found = [sheet for sheet, shape in zip(found, shapes, strict=True) if shape >= least]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise InputError(f"{label} has the sheets {titles}; name the one to read with --sheet.")
    return found[0]


def _shape(sheet: Any) -> tuple[int, int]:
    """Its filled columns and rows, up to two of each."""
    filled = [sum(c.value is not None for c in row) for row in islice(_rows(sheet), 50)]
    return min(2, max(filled, default=0)), min(2, sum(map(bool, filled)))


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would drop rows
    return sheet.iter_rows()


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        text = value.translate(_AS_SPACES)
        return '"' + text.replace('"', '""') + '"' if '"' in text else text
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) is int and _ZERO_PADDED(cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an id, as the sheet shows it
    return str(value)
