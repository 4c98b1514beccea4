"""SMILES files, and tables with a SMILES column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from gq_dist.formats.chemistry import SmilesParser, may_be_salt, require_rdkit
from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, bundles
from gq_dist.formats.smiles_layout import Layout, layout_of
from gq_dist.formats.tables.cells import distinct_names
from gq_dist.formats.tables.table import Chunk, Table
from gq_dist.graphs.convert.molecules import PARENT_COLUMN, SMILES_COLUMN, MoleculeCollector
from gq_dist.graphs.table import Categories

_PIECE_RECORDS = 8192
_MOST_PIECE_BYTES = 1 << 23


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    require_rdkit(files[0].label)
    first = Table(files[0], options)
    layout = layout_of(first)
    line_bytes = sum(map(len, first.head)) // len(first.head)
    size = min(_PIECE_RECORDS * max(line_bytes, 16), _MOST_PIECE_BYTES)

    def jobs() -> Iterator[SmilesPiece]:
        for file in files:
            table = first if file is files[0] else Table(file, options)
            own = layout if table is first else layout_of(table)
            for chunk in table.chunks(own, size):
                yield SmilesPiece(file.label, chunk, own, options.keep_salts)

    return FileSource(files, layout.describe(), lambda: bundles(jobs(), size // 2))


@dataclass(frozen=True)
class SmilesPiece:
    label: str
    chunk: Chunk
    layout: Layout
    keep_salts: bool

    @property
    def size(self) -> int:
        return self.chunk.size

    def parse(self) -> Parsed:
        require_rdkit(self.label)
        from rdkit import rdBase

        parser, molecules = SmilesParser(), MoleculeCollector()
        rows, positions, parents, rejected = [], [], [], []
        # Judged beforehand: a regular expression between calls to RDKit slows them by a fifth.
        records = [
            (line, cells, smiles, not self.keep_salts and may_be_salt(smiles))
            for line, cells in self.chunk.records()
            for smiles in [self.layout.smiles(cells)]
        ]
        with rdBase.BlockLogs():
            for position, (line, cells, smiles, reducible) in enumerate(records):
                try:
                    if fault := self.layout.fault(cells):
                        raise BadRecord(fault)
                    molecule, parent = parser.molecule(smiles), None
                    if reducible:
                        molecule, parent = parser.parent(smiles, molecule)
                except BadRecord as reason:
                    rejected.append(Rejected(self.chunk.place(line), str(reason)))
                    continue
                molecules.add(molecule)
                rows.append(cells[: len(self.layout.names) or None])
                positions.append(position)
                parents.append(parent or "")
        columns = [list(map(str.strip, column)) for column in zip_longest(*rows, fillvalue="")]
        at = self.layout.id_column
        ids = [""] * len(rows) if at is None or at >= len(columns) else columns[at]
        table = replace(molecules.table(ids), metadata=self._metadata(columns, parents))
        parsed = Parsed.of(table, positions, rejected)
        return parsed.with_blank_ids() if at is not None and self.layout.names else parsed

    def _metadata(self, columns: list[list[str]], parents: list[str]) -> dict[str, Categories]:
        layout = self.layout
        given = [*layout.names, *[""] * (len(columns) - len(layout.names))]
        names = distinct_names(given, (SMILES_COLUMN, PARENT_COLUMN))
        values: dict[str, Sequence[str]] = {
            SMILES_COLUMN: columns[layout.smiles_column] if columns else []
        }
        for at, column in enumerate(columns):
            if at not in (layout.smiles_column, layout.id_column) and (given[at] or any(column)):
                values[names[at]] = layout.values(at, column)
        if any(parents):
            values[PARENT_COLUMN] = parents
        return {name: Categories.of_texts(list(column)) for name, column in values.items()}
