"""A graph of elements and bonds as an RDKit molecule."""

from collections.abc import Callable, Iterator
from itertools import chain, combinations, islice
from typing import Any

from gq_dist.formats.writing.records import Record, Values
from gq_dist.graphs.naming import ELEMENTS, names_a_bond, names_a_charge, names_an_element

_BONDS_BY_ORDER = {"1": "SINGLE", "2": "DOUBLE", "3": "TRIPLE", "1.5": "AROMATIC"}
_MOST_PLACEMENTS = 2048


class NoMolecule(Exception):
    """Why a graph is not a valid molecule."""


def has_elements(record: Record) -> bool:
    symbols = [_value(values, names_an_element, "") for values in record.vertices]
    return record.origin == "molecule" or (bool(symbols) and ELEMENTS.issuperset(symbols))


def built(chem: Any, record: Record) -> Any:
    """The sanitised molecule. Hydrogens fill the free valences."""
    from rdkit import rdBase

    if not record.vertices:
        raise NoMolecule("it has no atoms")
    if record.directed:
        raise NoMolecule("it is directed")
    with rdBase.BlockLogs():
        return _with_ring_hydrogens(chem, _skeleton(chem, record))


def _skeleton(chem: Any, record: Record) -> Any:
    molecule = chem.RWMol()
    for values in record.vertices:
        if (symbol := _value(values, names_an_element, "")) not in ELEMENTS:
            raise NoMolecule(f"{symbol!r} is no element" if symbol else "a vertex has no element")
        atom = chem.Atom(symbol)
        try:
            atom.SetFormalCharge(int(_value(values, names_a_charge, "0")))
        except (ValueError, OverflowError):
            raise NoMolecule("a formal charge is not a small whole number") from None
        molecule.AddAtom(atom)
    for i, j, values in record.edges:
        label = _value(values, names_a_bond, "1")
        if (kind := chem.BondType.names.get(_BONDS_BY_ORDER.get(label, label.upper()))) is None:
            raise NoMolecule(f"{label!r} is no bond type")
        if i == j or molecule.GetBondBetweenAtoms(i, j):
            raise NoMolecule("it has a loop or parallel edges")
        molecule.AddBond(i, j, kind)
    return molecule


def _value(values: Values, fits: Callable[[str], bool], default: str) -> str:
    found = next((value for name, value in values.items() if fits(name)), default)
    return f"{found:g}" if isinstance(found, float) else str(found)


def _with_ring_hydrogens(chem: Any, skeleton: Any) -> Any:
    """A graph does not say which aromatic nitrogens carry a hydrogen, as pyrrole's does."""
    aromatic = [bond.GetIdx() for bond in skeleton.GetBonds() if bond.GetIsAromatic()]
    for placement in islice(_placements(skeleton), _MOST_PLACEMENTS):
        molecule = chem.Mol(skeleton)
        for index in placement:
            molecule.GetAtomWithIdx(index).SetNumExplicitHs(1)
        try:
            chem.SanitizeMol(molecule)
        except chem.KekulizeException:
            continue
        except chem.MolSanitizeException as error:
            if placement:
                continue
            raise NoMolecule(f"RDKit rejects it: {' '.join(str(error).split())}") from None
        if all(molecule.GetBondWithIdx(index).GetIsAromatic() for index in aromatic):
            return molecule
    raise NoMolecule("its aromatic bonds do not form aromatic rings")


def _placements(skeleton: Any) -> Iterator[tuple[int, ...]]:
    """The sets of atoms that could carry one, the smallest first."""
    free = [
        atom.GetIdx()
        for atom in skeleton.GetAtoms()
        if atom.GetIsAromatic() and atom.GetDegree() == 2 and atom.GetSymbol() in ("N", "P")
    ]
    return chain.from_iterable(combinations(free, size) for size in range(len(free) + 1))
