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

    def smiles(self, cells: list[str]) -> str:
        return cells[self.smiles_column].strip() if self.smiles_column < len(cells) else ""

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
    header, backed = None, False
    for number, line in enumerate(lines):
        if header and backed and _holds_smiles(header, line, is_smiles):
            break
        following = [row for row in lines[number + 1 :] if row.strip()][:_TRIED_ROWS]
        found, fitting = _header(line, following, is_smiles)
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
        f"{label} has no column named SMILES; it starts with {shown[:80]!r}. Tables are read as "
        "molecules, so name the column that holds them SMILES."
    )


def _headerless(
    line: str, following: list[str], is_smiles: Callable[[str], bool], is_table: bool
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
    line: str, following: list[str], is_smiles: Callable[[str], bool]
) -> tuple[Layout | None, int]:
    """The line as a header under the separator that fits best, and how many rows back that."""
    candidates = []
    for separator in _SEPARATORS:
        cells = line.lstrip("#").split() if separator == SPACES else Layout(separator).cells(line)
        names = tuple(cell.strip() for cell in cells)
        rank, columns = _best_columns(names, _SMILES_NAMES)
        if not columns:
            continue
        ids = [i for i in _best_columns(names, _ID_NAMES)[1] if i not in columns]
        layout = Layout(separator, names, columns[0], ids[0] if ids else None)
        fitting = [row for row in following if _holds_smiles(layout, row, is_smiles)]
        if separator == SPACES and not ids:
            # Any title that mentions SMILES splits into words, so most rows must have as many.
            full = sum(len(layout.cells(row)) >= len(names) for row in fitting)
            fitting = fitting if 2 * full > len(following) else []
        if fitting or rank == 0:
            candidates.append(((len(fitting), separator != SPACES, -rank, len(names)), layout))
    if not candidates:
        return None, 0
    score, best = max(candidates, key=lambda entry: entry[0])
    return best, score[0]


def _holds_smiles(layout: Layout, line: str, is_smiles: Callable[[str], bool]) -> bool:
    return is_smiles(layout.smiles(layout.cells(line)))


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
