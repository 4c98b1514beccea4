"""SD files and molfiles. RDKit reads each molecule, and its data fields are metadata."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gq_dist.formats.chemistry import SmilesParser, may_be_salt, one_line, require_rdkit
from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected, check_order
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, file_ids, ids_from
from gq_dist.formats.spans import Span, blocks, bundled, contents, cut, ending_with, head
from gq_dist.formats.tables.cells import ID_NAMES, best_column
from gq_dist.graphs.convert.columns import metadata_of
from gq_dist.graphs.convert.molecules import PARENT_COLUMN, SMILES_COLUMN, MoleculeCollector
from gq_dist.graphs.limits import MAX_ORDER

_TITLE = "title"
_PIECE_BYTES = 1 << 22
_HEAD_LINES = 2000
_MOST_ATOMS = 4 * MAX_ORDER  # hydrogens included
_BOUNDARY = ending_with(re.compile(rb"[\r\n]\$\$\$\$[ \t]*(?:\r?\n|\r(?=[^\n]))"))
_SEPARATOR = re.compile(r"\n\$\$\$\$[ \t]*(?=\n|\Z)")
_END = "\nM  END"
_FIELD = re.compile(r"\n>[^\n<]*<([^\n]*)>[^\n>]*((?:\n(?!>[^\n]*<)[^\n]+)*)")
_COUNTS = re.compile(r"(?m)^[ \d]{6,}V[23]000")
_V3000_COUNTS = re.compile(r"M  V30 COUNTS +(\d+)")


class _Record(NamedTuple):
    line: int
    block: str
    fields: dict[str, str]


def open_files(files: Sequence[File], options: ReadOptions) -> FileSource:
    require_rdkit(files[0].label)
    id_field = options.id_field or _id_field(files[0], options.encoding)

    def jobs() -> Iterator[SDFPiece]:
        ids = file_ids(files)
        spans = (s for file in files for s in cut(file, options.encoding, _PIECE_BYTES, _BOUNDARY))
        for run in bundled(spans, lambda span: span.size, _PIECE_BYTES):
            names = [ids[span.file.name] for span in run]
            yield SDFPiece(run, names, id_field is None, options.keep_salts)

    return FileSource(
        files, f"SDF, {ids_from(id_field, 'titles, or else position')}", jobs, id_field
    )


def _id_field(file: File, encoding: str) -> str | None:
    """The data field that names the first records, if their titles do not."""
    lines, ended = head(file, blocks(file, encoding), _HEAD_LINES)
    records = list(_records("\n".join(lines), 1))
    records = records if ended else records[:-1] or records
    titles = {record.fields[_TITLE] for record in records}
    if not records or (titles != {""} and (len(titles) > 1 or len(records) == 1)):
        return None
    names = [name for name in records[0].fields if name != _TITLE]
    return None if (found := best_column(names, ID_NAMES)) is None else names[found]


def _records(text: str, line: int) -> Iterator[_Record]:
    for at, record in enumerate(_SEPARATOR.split(text)):
        record = record[1:] if at else record
        if record.strip():
            block, end, data = record.partition(_END)
            block = _with_three_header_lines(block)
            fields = {_TITLE: block.partition("\n")[0].strip()}
            for name, value in _FIELD.findall(data):
                taken = name in (SMILES_COLUMN, PARENT_COLUMN) or name in fields
                fields[f"{name} field" if taken else name] = value.strip()
            yield _Record(line, block + end, fields)
        line += record.count("\n") + 2


def _with_three_header_lines(block: str) -> str:
    """Editors drop a blank title, and add blank lines between records."""
    if not (counts := _COUNTS.search(block, 0, 2000)):
        return block
    surplus = block.count("\n", 0, counts.start()) - 3
    if surplus <= 0:
        return "\n" * -surplus + block
    *above, rest = block.split("\n", surplus)
    return block if "".join(above).strip() else rest


@dataclass(frozen=True)
class SDFPiece:
    spans: Sequence[Span]
    file_ids: Sequence[str]
    titles_as_ids: bool
    keep_salts: bool

    @property
    def size(self) -> int:
        return sum(span.size for span in self.spans)

    def parse(self) -> Parsed:
        require_rdkit(self.spans[0].file.label)
        from rdkit import Chem, rdBase

        parser, molecules = SmilesParser(), MoleculeCollector()
        ids, rows, positions, rejected = [], [], [], []
        with rdBase.BlockLogs():
            for position, (span, (line, block, fields), name) in enumerate(self._records()):
                try:
                    molecule = _molecule(block)
                    row = {SMILES_COLUMN: (smiles := Chem.MolToSmiles(molecule))}
                    if not self.keep_salts and may_be_salt(smiles):
                        molecule, parent = parser.parent(smiles, molecule)
                        row |= {PARENT_COLUMN: parent} if parent else {}
                except BadRecord as reason:
                    rejected.append(Rejected(span.place(line), str(reason)))
                    continue
                molecules.add(molecule)
                title = fields.pop(_TITLE) if self.titles_as_ids or not fields[_TITLE] else ""
                ids.append(title or name)
                rows.append(row | fields)
                positions.append(position)
        table = replace(molecules.table(ids), metadata=metadata_of(rows))
        return Parsed.of(table, positions, rejected)

    def _records(self) -> Iterator[tuple[Span, _Record, str]]:
        """With the name that a record gets if it has no title."""
        for (span, data), file_id in zip(contents(self.spans), self.file_ids, strict=True):
            text = span.text(data)
            records = list(_records(text, span.first_line))
            alone = span.whole and len(records) == 1
            ending = text[-200:].rstrip().endswith(("$$$$", _END)) or (
                text.endswith("\n\n") and records and records[-1].block.endswith(_END)
            )
            if records and not alone and not ending:
                raise span.truncated(f"the record at line {records[-1].line} is not ended by $$$$")
            for record in records:
                yield span, record, file_id if alone else ""


def _molecule(block: str) -> Any:
    from rdkit import Chem

    if not block.endswith(_END):
        raise BadRecord("the molfile has no line 'M  END', so it seems to be truncated")
    if (counts := _V3000_COUNTS.search(block, 0, 2000)) and float(counts[1]) > _MOST_ATOMS:
        check_order(int(counts[1][:18]))
    try:
        if (molecule := Chem.MolFromMolBlock(block)) is None:
            if (raw := Chem.MolFromMolBlock(block, sanitize=False)) is not None:
                Chem.SanitizeMol(raw)
            raise BadRecord("RDKit cannot parse the molfile")
    except (ValueError, RuntimeError) as error:
        raise BadRecord(f"RDKit rejects the molecule: {one_line(error)}") from None
    check_order(molecule.GetNumHeavyAtoms())
    if not molecule.GetNumAtoms():
        raise BadRecord("the record has no structure")
    return molecule
