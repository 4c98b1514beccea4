"""Choosing a writer by the file's name."""

import gzip
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected
from gq_dist.formats.writing import matrices, molecules, networks
from gq_dist.formats.writing.records import Record, records_of
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.table import GraphTable

Graphs = GraphBatch | GraphTable
Writer = Callable[[Iterable[Any], IO[bytes]], None]


class Format(NamedTuple):
    holds: Literal["networks", "molecules", "matrices"]
    write: Writer
    suffix: str
    packing: str = ""


_FORMATS = {
    each.suffix: each
    for each in (
        Format("networks", networks.write_graphml, ".graphml"),
        Format("networks", networks.write_json, ".json"),
        Format("networks", networks.write_json_lines, ".jsonl"),
        Format("molecules", molecules.write_sdf, ".sdf"),
        Format("molecules", molecules.write_smiles, ".smi"),
        Format("molecules", molecules.write_table, ".csv"),
        Format("matrices", matrices.write_npy, ".npy"),
        Format("matrices", matrices.write_npz, ".npz"),
    )
}
_MATRIX_TABLE = Format("matrices", matrices.write_table, ".csv")
_LONGEST_MEMBER_NAME = 100


@dataclass
class Written:
    """How many graphs were written, and those that the format cannot hold."""

    count: int = 0
    skipped: list[Rejected] = field(default_factory=list)


def format_of(name: Path, of_molecules: bool = False) -> Format:
    """A `.csv` is a table of SMILES for molecules, and otherwise a matrix."""
    plain = name.name.lower()
    packing = next((ending for ending in (".gz", ".zip") if plain.endswith(ending)), "")
    suffix = "." + plain.removesuffix(packing).rpartition(".")[2]
    if suffix not in _FORMATS:
        raise InputError(
            f"{name} must end in one of {', '.join(_FORMATS)}. Add .gz to compress it, or .zip "
            "for an archive with one file a graph."
        )
    if suffix == ".npz" and packing:
        raise InputError(f"An .npz file is a compressed archive already; leave {packing} off.")
    found = _MATRIX_TABLE if suffix == ".csv" and not of_molecules else _FORMATS[suffix]
    return found._replace(packing=packing)


def write_graphs(
    graphs: Graphs | Iterable[Graphs], path: Path, *, name: Path | None = None
) -> Written:
    """Write to `path`, in the format that the suffix of `name`, or else its own, stands for."""
    batches = [graphs] if isinstance(graphs, GraphBatch | GraphTable) else graphs
    records = chain.from_iterable(records_of(_table(batch)) for batch in batches)
    if (first := next(records, None)) is None:
        raise InputError("There are no graphs to write.")
    chosen, written = format_of(name or path, molecules.has_elements(first)), Written()
    items = _items(chain([first], records), chosen, written)
    with path.open("wb") as stored:
        if chosen.packing == ".zip":
            _write_archive(items, chosen, stored)
        else:
            # Without a name and a time, equal graphs give equal bytes.
            packed = chosen.packing and gzip.GzipFile("", "wb", 6, stored, mtime=0)
            with packed or nullcontext(stored) as file:
                chosen.write(items, file)  # type: ignore[arg-type]
    return written


def _table(graphs: Graphs) -> GraphTable:
    if isinstance(graphs, GraphTable):
        return graphs
    if graphs.table is None:
        raise InputError("These graphs have no raw values; gq.write decodes them first.")
    return graphs.table


def _items(records: Iterable[Record], chosen: Format, written: Written) -> Iterator[Any]:
    """What the format's writer takes: records, or molecules with their records."""
    for record in records:
        try:
            item = molecules.Molecule.of(record) if chosen.holds == "molecules" else record
        except molecules.NoMolecule as reason:
            written.skipped.append(Rejected(f"graph {record.id}", str(reason)))
        else:
            written.count += 1
            yield item
    if not written.count:
        raise InputError(
            f"No graph forms a valid molecule; {written.skipped[0]}. "
            "A .graphml or .json file holds any graph."
        )


def _write_archive(items: Iterable[Any], chosen: Format, stored: IO[bytes]) -> None:
    taken: set[str] = set()
    with zipfile.ZipFile(stored, "w") as archive:
        for position, item in enumerate(items):
            stem = re.sub(r"^[.]|[^\w.-]", "_", item.id)[:_LONGEST_MEMBER_NAME]
            while not stem or stem.casefold() in taken:
                stem += f"_{position}"
            taken.add(stem.casefold())
            entry = zipfile.ZipInfo(stem + chosen.suffix)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                chosen.write([item], member)
