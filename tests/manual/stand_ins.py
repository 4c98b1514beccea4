"""Small made-up inputs, with the names and layouts of those that the manual uses."""

import zipfile
from pathlib import Path

import numpy as np

from tests.cli.conftest import write_smiles

_GENOTYPES = "B6", "BTBR", "CAST", "DBA2"


def write_stand_ins():
    for seed, (name, count) in enumerate([("molecules", 300), ("new", 20), ("ours", 20)]):
        write_smiles(f"{name}.smi", count, seed)
    _write_letters(np.random.default_rng(0))
    _write_mice(np.random.default_rng(0))


def _write_letters(random):
    """In TUDataset's format: 15 zigzags, each drawn 8 times."""
    shapes = [random.uniform(0, 3, (3 + letter % 3, 2)) for letter in range(15)]
    classes = np.tile(np.arange(15), 8)
    points = np.vstack([shapes[letter] for letter in classes])
    graphs = np.repeat(np.arange(len(classes)) + 1, [len(shapes[letter]) for letter in classes])
    joined = np.flatnonzero(graphs[1:] == graphs[:-1])
    tables = {
        "A": np.vstack([joined[:, None] + [1, 2], joined[:, None] + [2, 1]]),
        "graph_indicator": graphs,
        "graph_labels": classes,
        "node_attributes": random.normal(points, 0.1),
    }
    with zipfile.ZipFile("Letter-high.zip", "w") as archive:
        for name, table in tables.items():
            with archive.open(f"Letter-high/Letter-high_{name}.txt", "w") as file:
                np.savetxt(file, table, "%g", ", ")


def _write_mice(random):
    """Weighted edge lists on one atlas, and a table whose ids begin their names."""
    Path("mice/edgelists").mkdir(parents=True)
    pairs = np.column_stack(np.triu_indices(20, 1))
    strains = random.normal(random.normal(5, 2, len(pairs)), 0.3, (4, len(pairs)))
    rows = ["participant_id,genotype,sex"]
    for mouse in range(32):
        weights = np.ceil(random.lognormal(strains[mouse % 4], 0.1))
        edges = random.permutation(np.column_stack([pairs, weights]))
        np.savetxt(f"mice/edgelists/sub-{54776 + mouse}_ses-1_dti.edgelist", edges, "%d")
        rows.append(f"sub-{54776 + mouse},{_GENOTYPES[mouse % 4]},{'fe' * (mouse < 16)}male")
    Path("mice/participants.csv").write_text("\n".join(rows) + "\n")
