"""Picks from MOSES molecules, beside random ones and RDKit's MaxMin. Prints a Markdown table."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import public_data
from markdown_tables import Row, run_parts
from peers import timed
from rdkit import Chem, DataStructs, SimDivFilters
from rdkit.Chem import rdFingerprintGenerator
from rdkit.Chem.Scaffolds import MurckoScaffold

import gq_dist as gq

POOL, PICKS, JUDGES, OWNED = 20_000, 100, 1000, 1000
_HEADER = "Picks", "Gap", "Coverage", "Tanimoto gap", "Tanimoto coverage", "Scaffolds", "CPU s"


def picks(data: Path) -> Iterator[Row]:
    """Gap and coverage are mean distances to the nearest: see docs/comparisons.md."""
    yield _HEADER
    random = np.random.default_rng(0)
    texts = random.choice(public_data.smiles(data, "test"), POOL + JUDGES + OWNED, replace=False)
    molecules = [Chem.MolFromSmiles(text) for text in texts]
    pool, judges, owned = molecules[:POOL], molecules[POOL:-OWNED], molecules[-OWNED:]
    rough = gq.MiniBatchGraphKMeans(9, n_init=1, max_iter=1, random_state=0).fit(pool[:3000])
    gq.pick(rough, 3, pool[:50], diverse=True)  # loads the kernels

    def typical() -> np.ndarray:
        model = gq.MiniBatchGraphKMeans(PICKS, random_state=0).fit(graphs := gq.read(pool))
        return gq.pick(model, PICKS, graphs).positions

    def diverse(have: list) -> np.ndarray:
        return gq.pick(rough, PICKS, pool, diverse=True, have=have or None).positions

    for have in [], owned:
        methods: dict[str, Callable[[], Sequence[int]]] = {
            "Random": partial(random.choice, POOL, PICKS, replace=False),
            **({} if have else {f"Typical, with the fit at k = {PICKS}": typical}),
            "Diverse": partial(diverse, have),
            "MaxMin": partial(_max_min, pool, have),
        }
        for name, method in methods.items():
            positions, seconds = timed(method)
            figures = _figures([pool[position] for position in positions], have, judges)
            yield name + f", having {OWNED:,}" * bool(have), *figures, f"{seconds:.1f}"


def _fingerprints(molecules: list) -> list:
    return list(rdFingerprintGenerator.GetMorganGenerator(radius=2).GetFingerprints(molecules))


def _max_min(pool: list, have: list) -> list[int]:
    bits, first = _fingerprints(pool + have), range(len(pool), len(pool) + len(have))
    picker = SimDivFilters.MaxMinPicker()
    return list(picker.LazyBitVectorPick(bits, len(bits), PICKS + len(have), [*first], 0))[-PICKS:]


def _tanimoto_distances(xs: list, ys: list) -> np.ndarray:
    others = _fingerprints(ys)
    return 1 - np.array([DataStructs.BulkTanimotoSimilarity(x, others) for x in _fingerprints(xs)])


def _figures(picked: list, have: list, judges: list) -> Iterator[str]:
    for distances in gq.pairwise_distances, _tanimoto_distances:
        among = distances(picked, picked + have)
        np.fill_diagonal(among, np.inf)
        yield f"{among.min(axis=1).mean():.2f}"
        yield "-" if have else f"{distances(judges, picked).min(axis=1).mean():.2f}"
    yield str(len({MurckoScaffold.MurckoScaffoldSmiles(mol=molecule) for molecule in picked}))


if __name__ == "__main__":
    run_parts(__doc__, picks)
