"""RDKit molecules as a table of heavy atoms and the bonds between them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gq_dist.errors import InputError
from gq_dist.graphs.convert.checks import about_graph, as_ids, check_order
from gq_dist.graphs.convert.columns import metadata_of
from gq_dist.graphs.convert.molecule_kernels import Structures, decode
from gq_dist.graphs.ragged import offsets_of, owners
from gq_dist.graphs.table import Categories, GraphTable

SMILES_COLUMN = "smiles"  # metadata: the molecule as it was given
PARENT_COLUMN = "parent_smiles"  # metadata: what it was reduced to, if it was
_HYDROGEN = 1


def molecule_table(molecules: Sequence[Any], first_id: int, smiles: bool = False) -> GraphTable:
    """Sanitising a copy perceives aromaticity, so that a Kekulé form gives the same graph."""
    from rdkit import Chem, rdBase

    collected, ids, properties = MoleculeCollector(), [], []
    for position, molecule in enumerate(molecules, first_id):
        copy = Chem.Mol(molecule, quickCopy=True)
        with about_graph(position), rdBase.BlockLogs():
            check_order(copy.GetNumHeavyAtoms())
            try:
                Chem.SanitizeMol(copy)
            except Chem.MolSanitizeException as error:
                raise InputError(f"RDKit cannot sanitise the molecule: {error}") from None
        collected.add(copy)
        name = molecule.GetProp("_Name").strip() if molecule.HasProp("_Name") else ""
        ids.append(name or position)
        properties.append({key: molecule.GetProp(key) for key in molecule.GetPropNames()})
        if smiles:
            written = Chem.MolToSmiles(Chem.RemoveHs(copy))
            properties[-1] = {SMILES_COLUMN: written} | properties[-1]
    return replace(collected.table(ids), metadata=metadata_of(properties))


class MoleculeCollector:
    """Keeps sanitised molecules as bytes, a hundredth of their size, and converts them at once."""

    def __init__(self) -> None:
        self._binaries: list[bytes] = []
        self._atom_counts: list[int] = []
        self._bond_counts: list[int] = []

    def add(self, molecule: Any) -> None:
        self._binaries.append(molecule.ToBinary(0))  # without properties
        self._atom_counts.append(molecule.GetNumAtoms())
        self._bond_counts.append(molecule.GetNumBonds())

    def table(self, ids: Iterable[object]) -> GraphTable:
        from rdkit import Chem

        found, names = _without_hydrogens(self._structures())
        return GraphTable(
            found.atom_offsets,
            found.bond_offsets,
            np.stack([np.minimum(*found.ends.T), np.maximum(*found.ends.T)], axis=1),
            np.zeros(len(self._binaries), np.bool_),
            as_ids(ids),
            {
                "element": _labelled(found.elements, Chem.GetPeriodicTable().GetElementSymbol),
                "charge": _labelled(found.charges, str),
            },
            {"bond": _labelled(found.bond_types, lambda n: str(Chem.BondType.values[n]).lower())},
            names,
            origin="molecule",
        )

    def _structures(self) -> Structures:
        from rdkit import Chem

        atom_offsets, bond_offsets = offsets_of(self._atom_counts), offsets_of(self._bond_counts)
        atoms, bonds = atom_offsets[-1], bond_offsets[-1]
        shapes = atoms, atoms, (bonds, 2), bonds
        found = Structures(atom_offsets, bond_offsets, *(np.empty(s, np.int32) for s in shapes))
        data = np.frombuffer(bytearray().join(self._binaries), np.uint8)
        decoded = np.empty(len(self._binaries), np.bool_)
        decode(data, offsets_of(list(map(len, self._binaries))), found, decoded)
        for index in np.flatnonzero(~decoded).tolist():
            _walk(Chem.Mol(self._binaries[index]), found, index)
        return found


def _walk(molecule: Any, found: Structures, index: int) -> None:
    for row, atom in enumerate(molecule.GetAtoms(), found.atom_offsets[index]):
        found.elements[row], found.charges[row] = atom.GetAtomicNum(), atom.GetFormalCharge()
    for row, bond in enumerate(molecule.GetBonds(), found.bond_offsets[index]):
        found.ends[row] = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        found.bond_types[row] = int(bond.GetBondType())


def _without_hydrogens(found: Structures) -> tuple[Structures, Categories | None]:
    """The heavy atoms. In a molecule whose numbers shift, they are named by their RDKit index."""
    heavy = found.elements != _HYDROGEN
    if heavy.all():
        return found, None
    heavy_before = offsets_of(heavy)
    first = found.atom_offsets[owners(found.bond_offsets), None]
    kept = heavy[first + found.ends].all(axis=1)
    reduced = Structures(
        heavy_before[found.atom_offsets],
        offsets_of(kept)[found.bond_offsets],
        found.elements[heavy],
        found.charges[heavy],
        (heavy_before[first + found.ends] - heavy_before[first])[kept].astype(np.int32),
        found.bond_types[kept],
    )
    owner = owners(reduced.atom_offsets)
    indices = np.flatnonzero(heavy) - found.atom_offsets[owner]
    moved = indices != np.arange(len(owner)) - reduced.atom_offsets[owner]
    if not moved.any():
        return reduced, None
    codes = np.where(np.isin(owner, owner[moved]), indices, -1).astype(np.int32)
    return reduced, Categories(codes, tuple(map(str, range(codes.max() + 1))))


def _labelled(numbers: NDArray[np.int32], label: Callable[[int], str]) -> Categories:
    least = int(numbers.min(initial=0))
    used = np.bincount(numbers - least) > 0
    codes = (np.cumsum(used, dtype=np.int32) - 1)[numbers - least]
    return Categories(codes, tuple(label(least + n) for n in np.flatnonzero(used).tolist()))
