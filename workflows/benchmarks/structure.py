"""What structure buys: our clusters beside k-means on embeddings. Prints Markdown tables."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import embeddings
import numpy as np
import public_data
from markdown_tables import Row, run_parts
from peers import timed
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from rdkit.Chem.Scaffolds import MurckoScaffold
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

import gq_dist as gq

SEEDS = range(5)
MOLECULES = 20_000
DATA_SETS = {
    "Letter-high": {},
    "GREC": {},
    "GREC without edge numbers": {"ignore": ["angle0", "angle1", "frequency"]},
    "AIDS": {},
}


def classes(data: Path) -> Iterator[Row]:
    """k is the number of classes. Each embedding is shown at its best, chosen with the classes."""
    yield "Graphs", "Method", "ARI", "NMI", "CPU s"
    for name, options in DATA_SETS.items():
        graphs = gq.read(data / f"iam/{name.split()[0]}.zip", **options)
        truth = graphs.table.metadata["class"].codes
        k = len(set(truth))
        gq.GraphKMeans(2, n_init=1, max_iter=1).fit(graphs[:50])  # loads the kernels
        methods = {"gq_dist": {"": partial(_ours, graphs, k)}}
        for kind, variants in embeddings.variants(graphs).items():
            methods[kind] = {how: partial(_theirs, embed, k) for how, embed in variants.items()}
        sizes = partial(np.reshape, graphs.features.orders, (-1, 1))
        methods["Number of vertices alone"] = {
            "": partial(_theirs, sizes, min(k, len(np.unique(sizes()))))
        }
        for method, variants in methods.items():
            scores = {how: _scores(cluster, truth) for how, cluster in variants.items()}
            how = max(scores, key=lambda how: scores[how][:, 0].mean())
            (ari, nmi, seconds), spread = scores[how].mean(axis=0), scores[how][:, 0].std(ddof=1)
            figures = f"{ari:.2f} ± {spread:.2f}", f"{nmi:.2f}", f"{seconds:.2f}"
            yield f"{name}, k = {k}", method + how, *figures


def _ours(graphs: gq.GraphBatch, k: int, seed: int) -> tuple[np.ndarray, float]:
    return timed(lambda: gq.GraphKMeans(k, random_state=seed).fit_predict(graphs))


def _theirs(embed: embeddings.Embedder, k: int, seed: int) -> tuple[np.ndarray, float]:
    """The time leaves out making the embedding, which plain Python does slowly here."""
    vectors = embed()
    return timed(lambda: KMeans(k, n_init=10, random_state=seed).fit_predict(vectors))


def _scores(cluster: Callable[[int], tuple[np.ndarray, float]], truth: np.ndarray) -> np.ndarray:
    return np.array(
        [
            (adjusted_rand_score(truth, labels), normalized_mutual_info_score(truth, labels), time)
            for labels, time in map(cluster, SEEDS)
        ]
    )


def scaffolds(data: Path) -> Iterator[Row]:
    """Purity is the share of molecules that have their cluster's commonest scaffold."""
    yield "k", "Method", "Scaffold purity", "Framework purity", "Mean Tanimoto", "CPU s"
    random = np.random.default_rng(0)
    texts = random.choice(public_data.smiles(data, "test"), MOLECULES, replace=False)
    molecules = [Chem.MolFromSmiles(text) for text in texts]
    cores = [MurckoScaffold.GetScaffoldForMol(molecule) for molecule in molecules]
    frames = map(MurckoScaffold.GetScaffoldForMol, map(MurckoScaffold.MakeScaffoldGeneric, cores))
    groupings = [[Chem.MolToSmiles(each) for each in kind] for kind in (cores, frames)]
    bits = _fingerprints(molecules)
    gq.MiniBatchGraphKMeans(9, n_init=1, max_iter=1).fit(molecules[:3000])  # loads the kernels
    for k in 64, 512:
        methods = {
            "gq_dist, SGG": partial(_fitted, gq.MiniBatchGraphKMeans, list),
            "Morgan bits, `KMeans`": partial(_fitted, KMeans, _fingerprints),
            "Morgan bits, `MiniBatchKMeans`": partial(_fitted, MiniBatchKMeans, _fingerprints),
            "Random labels": lambda k, molecules: random.integers(k, size=len(molecules)),
        }
        for name, method in methods.items():
            labels, seconds = timed(partial(method, k, molecules))
            tables = (contingency_matrix(each, labels, sparse=True) for each in groupings)
            purities = (f"{table.max(axis=0).sum() / MOLECULES:.1%}" for table in tables)
            yield str(k), name, *purities, f"{_likeness(bits, labels):.3f}", f"{seconds:.1f}"


def _fitted(estimator: type, describe: Callable, k: int, molecules: list) -> np.ndarray:
    return estimator(k, random_state=0).fit_predict(describe(molecules))


def _fingerprints(molecules: list) -> sparse.csr_matrix:
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    bits = np.array([morgan.GetFingerprintAsNumPy(molecule) for molecule in molecules])
    return sparse.csr_matrix(bits, dtype=np.float32)


def _likeness(bits: sparse.csr_matrix, labels: np.ndarray) -> float:
    """The Tanimoto similarity of each molecule to the next in its cluster, in random order."""
    order = np.argsort(labels, kind="stable")
    together = np.flatnonzero(np.diff(labels[order]) == 0)
    one, other = bits[order[together]], bits[order[together + 1]]
    shared = one.multiply(other).sum(axis=1)
    return float(np.mean(shared / ((one + other).sum(axis=1) - shared)))


if __name__ == "__main__":
    run_parts(__doc__, classes, scaffolds)
