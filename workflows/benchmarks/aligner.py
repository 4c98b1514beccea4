"""The aligner beside outside solvers: the same pairs, one core, one run. Prints Markdown tables."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import peers
import public_data
from peers import timed

import gq_dist as gq

Tensors = list[np.ndarray]


def dense(graphs: Iterable[Any], random: np.random.Generator) -> Tensors:
    """Shuffled, so that the files' vertex order helps nobody."""
    tensors = [g.to_dense() if isinstance(g, gq.Graph) else g for g in graphs]
    return [x[order][:, order] for x in tensors for order in [random.permutation(len(x))]]


def batch(tensors: Tensors) -> gq.GraphBatch:
    return gq.GraphBatch(map(gq.Graph.from_dense, tensors))


def least_time(work: Callable[[], Any]) -> tuple[Any, float]:
    return min((timed(work) for _ in range(5)), key=lambda outcome: outcome[1])


def suites(data: Path, random: np.random.Generator) -> Iterator[tuple[str, Tensors, Tensors, Any]]:
    def halves(graphs: Iterable[Any]) -> tuple[Tensors, Tensors]:
        tensors = dense(graphs, random)
        return tensors[: len(tensors) // 2], tensors[len(tensors) // 2 :]

    def against_means(graphs: gq.GraphBatch) -> tuple[Tensors, Tensors]:
        means = dense((gq.mean(graphs[at : at + 25]) for at in range(0, 100, 25)), random)
        return dense(graphs[100:], random), means * ((len(graphs) - 100) // 4)

    tu, moses = partial(public_data.tudataset, data), partial(public_data.molecules, data)
    sparse = {
        "Letter-high": halves(tu("Letter-high", 2000, random)),
        "MUTAG": halves(tu("MUTAG", 188, random)),
        "MOSES": halves(moses(800, random)),
        "MOSES to a mean graph": against_means(moses(500, random)),
        "Mutagenicity, 30–45 vertices": halves(tu("Mutagenicity", 200, random, range(30, 46))),
        "ENZYMES to a mean graph": against_means(tu("ENZYMES", 160, random, range(20, 46))),
        "NCI1, 65–111 vertices": halves(tu("NCI1", 40, random, range(65, 112))),
        "IMDB-BINARY, 12–25 vertices": halves(tu("IMDB-BINARY", 200, random, range(12, 26))),
    }
    yield from ((name, *pairs, peers.fusion_moves) for name, pairs in sparse.items())
    yield "Correlations, 28 regions", *halves(public_data.correlations(data)), peers.faq
    yield "Connectomes, 332 regions", *halves(public_data.mice(data, 8)), peers.faq


def compare(xs: Tensors, ys: Tensors, peer: Any, effort: str) -> str:
    found = [peer(x, y, effort == "best") for x, y in zip(xs, ys, strict=True)]
    theirs = sum(map(peers.cost, xs, ys, (mapping for mapping, _ in found)))
    order = len(xs[0]) if peer is peers.faq else None
    results, seconds = least_time(partial(gq.align_pairs, batch(xs), batch(ys), effort, order))
    ours = sum(map(peers.cost, xs, ys, (result.mapping for result in results)))
    speed_up = sum(spent for _, spent in found) / seconds
    return f"{seconds / len(xs) * 1e6:,.1f} | {speed_up:.0f}× | {ours / theirs - 1:+.1%}"


def proofs(data: Path, random: np.random.Generator) -> Iterator[tuple[str, str]]:
    letters = dense(public_data.tudataset(data, "Letter-high", 400, random), random)
    theirs = np.array(list(map(peers.exact_edit_distance, letters[::2], letters[1::2])))
    found, seconds = least_time(
        partial(gq.align_pairs, batch(letters[::2]), batch(letters[1::2]), "exact")
    )
    costs = np.array(list(map(peers.cost, letters[::2], letters[1::2], (f.mapping for f in found))))
    np.testing.assert_array_less(costs, theirs[:, 0] + 1e-9)  # networkx misses an optimum at times
    speed_up = theirs[:, 1].sum() / seconds
    yield "Exact search, Letter-high", f"{seconds / 200 * 1e6:.0f} µs, {speed_up:,.0f}× networkx"
    mutag = public_data.tudataset(data, "MUTAG", 188, random)
    exact, seconds = timed(partial(gq.align_pairs, mutag[:94], mutag[94:], "exact"))
    yield "Exact search, MUTAG", f"{seconds / 94 * 1e3:.0f} ms"
    share = (gq.align_pairs(mutag[:94], mutag[94:]).lower_bounds ** 2).sum() / (
        exact.distances**2
    ).sum()
    yield "Lower bound, MUTAG", f"{share:.0%} of the optimal cost"

    ours, faq = [], []
    for flows, distances, listed in public_data.qaplib(data, 50):
        graphs = map(gq.Graph.from_dense, (flows, -distances))
        result, seconds = timed(partial(gq.align, *graphs, "best", len(flows)))
        ours.append((-result.kernel / listed - 1, seconds))
        mapping, seconds = peers.faq(flows, -distances, True)
        faq.append(((flows * distances[mapping][:, mapping]).sum() / listed - 1, seconds))
    said = [
        "{:+.1%} in {:.1f} ms".format(*np.mean(each, axis=0) * [1, 1e3]) for each in (ours, faq)
    ]
    yield f"QAPLIB, {len(ours)} instances, gap", f'"best" {said[0]}; ten starts of FAQ {said[1]}'


def whole_calls(data: Path, random: np.random.Generator) -> Iterator[tuple[str, str]]:
    graphs = list(public_data.molecules(data, 1000, random))
    networks, packed = [graph.to_networkx() for graph in graphs], gq.GraphBatch(graphs)
    calls = {
        "`align`, two networkx molecules": (
            lambda: [gq.align(g, networks[0]) for g in networks],
            1000,
        ),
        "`align`, two `Graph`s": (lambda: [gq.align(g, graphs[0]) for g in graphs], 1000),
        "`GraphBatch`, for each networkx molecule": (lambda: gq.GraphBatch(networks), 1000),
        "`GraphBatch`, for each `Graph`": (lambda: gq.GraphBatch(graphs), 1000),
        "`pairwise_distances`, for each pair": (
            lambda: gq.pairwise_distances(packed[:300]),
            300 * 299 / 2,
        ),
    }
    for name, (call, count) in calls.items():
        yield name, f"{least_time(call)[1] / count * 1e6:.0f} µs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public graphs")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    data, random = arguments.data, np.random.default_rng(arguments.seed)
    print("| Graphs | Peer | default: µs | speed-up | cost | best: µs | speed-up | cost |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name, xs, ys, peer in suites(data, random):
        figures = " | ".join(compare(xs, ys, peer, effort) for effort in ("default", "best"))
        print(f"| {name} | {'FAQ' if peer is peers.faq else 'pylibmgm'} | {figures} |", flush=True)
    print("\n| Measure | Result |\n|---|---|")
    for name, result in [*proofs(data, random), *whole_calls(data, random)]:
        print(f"| {name} | {result} |")


if __name__ == "__main__":
    main()
