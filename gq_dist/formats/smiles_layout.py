"""Where a file of molecules keeps its SMILES and its ids, judged from its first lines."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

from gq_dist.errors import InputError
from gq_dist.formats.chemistry import SmilesParser
from gq_dist.formats.tables.cells import ID_NAMES, best_columns, find_name, named_column
from gq_dist.formats.tables.dialect import SEPARATORS, SPACES, Dialect, Record
from gq_dist.formats.tables.table import Table
from gq_dist.formats.tables.whole import headed
from gq_dist.graphs.convert.checks import check_metadata
from gq_dist.graphs.limits import MAX_ATTRIBUTES

LIST_SUFFIXES = (".smi", ".smiles", ".ism", ".can", ".cxsmiles")
_TRIED_ROWS = 20

# Column names as lower-case words, the best first.
_SMILES_NAMES = (
    r"smiles",
    r"(canonical|isomeric|connectivity) ?smiles",
    r".*smiles.*",
    r"smi|mol|molecule|structure",
)
_SYNONYMS = 1  # columns that match this entry all spell the same molecule
_FIRST_CELL = re.compile(r'\s*"?([^\s,;"]+)"?([,;]?)')
_IsSmiles = Callable[[str], bool]


@dataclass(frozen=True)
class Layout(Dialect):
    smiles_column: int = 0
    id_column: int | None = 1

    def cells(self, line: str) -> list[str]:
        return self._words(line) if self.separator == SPACES else super().cells(line)

    def smiles(self, cells: list[str]) -> str:
        return cells[self.smiles_column].strip() if self.smiles_column < len(cells) else ""

    def fault(self, cells: Sequence[str]) -> str | None:
        if not self.names and len(cells) > MAX_ATTRIBUTES:
            return f"it has {len(cells):,} cells; without a header the limit is {MAX_ATTRIBUTES:,}"
        return super().fault(cells)

    def _words(self, line: str) -> list[str]:
        """The last column may hold spaces. Tabs after the SMILES separate further columns."""
        words = line.split(None, 1)
        if len(words) < 2:
            return words
        smiles, rest = words
        if rest[0] == "|" and (end := rest.find("|", 1)) > 0:  # a CXSMILES extension
            smiles, rest = f"{smiles} {rest[: end + 1]}", rest[end + 1 :].lstrip()
        if self.names:
            return [smiles, *rest.split(None, max(len(self.names) - 2, 0))]
        return [smiles, *rest.split("\t")]

    def describe(self) -> str:
        if not self.names:
            return "SMILES, each with its name or else its position as id"
        ids = "position" if self.id_column is None else f"column {self.names[self.id_column]!r}"
        return f"SMILES from column {self.names[self.smiles_column]!r}, ids from {ids}"


def names_smiles(rows: Sequence[Record]) -> bool:
    return any("smiles" in cell.lower() for _, cells in rows[:_TRIED_ROWS] for cell in cells)


def holds_molecules(table: Table) -> bool:
    if not find_spec("rdkit"):
        return False
    try:
        layout = layout_of(table)
    except InputError:
        return False
    # Letters that name vertices are molecules too.
    found = [layout.smiles(cells) for _, cells in layout.records(table.head)]
    return any(len(smiles) > 2 and SmilesParser().is_valid(smiles) for smiles in found)


def layout_of(table: Table) -> Layout:
    from rdkit import rdBase

    options, label = table.options, table.file.label
    try:
        with rdBase.BlockLogs():
            if wanted := options.smiles_field:
                layout = _told(table, wanted)
            else:
                layout = _found(table, SmilesParser().is_valid)
    except csv.Error as error:
        raise InputError(f"{label} is not a table: {error}.") from None
    check_metadata(len(layout.names))
    if options.id_field:
        layout = replace(layout, id_column=named_column(layout.names, options.id_field, label))
    # No SMILES starts with "#", but an id may.
    layout = replace(layout, comments="" if layout.smiles_column else "#")
    return layout.with_decimal(table.head, "." if table.has_names else options.decimal)


def _told(table: Table, wanted: str) -> Layout:
    dialect = headed(table, lambda names: find_name(names, wanted) is not None)
    column = named_column(dialect.names, wanted, table.file.label)
    layout = _layout(dialect.separator, dialect.names, [column])
    return replace(layout, skipped_lines=dialect.skipped_lines)


def _layout(separator: str, names: tuple[str, ...], columns: list[int]) -> Layout:
    others = ["" if at in columns else name for at, name in enumerate(names)]
    ids = best_columns(others, ID_NAMES)[1]
    return Layout(separator, names, smiles_column=columns[0], id_column=ids[0] if ids else None)


def _found(table: Table, is_smiles: _IsSmiles) -> Layout:
    """The last line that names a SMILES column before the molecules start is the header."""
    lines, label = table.head, table.file.label
    is_table = table.file.suffix not in LIST_SUFFIXES and table.options.format != "smiles"
    separators = (*SEPARATORS, SPACES) if table.is_text else ("\t",)
    header, backed = None, False
    for number, line in enumerate(lines):
        if header and backed and _holds_smiles(header, line, is_smiles):
            break
        following = [row for row in lines[number + 1 :] if row.strip()][:_TRIED_ROWS]
        found, fitting = _header(line, following, is_smiles, separators)
        plain = _headerless(line, following, is_smiles, is_table)
        if plain and not backed and not (fitting and found and found.separator != SPACES):
            return plain
        if found and (fitting or not backed):
            header, backed = replace(found, skipped_lines=number + 1), fitting > 0
    if header:
        _refuse_rivals(header, label)
        return header
    if not is_table:
        return Layout(SPACES)
    shown = next((line.strip() for line in lines if line.strip()), None)
    if shown is None:
        raise InputError(f"{label} is empty.")
    raise InputError(
        f"{label} has no column named SMILES; it starts with {shown[:80]!r}. Name the column "
        "that holds the molecules with --smiles."
    )


def _headerless(
    line: str, following: list[str], is_smiles: _IsSmiles, is_table: bool
) -> Layout | None:
    """The layout if this line is already a record."""
    first = _FIRST_CELL.match(line)
    if not first or not is_smiles(first[1]):
        return None
    layout = Layout(first[2] or SPACES)
    if not is_table:
        return layout
    # A title or a header may start with a word that is also a molecule: "I", "N", "CO".
    is_prose = "\t" not in line and len(re.split("[,;]", line)[0].split()) > 2
    fitting = sum(_holds_smiles(layout, row, is_smiles) for row in following)
    return layout if 2 * fitting >= len(following) and not is_prose else None


def _header(
    line: str, following: list[str], is_smiles: _IsSmiles, separators: Sequence[str]
) -> tuple[Layout | None, int]:
    """The line as a header under the separator that fits best, and how many rows back that."""
    candidates = []
    for separator in separators:
        cells = line.lstrip("#").split() if separator == SPACES else Layout(separator).cells(line)
        names = tuple(cell.strip() for cell in cells)
        rank, columns = best_columns(names, _SMILES_NAMES)
        if not columns:
            continue
        layout = _layout(separator, names, columns)
        fitting = [row for row in following if _holds_smiles(layout, row, is_smiles)]
        if separator == SPACES and layout.id_column is None:
            # Any title that mentions SMILES splits into words, so most rows must have as many.
            full = sum(len(layout.cells(row)) >= len(names) for row in fitting)
            fitting = fitting if 2 * full > len(following) else []
        if fitting or rank == 0:
            candidates.append(((len(fitting), separator != SPACES, -rank, len(names)), layout))
    if not candidates:
        return None, 0
    score, best = max(candidates, key=lambda entry: entry[0])
    return best, score[0]


def _holds_smiles(layout: Layout, line: str, is_smiles: _IsSmiles) -> bool:
    return is_smiles(layout.smiles(layout.cells(line)))


def _refuse_rivals(header: Layout, label: str) -> None:
    rank, columns = best_columns(header.names, _SMILES_NAMES)
    if len(columns) > 1 and rank != _SYNONYMS:
        rivals = " and ".join(repr(header.names[column]) for column in columns)
        raise InputError(
            f"{label}, line {header.skipped_lines}: the columns {rivals} could each hold the "
            "molecules. Name the one to read with --smiles."
        )
