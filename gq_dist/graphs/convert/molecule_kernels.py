"""Atoms and bonds from the bytes of RDKit's `Mol.ToBinary`.

Asking RDKit for each atom and bond from Python costs several times what parsing does. Only plain
molecules in the one known layout are decoded here; the caller asks RDKit for the rest.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gq_dist.graphs.ragged import Integers
from gq_dist.jit import inline, kernel

_LAYOUT = 16  # RDKit's major version of the binary form
_LAYOUT_AT, _ATOM_COUNT_AT, _BOND_COUNT_AT, _ATOMS_TAG_AT = 8, 20, 24, 29
_ATOMS_TAG, _BONDS_TAG = 0x01, 0x0B
_MOST_IN_A_BYTE = 255

_PLAIN_ATOM = 0x60  # aromatic, no implicit hydrogens; other flags announce further records
_CHARGE, _ISOTOPE, _KNOWN_FIELDS = 0x002, 0x100, 0x1FE
_PLAIN_BOND = 0x6C  # aromatic, conjugated, and the two below
_HAS_TYPE, _HAS_DIRECTION = 0x08, 0x04
_SINGLE = 1

Bytes = NDArray[np.uint8]


class Structures(NamedTuple):
    """Many molecules in flat arrays, hydrogens included."""

    atom_offsets: Integers
    bond_offsets: Integers
    elements: NDArray[np.int32]
    charges: NDArray[np.int32]
    ends: NDArray[np.int32]
    bond_types: NDArray[np.int32]


@kernel
def decode(data: Bytes, offsets: Integers, found: Structures, decoded: NDArray[np.bool_]) -> None:
    """Fill in the molecules that can be decoded, and mark them. `found` brings its offsets."""
    for molecule in range(len(decoded)):
        binary = data[offsets[molecule] : offsets[molecule + 1]]
        decoded[molecule] = False
        if _header_is_known(binary, found, molecule):
            at = _read_atoms(binary, found, molecule)
            decoded[molecule] = at > 0 and _read_bonds(binary, at, found, molecule)


@inline
def _word(binary: Bytes, at: int) -> int:
    value = 0
    for byte in range(4):
        value |= np.int64(binary[at + byte]) << 8 * byte  # type: ignore[assignment]
    return value


@inline
def _header_is_known(binary: Bytes, found: Structures, molecule: int) -> bool:
    atoms = found.atom_offsets[molecule + 1] - found.atom_offsets[molecule]
    bonds = found.bond_offsets[molecule + 1] - found.bond_offsets[molecule]
    return (
        len(binary) > _ATOMS_TAG_AT
        and max(atoms, bonds) <= _MOST_IN_A_BYTE
        and _word(binary, _LAYOUT_AT) == _LAYOUT
        and _word(binary, _ATOM_COUNT_AT) == atoms
        and _word(binary, _BOND_COUNT_AT) == bonds
        and binary[_ATOMS_TAG_AT] == _ATOMS_TAG
    )


@inline
def _read_atoms(binary: Bytes, found: Structures, molecule: int) -> int:
    """Where the bonds start, or 0. An atom is its element, flags, a mask and the masked fields."""
    at = _ATOMS_TAG_AT + 1
    for atom in range(found.atom_offsets[molecule], found.atom_offsets[molecule + 1]):
        if at + 7 > len(binary):
            return 0
        fields = _word(binary, at + 2)
        if binary[at + 1] & ~_PLAIN_ATOM or fields & ~_KNOWN_FIELDS:
            return 0
        found.elements[atom] = binary[at]
        found.charges[atom] = np.int8(binary[at + 6]) if fields & _CHARGE else 0
        at += 10 if fields & _ISOTOPE else 6
        for bit in range(8):
            at += fields >> bit & 1
    return at + 1 if at < len(binary) and binary[at] == _BONDS_TAG else 0


@inline
def _read_bonds(binary: Bytes, at: int, found: Structures, molecule: int) -> bool:
    """A bond is its two atoms, flags, and then its type and direction if they are flagged."""
    atoms = found.atom_offsets[molecule + 1] - found.atom_offsets[molecule]
    for bond in range(found.bond_offsets[molecule], found.bond_offsets[molecule + 1]):
        if at + 4 > len(binary):
            return False
        flags = binary[at + 2]
        if flags & ~_PLAIN_BOND or max(binary[at], binary[at + 1]) >= atoms:
            return False
        found.ends[bond, 0] = binary[at]
        found.ends[bond, 1] = binary[at + 1]
        found.bond_types[bond] = np.int64(binary[at + 3]) if flags & _HAS_TYPE else _SINGLE
        at += 3 + (flags & _HAS_TYPE != 0) + (flags & _HAS_DIRECTION != 0)
    return True
