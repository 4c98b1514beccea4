"""Draws the README's picture: tight clusters of ring compounds in the NCI set that RDKit ships."""

import argparse
from pathlib import Path

import numpy as np
from rdkit import RDConfig

import gq_dist as gq
from gq_dist.drawing.pictures import Picture, grid
from gq_dist.drawing.sketch import Sketch

CLUSTERS, COLUMNS, FEWEST_MEMBERS, FEWEST_RINGS = 256, 6, 20, 1.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="such as docs/images/code-graphs.svg")
    output = parser.parse_args().output
    molecules = gq.read(Path(RDConfig.RDDataDir, "NCI", "first_5K.smi"))
    model = gq.GraphKMeans(CLUSTERS, random_state=0).fit(molecules)
    found, sizes = model.encode(molecules), model.cluster_sizes_
    bonds, atoms = np.diff(molecules.table.edge_offsets), molecules.features.orders
    rings = np.bincount(found.labels, bonds - atoms + 1, CLUSTERS) / np.maximum(sizes, 1)
    spread = np.bincount(found.labels, found.distances**2 / atoms, CLUSTERS) / np.maximum(sizes, 1)
    chosen = (sizes >= FEWEST_MEMBERS) & (rings >= FEWEST_RINGS)
    shown = [j for j in np.argsort(spread, kind="stable") if chosen[j]][:COLUMNS]
    codes = [Picture(Sketch.of(model.cluster_centers_[j])) for j in shown]
    members, captions = [], [f"mean of {sizes[j]} molecules" for j in shown]
    for code, j in zip(codes, shown, strict=True):
        ranked = sorted(np.flatnonzero(found.labels == j), key=lambda at: found.distances[at])
        middle = ranked[len(ranked) // 2]
        members.append(code.of_aligned(Sketch.of(molecules[middle]), found.mappings[middle]))
        captions.append("a member")
    output.write_text(grid(codes + members, captions, 145, COLUMNS), encoding="utf-8")


if __name__ == "__main__":
    main()
