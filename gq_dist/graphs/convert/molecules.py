"""RDKit molecules as a table of heavy atoms and the bonds between them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.convert.checks import about_graph, as_ids, check_order
from gq_dist.graphs.table import Categories, GraphTable


def molecule_table(molecules: Sequence[Any], first_id: int) -> GraphTable:
    """Sanitising a copy perceives aromaticity, so that a Kekulé form gives the same graph."""
    from rdkit import Chem, rdBase

    sanitized, ids = [], []
    for position, molecule in enumerate(molecules, first_id):
        copy = Chem.Mol(molecule, quickCopy=True)
        with about_graph(position), rdBase.BlockLogs():
            check_order(copy.GetNumHeavyAtoms())
            try:
                Chem.SanitizeMol(copy)
            except Chem.MolSanitizeException as error:
                raise InputError(f"RDKit cannot sanitise the molecule: {error}") from None
        sanitized.append(copy)
        name = molecule.GetProp("_Name").strip() if molecule.HasProp("_Name") else ""
        ids.append(name or position)
    return sanitized_table(sanitized, ids)


def sanitized_table(molecules: Iterable[Any], ids: Iterable[object]) -> GraphTable:
    vertex_offsets, edge_offsets = [0], [0]
    elements, charges, bonds, ends, indices = [], [], [], [], []
    shifted = False
    for molecule in molecules:
        number: dict[int, int] = {}
        for index in range(molecule.GetNumAtoms()):
            atom = molecule.GetAtomWithIdx(index)
            if atom.GetAtomicNum() != 1:
                shifted = shifted or index != len(number)
                number[index] = len(number)
                elements.append(atom.GetSymbol())
                charges.append(str(atom.GetFormalCharge()))
                indices.append(str(index))
        for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
            pair = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            if pair[0] in number and pair[1] in number:
                ends.append(sorted(number[end] for end in pair))
                bonds.append(str(bond.GetBondType()).lower())
        vertex_offsets.append(len(elements))
        edge_offsets.append(len(bonds))
    return GraphTable(
        np.array(vertex_offsets, np.int64),
        np.array(edge_offsets, np.int64),
        np.array(ends, np.int32).reshape(-1, 2),
        np.zeros(len(vertex_offsets) - 1, np.bool_),
        as_ids(ids),
        {"element": Categories.of(elements), "charge": Categories.of(charges)},
        {"bond": Categories.of(bonds)},
        Categories.of(indices) if shifted else None,
        origin="molecule",
    )
