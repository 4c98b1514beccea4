"""Graphs as vectors of counts, made from the same features that gq_dist sees.

Counting needs labels, so cells with real numbers are first sorted into *words* by k-means.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize

import gq_dist as gq

Embedder = Callable[[], sparse.csr_matrix]
_MOST_LABELS = 100  # more distinct cells than this are taken for real numbers


def variants(graphs: gq.GraphBatch) -> dict[str, dict[str, Embedder]]:
    """For each kind of embedding, its variants by their descriptions."""
    tensors = [graph.to_dense() for graph in graphs]
    real = len(np.unique(_cells(tensors)[0], axis=0)) > _MOST_LABELS
    labelled = cache(partial(_labelled, tensors))

    @cache
    def embedded(patterns: Callable, words: int, unit: bool) -> sparse.csr_matrix:
        counts = DictVectorizer().fit_transform(Counter(patterns(each)) for each in labelled(words))
        counts.indices, counts.indptr = counts.indices.astype("i4"), counts.indptr.astype("i4")
        return normalize(counts) if unit else counts

    kinds = {"Counts": _vertices_and_edges, "Weisfeiler–Lehman": _subtrees}
    return {
        kind: {
            f", {words} words" * real + ", unit length" * unit: partial(embedded, each, words, unit)
            for words, unit in product((8, 16, 32, 64) if real else (16,), (False, True))
        }
        for kind, each in kinds.items()
    }


def _ends(tensor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.nonzero(np.triu(tensor.any(axis=2), 1))


def _cells(tensors: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    vertices = np.concatenate([tensor.diagonal().T for tensor in tensors])
    return vertices, np.concatenate([tensor[_ends(tensor)] for tensor in tensors])


def _words(cells: np.ndarray, count: int) -> Iterator[str]:
    distinct, words = np.unique(cells, axis=0, return_inverse=True)
    if len(distinct) > _MOST_LABELS:
        words = KMeans(count, random_state=0).fit_predict(cells)
    return map(str, words.tolist())


def _labelled(tensors: list[np.ndarray], words: int) -> list[nx.Graph]:
    vertex_words, edge_words = (_words(cells, words) for cells in _cells(tensors))
    graphs = [nx.Graph() for _ in tensors]
    for graph, tensor in zip(graphs, tensors, strict=True):
        graph.add_nodes_from((v, {"word": next(vertex_words)}) for v in range(len(tensor)))
        graph.add_edges_from(
            (u, v, {"word": next(edge_words)}) for u, v in np.transpose(_ends(tensor)).tolist()
        )
    return graphs


def _vertices_and_edges(graph: nx.Graph) -> Iterator[str]:
    words = dict(graph.nodes(data="word"))
    yield from words.values()
    for u, v, word in graph.edges(data="word"):
        yield f"{sorted([words[u], words[v]])} {word}"


def _subtrees(graph: nx.Graph) -> Iterator[str]:
    """Those of depth 0, 1 and 2."""
    hashes = nx.weisfeiler_lehman_subgraph_hashes(
        graph, "word", "word", iterations=2, include_initial_labels=True
    )
    return (f"{depth} {each}" for own in hashes.values() for depth, each in enumerate(own))
