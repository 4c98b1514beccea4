"""Where a file of molecules keeps its SMILES and its ids, judged from its first lines."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gq_dist.errors import InputError

SPACES = " "  # as a separator: any run of white space
_SEPARATORS = (",", "\t", ";", "|", SPACES)
_TRIED_ROWS = 20

# Column names as lower-case words, the best first.
_SMILES_NAMES = (
    r"smiles",
    r"(canonical|isomeric|connectivity) ?smiles",
    r".*smiles.*",
    r"smi|mol|molecule|structure",
)
_SYNONYMS = 1  # columns that match this entry all spell the same molecule
_ID_NAMES = (
    r"id|identifier",
    r"(mol|molecule|compound|cmpd|cpd|chembl|zinc|catalog|molecule chembl) ?id|(pubchem )?cid",
    r"((mol|molecule|compound) ?)?name|title",
    r".* id",
    r"index",
)
_FIRST_CELL = re.compile(r'\s*"?([^\s,;"]+)"?([,;]?)')


@dataclass(frozen=True)
class Layout:
    separator: str
    names: tuple[str, ...] = ()  # of the columns; none without a header
    smiles_column: int = 0
    id_column: int | None = 1
    skipped_lines: int = 0  # the header and what stands above it

    def cells(self, line: str) -> list[str]:
        if self.separator == SPACES:
            return self._words(line)
        if '"' in line:
            return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        return line.split(self.separator)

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


def find_layout(
    lines: Sequence[str], is_smiles: Callable[[str], bool], label: str, is_table: bool
) -> Layout:
    """The last line that names a SMILES column before the molecules start is the header."""
    header = None
    for number, line in enumerate(lines):
        if header and _holds_smiles(header, line, is_smiles):
            break
        first = _FIRST_CELL.match(line)
        starts_with_smiles = bool(first and is_smiles(first[1]))
        following = [row for row in lines[number + 1 :] if row.strip()][:_TRIED_ROWS]
        found = _header(line, following, is_smiles)
        if found and not (starts_with_smiles and found.separator == SPACES):
            header = replace(found, skipped_lines=number + 1)
        elif first and starts_with_smiles and not header and not (is_table and _is_prose(line)):
            return Layout(first[2] or SPACES)
    if header:
        _refuse_rivals(header, label)
        return header
    if not is_table:
        return Layout(SPACES)
    shown = next((line.strip() for line in lines if line.strip()), None)
    if shown is None:
        raise InputError(f"{label} is empty.")
    raise InputError(
        f"{label} has no column named SMILES; it starts with {shown[:80]!r}. Tables are read as "
        "molecules, so name the column that holds them SMILES."
    )


def _is_prose(line: str) -> bool:
    """A title may well start with a word that is also a molecule: "I", "CO", "NO"."""
    return "\t" not in line and len(re.split("[,;]", line)[0].split()) > 2


def _header(line: str, following: list[str], is_smiles: Callable[[str], bool]) -> Layout | None:
    """The line as a header, under the separator that best fits the rows that follow it."""
    candidates = []
    for separator in _SEPARATORS:
        cells = line.split() if separator == SPACES else Layout(separator).cells(line)
        names = tuple(cell.strip() for cell in cells)
        rank, columns = _best_columns(names, _SMILES_NAMES)
        if not columns:
            continue
        ids = [i for i in _best_columns(names, _ID_NAMES)[1] if i not in columns]
        layout = Layout(separator, names, columns[0], ids[0] if ids else None)
        fitting = sum(_holds_smiles(layout, row, is_smiles) for row in following)
        # A title that mentions SMILES in passing has no rows to back it.
        if fitting or rank == 0:
            candidates.append(((fitting, separator != SPACES, -rank, len(names)), layout))
    return max(candidates, key=lambda entry: entry[0])[1] if candidates else None


def _holds_smiles(layout: Layout, line: str, is_smiles: Callable[[str], bool]) -> bool:
    cells = layout.cells(line)
    return len(cells) > layout.smiles_column and is_smiles(cells[layout.smiles_column].strip())


def _best_columns(names: Sequence[str], patterns: Sequence[str]) -> tuple[int, list[int]]:
    """The first pattern that any name matches, and the columns that do."""
    words = [" ".join(re.findall(r"[^\W_]+", name.lower())) for name in names]
    for rank, pattern in enumerate(patterns):
        if columns := [i for i, name in enumerate(words) if re.fullmatch(pattern, name)]:
            return rank, columns
    return len(patterns), []


def _refuse_rivals(header: Layout, label: str) -> None:
    rank, columns = _best_columns(header.names, _SMILES_NAMES)
    if len(columns) > 1 and rank != _SYNONYMS:
        rivals = " and ".join(repr(header.names[column]) for column in columns)
        raise InputError(
            f"{label}, line {header.skipped_lines}: the columns {rivals} could each hold the "
            "molecules. Name the one to read SMILES, and no other."
        )
