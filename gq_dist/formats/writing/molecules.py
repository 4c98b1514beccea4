"""Graphs as SMILES and SDF, where they form a valid molecule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from gq_dist.errors import InputError
from gq_dist.formats.writing.building import NoMolecule, built, has_elements
from gq_dist.formats.writing.cells import write_rows
from gq_dist.formats.writing.records import Record, records_of
from gq_dist.graphs.convert.molecules import SMILES_COLUMN
from gq_dist.graphs.table import GraphTable

__all__ = ["Molecule", "NoMolecule", "has_elements", "smiles_of"]


class Molecule(NamedTuple):
    id: str
    smiles: str
    metadata: dict[str, str]

    @classmethod
    def of(cls, record: Record) -> Molecule:
        """A record that was read from SMILES keeps them, with their stereo and their salts."""
        metadata = dict(record.metadata)
        smiles = metadata.pop(SMILES_COLUMN, "") or _chem().MolToSmiles(built(_chem(), record))
        return cls(record.id, smiles, metadata)


def smiles_of(table: GraphTable) -> list[str | None]:
    """The SMILES of each graph, or None for one that forms no valid molecule."""
    found: list[str | None] = []
    for record in records_of(table):
        try:
            found.append(Molecule.of(record).smiles)
        except NoMolecule:
            found.append(None)
    return found


def write_smiles(molecules: Iterable[Molecule], file: IO[bytes]) -> None:
    for molecule in molecules:
        file.write(f"{molecule.smiles}\t{_one_line(molecule.id)}\n".encode())


def write_table(molecules: Iterable[Molecule], file: IO[bytes]) -> None:
    write_rows(_rows(iter(molecules)), file)


def _rows(molecules: Iterator[Molecule]) -> Iterator[list[str]]:
    first = next(molecules)
    yield ["id", SMILES_COLUMN, *(f"{name}_" if name == "id" else name for name in first.metadata)]
    for molecule in chain([first], molecules):
        if molecule.metadata.keys() != first.metadata.keys():
            raise InputError(f"Graphs {first.id} and {molecule.id} have other metadata columns.")
        yield [molecule.id, molecule.smiles, *map(molecule.metadata.__getitem__, first.metadata)]


def write_sdf(molecules: Iterable[Molecule], file: IO[bytes]) -> None:
    """RDKit lays each molecule out in the plane."""
    chem = _chem()
    for molecule in molecules:
        if (parsed := chem.MolFromSmiles(molecule.smiles)) is None:
            raise InputError(f"The SMILES of graph {molecule.id} is not valid: {molecule.smiles}")
        parsed.SetProp("_Name", _sdf_line(molecule.id))
        for name, value in molecule.metadata.items():
            if value:
                parsed.SetProp(_one_line(name), _sdf_line(value))
        file.write(chem.SDWriter.GetText(parsed).encode())


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _sdf_line(text: str) -> str:
    """A line that starts with four dollar signs would end the record."""
    return " " * text.startswith("$$$$") + _one_line(text)


def _chem() -> Any:
    try:
        from rdkit import Chem
    except ImportError:
        raise InputError("Writing molecules needs RDKit: pip install 'gq_dist[chem]'.") from None
    return Chem
