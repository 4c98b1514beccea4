"""Where vertices go. Points are complex numbers, and the same sketch always gets the same ones."""

from functools import cache
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from gq_dist.drawing.sketch import Sketch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers

Points = NDArray[np.complex128]

BOND_ANGLE = np.pi / 6  # chemists draw bonds at multiples of this
_SWEEPS, _SMALL, _POWERS = 80, 200, 40
_STRIDE = 1.7  # overshooting each sweep's move saves sweeps
_APART = 0.8  # edges between pieces that nothing joins
_RDKIT_BOND = 1.5
_LARGEST_DEPICTED = 200  # RDKit's search for a layout without overlaps grows steeply


def layout(sketch: Sketch) -> Points:
    """Its own coordinates, or a layout with edges of length about 1. NaN for what is not drawn."""
    drawn = np.flatnonzero(sketch.drawn_vertices)
    points = np.full(sketch.order, np.nan, np.complex128)
    if sketch.coordinates is not None:
        points[drawn] = sketch.coordinates[drawn] @ np.array([1, 1j])
    elif len(drawn):
        ends = np.searchsorted(drawn, sketch.ends[sketch.skeleton])
        depict = sketch.kind == "molecule" and len(drawn) <= _LARGEST_DEPICTED and _has_rdkit()
        points[drawn] = (_depicted if depict else _in_pieces)(len(drawn), ends)
    return points


def turned_like(points: Points, targets: Points, step: float) -> Points:
    """Turned in steps, and mirrored if that helps, to lie like the targets that are not NaN."""
    both = ~np.isnan(points + targets)
    if both.sum() < 2:
        return points
    own, wanted = points[both] - points[both].mean(), targets[both] - targets[both].mean()
    straight, mirrored = (own.conj() * wanted).sum(), (own * wanted).sum()
    if abs(mirrored) > abs(straight):
        points, straight = points.conj(), mirrored
    return points * np.exp(1j * step * np.round(np.angle(straight) / step))


@cache
def _has_rdkit() -> bool:
    return find_spec("rdkit") is not None


def _depicted(order: int, ends: Integers) -> Points:
    """A chemist's layout. It needs only the skeleton, so a mean need not be a valid molecule."""
    from rdkit import Chem
    from rdkit.Chem import rdDepictor

    skeleton, atom = Chem.RWMol(), Chem.Atom(0)
    for _ in range(order):
        skeleton.AddAtom(atom)
    for a, b in ends.tolist():
        skeleton.AddBond(a, b, Chem.BondType.SINGLE)
    rdDepictor.Compute2DCoords(skeleton, canonOrient=False, forceRDKit=True)
    points = skeleton.GetConformer().GetPositions() @ np.array([1, 1j, 0]) / _RDKIT_BOND
    turns = np.exp(1j * BOND_ANGLE * np.arange(6))[:, None] * points
    return turns[np.maximum(np.ptp(turns.real, axis=1), 1.2 * np.ptp(turns.imag, axis=1)).argmin()]


def _in_pieces(order: int, ends: Integers) -> Points:
    """Each connected piece by itself, set in rows from the largest down."""
    hops, points = _hops(order, ends), np.zeros(order, np.complex128)
    firsts = np.isfinite(hops).argmax(axis=1)
    pieces = sorted((np.flatnonzero(firsts == each) for each in np.unique(firsts)), key=len)[::-1]
    boxes = []
    for piece in pieces:
        # The power lets paths bend a little, and rings come out round.
        own = _levelled(_least_stress(hops[np.ix_(piece, piece)] ** 0.85))
        points[piece] = own - complex(own.real.min(), own.imag.max())
        boxes.append((np.ptp(own.real) + _APART, np.ptp(own.imag) + _APART))
    width = max(boxes[0][0], sum(w * h for w, h in boxes) ** 0.5) + _APART / 2
    x = top = bottom = 0.0
    for piece, (wide, high) in zip(pieces, boxes, strict=True):
        if x and x + wide > width:
            x, top = 0.0, bottom
        points[piece] += complex(x, top)
        x, bottom = x + wide, min(bottom, top - high)
    return points


def _least_stress(wanted: Floats) -> Points:
    """Stress majorization towards these distances. BLAS would make it depend on the threads."""
    order = len(wanted)
    if order < 3:
        return np.arange(order, dtype=np.complex128)
    scatter = np.exp(2.4j * np.arange(order) ** 2)  # it parts the vertices that look alike
    points = _classically_scaled(wanted, scatter) + 0.05 * scatter
    weights = 1 / (wanted + np.eye(order)) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    pulls = weights * wanted
    for _ in range(_SWEEPS if order <= _SMALL else _SWEEPS * _SMALL // order):
        gaps = points[:, None] - points
        points = points + _STRIDE * np.einsum(
            "ij,ij->i", gaps, pulls / (abs(gaps) + 1e-9) - weights
        )
    return points


def _classically_scaled(wanted: Floats, start: Points) -> Points:
    """The two leading eigenvectors of the centred distances, by power iteration."""
    squares = wanted**2 - (wanted**2).mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    axes = []
    for axis in start.real, start.imag:
        for _ in range(_POWERS):
            axis = np.einsum("ij,j->i", products, axis)
            length = (axis**2).sum() ** 0.5
            axis = axis / (length or 1)
        axes.append(axis * length**0.5)
        products = products - np.outer(axes[-1], axes[-1])
    return axes[0] + 1j * axes[1]


def _hops(order: int, ends: Integers) -> Floats:
    hops = np.full((order, order), np.inf)
    hops[ends[:, 0], ends[:, 1]] = hops[ends[:, 1], ends[:, 0]] = 1
    np.fill_diagonal(hops, 0)
    for via in range(order):
        np.minimum(hops, hops[via, :, None] + hops[via], out=hops)
    return hops


def _levelled(points: Points) -> Points:
    """With the long axis horizontal."""
    points = points - points.mean()
    return points * np.exp(-0.5j * np.angle((points**2).sum()))
