"""Recall and speed of search. Prints Markdown tables. No query is among the searched graphs."""

import argparse
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import public_data
from features import GQ, seconds
from markdown_tables import Row, print_table
from rdkit import Chem

import gq_dist as gq
from gq_dist.api.resources import Resources
from gq_dist.api.subjects import Subject
from gq_dist.graphs.ragged import owners
from gq_dist.learn.data import Part

N, QUERIES, SCANNED, SEED = 10, 200, 3, 2027
OTHERS = "NCI1", "ENZYMES", "Letter-high", "COIL-RAG", "DBLP_v1"


def recall(data: Path, folder: Path) -> Iterator[Row]:
    """On MOSES. The truth is that of a full scan, which `speed` checks for a few queries."""
    run, queries = _prepared(data, folder)
    index, rows = gq.SearchIndex(run), []
    index.search(queries[:1])  # loads it
    for candidates in 100, 250, 1000, 4000:
        found, taken = _clocked(partial(index.search, queries, N, candidates=candidates))
        rows.append((candidates, found, taken))
    positions, distances = _truth(Subject.of(run), queries, found.distances[:, -1])
    np.save(folder / "truth.npy", positions)
    yield "Candidates", "Recall@10", "Without ties", "Queries with all ten", "ms a query"
    for candidates, found, taken in rows:
        near = found.distances <= distances[:, -1:]
        error = near.mean(axis=1).std(ddof=1) / np.sqrt(QUERIES)
        same = np.mean(list(map(np.isin, found.positions, positions)))
        figures = f"{near.mean():.3f} ± {error:.3f}", f"{same:.3f}", f"{near.all(1).mean():.0%}"
        yield f"{candidates:,}", *figures, f"{1000 * taken / QUERIES:.0f}"


def speed(data: Path, folder: Path) -> Iterator[Row]:
    """On MOSES, in wall time and with the default candidates."""
    run, queries = _prepared(data, folder)
    index = gq.SearchIndex(run)
    alone = _clocked(partial(index.search, queries[:1], N, exhaustive=True))[1]
    scanned, several = _clocked(partial(index.search, queries[:SCANNED], N, exhaustive=True))
    if (folder / "truth.npy").exists():
        np.testing.assert_array_equal(scanned.positions, np.load(folder / "truth.npy")[:SCANNED])
    index.search(queries[:1])
    single = np.mean([_clocked(partial(index.search, query))[1] for query in queries[:20]])
    command = seconds([GQ, "search", str(run), "--molecule", "CC(=O)Nc1ccc(OCc2ccccn2)cc1"])
    yield "Job", "Search, s", "Full scan, s", "Speed-up"
    for job, ours, scan in [
        (
            f"Each of {QUERIES} queries at once",
            _clocked(partial(index.search, queries))[1] / QUERIES,
            (several - alone) / (SCANNED - 1),  # without reading, which all queries share
        ),
        ("One query, to a `SearchIndex` in use", single, alone),
        ("One query, as a whole `gq search`", command, alone),
    ]:
        yield job, f"{ours:.3g}", f"{scan:.3g}", f"{scan / ours:.0f}×"


def others(data: Path, _: Path) -> Iterator[Row]:
    """Other kinds of graph, in memory, with k = 32."""
    yield "Graphs", "Searched", "Candidates", "Recall@10", "Speed-up"
    for name in OTHERS:
        graphs = gq.read(data / f"tu/{name}.zip")
        graphs = graphs[np.random.default_rng(SEED).permutation(len(graphs))]
        queries, graphs = graphs[:30], graphs[30:]
        model = gq.MiniBatchGraphKMeans(32, n_init=1, random_state=0).fit(graphs[:2000])
        index, candidates = gq.SearchIndex(model, graphs), min(1000, len(graphs) // 5)
        index.search(queries[:1], candidates=candidates)  # builds it
        truth, scan = _clocked(partial(index.search, queries, exhaustive=True))
        found, taken = _clocked(partial(index.search, queries, candidates=candidates))
        figures = f"{found.recall(truth):.2f}", f"{scan / taken:.0f}×"
        yield name, f"{len(graphs):,}", f"{candidates:,}", *figures


def _prepared(data: Path, folder: Path) -> tuple[Path, gq.GraphBatch]:
    corpus, run = folder / "corpus.zarr", folder / "run"
    if not (run / "model.npz").exists():
        source = data / "molecules/moses_train.csv.gz"
        subprocess.run([GQ, "ingest", source, "-o", corpus], check=True)
        subprocess.run([GQ, "fit", corpus, "-k", "1024", "-o", run], check=True)
    texts = np.random.default_rng(SEED).choice(public_data.smiles(data, "test"), QUERIES, False)
    queries = Subject.of(run).read([Chem.MolFromSmiles(text) for text in texts])
    gq.SearchIndex(run).search(queries[:1])  # builds the index
    return run, queries


def _truth(subject: Subject, queries: gq.GraphBatch, radii: np.ndarray) -> list[np.ndarray]:
    """The positions and distances of a full scan, given a distance that N graphs are within."""
    with subject.data(Resources(dashboard=False)) as data:
        shared = subject.measure(), queries, radii
        found = np.hstack(list(data.map("Scanning", _within, data.partitions, shared)))
    asking, distances, positions = found[:, np.lexsort(found[::-1])]
    chosen = np.searchsorted(asking, np.arange(len(queries)))[:, None] + np.arange(N)
    return [positions[chosen].astype(np.int64), distances[chosen]]


def _within(part: Part, shared: tuple[Any, gq.GraphBatch, np.ndarray]) -> np.ndarray:
    """With features of 0 and 1, d² is at least the summed difference of the labels' counts."""
    measure, queries, radii = shared
    keys = np.union1d(queries.features.channels, part.graphs.features.channels)

    def counts(graphs: gq.GraphBatch) -> np.ndarray:
        features, table = graphs.features, np.zeros((len(graphs), len(keys)), np.int16)
        assert (features.values == 1).all()
        np.add.at(table, (owners(features.entry_offsets), keys.searchsorted(features.channels)), 1)
        return table

    bounds = np.abs(counts(queries)[:, None] - counts(part.graphs)).sum(axis=2)
    asking, rows = np.nonzero(np.sqrt(bounds) <= radii[:, None])
    distances = measure.between(queries, part.graphs, asking, rows)
    return np.array([asking, distances, part.positions[rows]])[:, distances <= radii[asking]]


def _clocked(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recall, speed, others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public graphs")
    parser.add_argument("folder", type=Path, help="keeps the corpus and the run for next time")
    parser.add_argument("--only", choices=parts, action="append", help="run only this part")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for name in arguments.only or parts:
        print_table(parts[name](arguments.data, arguments.folder))
