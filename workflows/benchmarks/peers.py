"""Outside aligners, on symmetric tensors of shape (n, n, channels).

Each returns its mapping and the CPU seconds of its solver alone. pylibmgm is GPL and no dependency
of gq_dist: install it yourself to compare with it.
"""

import time
from collections.abc import Callable
from itertools import product
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import quadratic_assignment

Found = tuple[np.ndarray, float]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def cost(x: np.ndarray, y: np.ndarray, mapping: np.ndarray) -> float:
    with_null = np.pad(y, [(0, 1), (0, 1), (0, 0)])
    return float((x**2).sum() + (y**2).sum() - 2 * (x * with_null[mapping][:, mapping]).sum())


def fusion_moves(x: np.ndarray, y: np.ndarray, thorough: bool) -> Found:
    """pylibmgm with its defaults if `thorough`, else with one batch."""
    import pylibmgm as mgm

    n, m = len(x), len(y)
    model = mgm.GmModel(mgm.Graph(0, n), mgm.Graph(1, m), n * m, 4 * n * m)
    for i, a in product(range(n), range(m)):
        model.add_assignment(i, a, -2 * float(x[i, i] @ y[a, a]) - 1e-6)
    rows, columns = np.nonzero(y.any(axis=2))
    for i, j in zip(*np.nonzero(np.tril(x.any(axis=2), -1)), strict=True):
        for a, b, gain in zip(rows, columns, y[rows, columns] @ x[i, j], strict=True):
            if gain and a != b:
                model.add_edge(j, a, i, b, -4 * gain)
    mgm.QAPSolver.default_stopping_criteria.max_batches = 100 if thorough else 1
    return timed(lambda: np.array(mgm.solver.solve_gm(model).labeling()))


def faq(x: np.ndarray, y: np.ndarray, thorough: bool) -> Found:
    """SciPy's FAQ with ten starts if `thorough`, else with one."""
    a, b, random = x[..., 0].copy(), y[..., 0].copy(), np.random.default_rng(0)

    def start(number: int) -> Any:
        first = "randomized" if number else "barycenter"
        return quadratic_assignment(a, b, options={"maximize": True, "P0": first, "rng": random})

    starts = range(10 if thorough else 1)
    return timed(lambda: max(map(start, starts), key=lambda found: found.fun).col_ind)


def exact_edit_distance(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """networkx's exact search, with edit costs that add up to the squared distance."""

    def network(tensor: np.ndarray) -> nx.Graph:
        graph = nx.Graph()
        graph.add_nodes_from((i, {"cell": tensor[i, i]}) for i in range(len(tensor)))
        ends = np.argwhere(np.tril(tensor.any(axis=2), -1)).tolist()
        graph.add_edges_from((i, j, {"cell": 2**0.5 * tensor[i, j]}) for i, j in ends)
        return graph

    def change(one: dict[str, Any], other: dict[str, Any] | None = None) -> float:
        return float(((one["cell"] - (other["cell"] if other else 0)) ** 2).sum())

    steps = product(("node", "edge"), ("subst", "del", "ins"))
    costs = {f"{part}_{step}_cost": change for part, step in steps}
    graphs = network(x), network(y)
    return timed(lambda: nx.graph_edit_distance(*graphs, **costs))
