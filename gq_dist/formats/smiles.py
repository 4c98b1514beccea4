"""SMILES files, and CSV or TSV tables with a SMILES column."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import IO

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.chemistry import BadMolecule, SmilesParser, may_be_salt, require_rdkit
from gq_dist.formats.interface import Parsed, Rejected
from gq_dist.formats.smiles_layout import SPACES, Layout, find_layout
from gq_dist.formats.text import open_text, read_block, read_line
from gq_dist.graphs.convert.molecules import MoleculeCollector
from gq_dist.graphs.table import Categories

LIST_SUFFIXES = (".smi", ".smiles", ".ism", ".can", ".cxsmiles")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SMILES_COLUMN = "smiles"  # metadata: the record as it was written
PARENT_COLUMN = "parent_smiles"  # metadata: what it was reduced to, if it was

PIECE_LINES = 8192
_PIECE_CHARACTERS = 1 << 23
_HEAD_LINES = 200
_MOST_LINES_IN_A_CELL = 1000


class SmilesSource:
    def __init__(self, path: Path, label: str, is_table: bool, keep_salts: bool) -> None:
        require_rdkit(label)
        from rdkit import rdBase

        self.files = [path]
        self._label, self._keep_salts = label, keep_salts
        with open_text(path, label) as text:
            head = [read_line(text, label).rstrip("\n") for _ in range(_HEAD_LINES)]
        if any("\0" in line for line in head):
            raise InputError(f"{label} is not UTF-8 text (it holds zero bytes). Save it as UTF-8.")
        try:
            with rdBase.BlockLogs():
                self._layout = find_layout(head, SmilesParser().is_valid, label, is_table)
        except csv.Error as error:
            raise InputError(f"{label} is not a table: {error}.") from None
        self.description = f"{label}: {self._layout.describe()}"

    def pieces(self) -> Iterator["SmilesPiece"]:
        with open_text(self.files[0], self._label) as text:
            for _ in range(self._layout.skipped_lines):
                text.readline()
            line = self._layout.skipped_lines + 1
            while lines := self._next_lines(text):
                yield SmilesPiece(self._label, line, lines, self._layout, self._keep_salts)
                line += lines.count("\n")

    def _next_lines(self, text: IO[str]) -> str:
        blocks, lines, size = [], 0, 0
        while lines < PIECE_LINES and size < _PIECE_CHARACTERS:
            if not (block := read_block(text, self._label)):
                break
            blocks.append(block)
            lines, size = lines + block.count("\n"), size + len(block)
        # A quoted cell may span lines, and must not be cut.
        quotes = sum(block.count('"') for block in blocks)
        for _ in range(_MOST_LINES_IN_A_CELL):
            if quotes % 2 == 0:
                break
            blocks.append(read_line(text, self._label))
            quotes += blocks[-1].count('"')
        return "".join(blocks)


@dataclass(frozen=True)
class SmilesPiece:
    label: str
    first_line: int
    text: str
    layout: Layout
    keep_salts: bool

    @property
    def key(self) -> str:
        return f"{self.first_line}+{len(self.text)}"

    def parse(self) -> Parsed:
        require_rdkit(self.label)
        from rdkit import rdBase

        parser, molecules = SmilesParser(), MoleculeCollector()
        rows, positions, parents, rejected = [], [], [], []
        # Judged beforehand: a regular expression between calls to RDKit slows them by a fifth.
        records = [
            (line, cells, smiles, not self.keep_salts and may_be_salt(smiles))
            for line, cells in self._records()
            for smiles in [self.layout.smiles(cells)]
        ]
        with rdBase.BlockLogs():
            for position, (line, cells, smiles, reducible) in enumerate(records):
                try:
                    self._check_shape(cells)
                    molecule, parent = parser.molecule(smiles), None
                    if reducible:
                        molecule, parent = parser.parent(smiles, molecule)
                except BadMolecule as reason:
                    rejected.append(Rejected(f"{self.label}, line {line}", str(reason)))
                    continue
                molecules.add(molecule)
                rows.append(cells)
                positions.append(position)
                parents.append(parent)
        columns = [list(map(str.strip, column)) for column in zip_longest(*rows, fillvalue="")]
        ids, unnamed = self._ids(columns, positions)
        table = replace(molecules.table(ids), metadata=self._metadata(columns, parents))
        return Parsed(table, np.array(unnamed, np.int64), rejected)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record's line and cells. One whose quotes do not close has no cells."""
        layout, lines = self.layout, self.text.split("\n")
        may_quote = layout.separator != SPACES
        blank = f' \t\xa0"{layout.separator}'
        done = 0
        while done < len(lines):
            line, number = lines[done], self.first_line + done
            done += 1
            # No SMILES starts with "#", but an id may.
            if not line.strip(blank) or (line[0] == "#" and layout.smiles_column == 0):
                continue
            try:
                if may_quote and line.count('"') % 2:
                    cells, length = self._spanning_cells(lines, done - 1)
                    done += length - 1
                else:
                    cells = layout.cells(line)
            except csv.Error:
                cells = []
            yield number, cells

    def _spanning_cells(self, lines: list[str], start: int) -> tuple[list[str], int]:
        window = range(start, min(start + _MOST_LINES_IN_A_CELL, len(lines)))
        reader = csv.reader(
            (lines[i] + "\n" for i in window),
            delimiter=self.layout.separator,
            skipinitialspace=True,
            strict=True,
        )
        return next(reader), reader.line_num

    def _check_shape(self, cells: list[str]) -> None:
        if not cells:
            raise BadMolecule("a quoted cell is not closed properly, or is too long")
        width = len(self.layout.names)
        if 0 < width < len(cells) and "".join(cells[width:]).strip():
            raise BadMolecule(f"it has {len(cells)} cells, and the header has {width}")

    def _ids(self, columns: list[list[str]], positions: list[int]) -> tuple[list[str], list[int]]:
        column = self.layout.id_column
        absent = column is None or column >= len(columns)
        ids = [""] * len(positions) if column is None or absent else columns[column]
        if column is not None and self.layout.names:
            return ids, [-1] * len(ids)  # a position could pass for another row's id
        return ids, [-1 if name else at for name, at in zip(ids, positions, strict=True)]

    def _metadata(
        self, columns: list[list[str]], parents: list[str | None]
    ) -> dict[str, Categories]:
        layout = self.layout
        values: dict[str, list] = {SMILES_COLUMN: columns[layout.smiles_column] if columns else []}
        for number, column in enumerate(columns):
            name = layout.names[number] if number < len(layout.names) else ""
            if number in (layout.smiles_column, layout.id_column) or not (name or any(column)):
                continue
            if not name or name in (SMILES_COLUMN, PARENT_COLUMN, *layout.names[:number]):
                name = f"{name} column {number + 1}".strip()
            values[name] = column
        if any(parents):
            values[PARENT_COLUMN] = parents
        return {name: Categories.of(v or None for v in column) for name, column in values.items()}
