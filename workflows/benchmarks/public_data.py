"""Public graphs from a folder that holds tu/, molecules/, connectomes/ and truth/.

docs/benchmarks.md says where each file comes from.
"""

import csv
import gzip
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rdkit import Chem
from scipy.spatial.distance import squareform

import gq_dist as gq


def smiles(data: Path, split: str) -> list[str]:
    with gzip.open(data / f"molecules/moses_{split}.csv.gz", "rt") as file:
        return [line.strip() for line in file][1:]


def molecules(data: Path, count: int, random: np.random.Generator) -> gq.GraphBatch:
    texts = random.choice(smiles(data, "test"), count, replace=False)
    return gq.read([Chem.MolFromSmiles(text) for text in texts])


def tudataset(
    data: Path, name: str, count: int, random: np.random.Generator, orders: range = range(4097)
) -> gq.GraphBatch:
    """With labels alone, where a set has them as well as numbers."""
    graphs = gq.read(data / f"tu/{name}.zip")
    attributes = graphs.schema.attributes
    if any(each.kind == "category" and each.domain == "vertex" for each in attributes):
        graphs = graphs.under(gq.Schema(tuple(a for a in attributes if a.kind != "number")))
    fitting = np.flatnonzero(np.isin(graphs.features.orders, orders))
    return graphs[random.permutation(fitting)[:count]]


def correlations(data: Path) -> list[np.ndarray]:
    rows = np.loadtxt(data / "connectomes/mlsp_fnc.csv", delimiter=",", skiprows=1)
    return [squareform(row[1:])[..., None] for row in rows]


def mice(data: Path, count: int) -> Iterator[np.ndarray]:
    with zipfile.ZipFile(data / "connectomes/mice.zip") as archive:
        for name in sorted(n for n in archive.namelist() if n.endswith(".edgelist"))[:count]:
            edges = np.loadtxt(archive.open(name))
            ends, matrix = edges[:, :2].astype(int).T, np.zeros((332, 332, 1))
            matrix[ends[0], ends[1], 0] = matrix[ends[1], ends[0], 0] = np.log1p(edges[:, 2])
            yield matrix


def qaplib(data: Path, most: int) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """The flows, the distances and the listed value of each instance up to `most` vertices."""
    with zipfile.ZipFile(data / "truth/qaplib.zip") as archive:
        for row in csv.DictReader(io.TextIOWrapper(archive.open("qaplib/index.csv"))):
            n, name, listed = int(row["n"]), row["name"], float(row["listed_value"] or 0)
            if n <= most and listed > 0:
                numbers = np.array(archive.read(f"qaplib/{name}/{name}.txt").split(), float)
                flows, distances = numbers[-2 * n * n :].reshape(2, n, n, 1)
                yield flows, distances, listed
