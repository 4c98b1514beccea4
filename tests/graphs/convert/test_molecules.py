from pathlib import Path

import pytest

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert import molecules
from gq_dist.graphs.convert.objects import to_table

Chem = pytest.importorskip("rdkit.Chem")

UNUSUAL = [
    "",
    "[13CH3:4]c1ccccc1",
    "[13CH3-]",
    "F/C=C/[C@H](N)O",
    "N->[Fe+2]",
    "*C",
    "[CH3]",
    "[2H]C([2H])O",
    "[H][H]",
    "[Mo]$[Mo]",
    "C" * 255,
    "C" * 300 + "[O-]",
]


def asked_of_rdkit(molecule):
    atoms = [atom for atom in molecule.GetAtoms() if atom.GetAtomicNum() != 1]
    number = {atom.GetIdx(): i for i, atom in enumerate(atoms)}
    bonds = [
        (sorted(number[end] for end in ends), str(bond.GetBondType()).lower())
        for bond in molecule.GetBonds()
        if set(ends := (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())) <= set(number)
    ]
    return [(atom.GetSymbol(), str(atom.GetFormalCharge())) for atom in atoms], bonds


def found_in(table):
    element, charge = (table.vertex_columns[name].tolist() for name in ("element", "charge"))
    bonds = zip(table.edges.tolist(), table.edge_columns["bond"].tolist(), strict=True)
    return list(zip(element, charge, strict=True)), list(bonds)


def test_bulk_decoding_agrees_with_asking_rdkit():
    from rdkit import RDConfig

    lines = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().splitlines()[::5]
    parsed = map(Chem.MolFromSmiles, [line.split()[0] for line in lines] + UNUSUAL)
    given = [molecule for molecule in parsed if molecule is not None]
    given += [Chem.AddHs(molecule) for molecule in given[:20]]
    table = to_table(given)
    for index, molecule in enumerate(given):
        assert found_in(table.take([index])) == asked_of_rdkit(molecule)


def test_plain_molecules_take_the_bulk_route(monkeypatch):
    """If this fails, RDKit has changed its binary form: reading is still right, but slow."""
    monkeypatch.delattr(molecules, "_walk")
    to_table([Chem.MolFromSmiles(s) for s in ("c1cc[nH]c1", "C[C@H](N)C(=O)[O-]", "[13CH3]C#N")])


def test_a_kekule_form_is_the_same_graph_with_the_promised_length():
    kekule = Chem.MolFromSmiles("C1=CC=CC=C1O", sanitize=False)
    first, second = GraphBatch([kekule, Chem.MolFromSmiles("c1ccccc1O")])
    assert (first.to_dense() == second.to_dense()).all()
    assert (first.to_dense() ** 2).sum() == 7 + 2 * 7


def test_atoms_keep_their_index_as_a_name_only_where_hydrogens_shift_them():
    table = to_table([Chem.MolFromSmiles("[2H]CO"), Chem.MolFromSmiles("CO[2H]")])
    assert table.vertex_names.tolist() == ["1", "2", None, None]


def test_an_impossible_molecule_is_refused():
    with pytest.raises(InputError, match=r"Graph 0: .*valence"):
        to_table([Chem.MolFromSmiles("C(C)(C)(C)(C)C", sanitize=False)])
