"""Edit distances beside their known optima, and beside networkx: one core, one run."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import csv
import io
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
from markdown_tables import Row, run_parts
from peers import timed

import gq_dist as gq

HEADER = "Optima", "Effort", "Pairs", "Missed", "Proven", "Bounds above the optimum", "µs a pair"
UNIT_COSTS = gq.EditCosts(edge_substitute=0)
PRINTED_DIGITS = 1e-3  # GREC's optima are sums of single-precision numbers


class Known(NamedTuple):
    graphs: gq.GraphBatch
    left: np.ndarray
    right: np.ndarray
    optima: np.ndarray

    def some(self, chosen: np.ndarray) -> "Known":
        return Known(self.graphs, self.left[chosen], self.right[chosen], self.optima[chosen])

    def aligned(self, effort: str, costs: gq.EditCosts) -> tuple[gq.Alignments, float]:
        """The time includes taking the pairs out of the batch."""
        sides = self.left, self.right
        return timed(
            lambda: gq.align_pairs(*(self.graphs[at] for at in sides), effort, costs=costs)
        )


def known_aids(data: Path) -> Known:
    path = data / "truth/AIDS700nef.zip"
    with zipfile.ZipFile(path) as archive:
        names = archive.read("AIDS700nef/order.txt").decode().split()
        optima = np.load(archive.open("AIDS700nef/ged.npy"))
        graphs = [nx.read_gexf(archive.open(f"AIDS700nef/{name}")) for name in names]
    left, right = np.nonzero(np.triu(optima >= 0, 1))
    return Known(gq.read(graphs), left, right, optima[left, right])


def known_grec(data: Path) -> Known:
    graphs, rows = gq.read(data / "iam/GREC.zip"), []
    with zipfile.ZipFile(data / "truth/GREC-GED.zip") as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".csv")):
            table = csv.DictReader(io.TextIOWrapper(archive.open(name)), delimiter=";")
            rows += [row for row in table if row["optimal solution found"] == "true"]
    places = {Path(name).stem: at for at, name in enumerate(graphs.ids)}
    left, right = ([places[Path(row[f"Graph{side} Name"]).stem] for row in rows] for side in "12")
    optima = [float(row[" distance"]) for row in rows]
    return Known(graphs, *map(np.array, (left, right, optima)))


def _agreement(name: str, known: Known, costs: gq.EditCosts, effort: str) -> Row:
    known.some(np.arange(9)).aligned(effort, costs)  # loads the kernels
    found, seconds = known.aligned(effort, costs)
    optimal = np.abs(found.distances - known.optima) < PRINTED_DIGITS
    proven = found.lower_bounds > found.distances - 1e-9
    unsound = found.lower_bounds > known.optima + PRINTED_DIGITS
    missed = f"{np.count_nonzero(~optimal):,} ({1 - optimal.mean():.1%})"
    figures = missed, f"{proven.mean():.0%}", str(unsound.sum())
    return name, effort, f"{len(optimal):,}", *figures, f"{seconds / len(optimal) * 1e6:,.1f}"


def aids(data: Path) -> Iterator[Row]:
    yield HEADER
    measure = partial(_agreement, "AIDS700nef", known_aids(data), UNIT_COSTS)
    yield from map(measure, ("fast", "default", "best", "exact"))


def grec(data: Path) -> Iterator[Row]:
    yield HEADER
    measure = partial(_agreement, "GREC-GED", known_grec(data), gq.EditCosts.preset("grec"))
    yield from map(measure, ("fast", "default", "best", "exact"))


def networkx(data: Path, count: int = 40, patience: float = 4.0) -> Iterator[Row]:
    """networkx is stopped after `patience` seconds on a pair, which flatters it."""
    known = known_aids(data)
    sample = known.some(np.random.default_rng(0).choice(len(known.optima), count, replace=False))
    same_type = nx.isomorphism.categorical_node_match("type", None)
    peer = partial(nx.graph_edit_distance, node_match=same_type, timeout=patience)
    pairs = [
        [known.graphs[at].to_networkx() for at in pair] for pair in zip(*sample[1:3], strict=True)
    ]
    distances, spent = np.array([timed(partial(peer, *pair)) for pair in pairs]).T
    yield "Solver, on the same AIDS pairs", "Optimal", "µs a pair", "Speed-up"
    yield "networkx", f"{np.mean(distances == sample.optima):.0%}", f"{spent.mean() * 1e6:,.0f}", ""
    calls = {
        "`align_pairs`": lambda: sample.aligned("default", UNIT_COSTS)[0].distances,
        "`align_pairs`, exact": lambda: sample.aligned("exact", UNIT_COSTS)[0].distances,
        "`align` on each pair of networkx graphs": lambda: [
            gq.align(*pair, costs=UNIT_COSTS).distance for pair in pairs
        ],
    }
    for name, call in calls.items():
        distances, seconds = min((timed(call) for _ in range(3)), key=lambda outcome: outcome[1])
        share = np.mean(distances == sample.optima)
        yield (
            name,
            f"{share:.0%}",
            f"{seconds / count * 1e6:,.0f}",
            f"{spent.sum() / seconds:,.0f}×",
        )


if __name__ == "__main__":
    run_parts(__doc__, aids, grec, networkx)
