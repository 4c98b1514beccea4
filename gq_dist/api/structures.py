"""Other structures as graphs. docs/structures.md says what distance each one gets."""

from collections.abc import Callable, Iterable
from itertools import chain, pairwise
from typing import Any, TypeVar

import networkx as nx
import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.checks import check_order
from gq_dist.graphs.geometry import label_of
from gq_dist.graphs.limits import MAX_MAGNITUDE, MAX_ORDER
from gq_dist.graphs.packing import numerals
from gq_dist.graphs.ragged import offsets_of
from gq_dist.graphs.schema import TENSOR_COLUMN, Attribute, Schema
from gq_dist.graphs.table import Categories, GraphTable

Made = TypeVar("Made")
_Shape = tuple[list[str], list[int]]  # the labels, and the ends of the arcs in turn

_LABELLED = Schema((Attribute("vertex", "label", "category"), Attribute("edge", "", "presence")))


def from_vectors(vectors: Any) -> GraphBatch:
    """Shape (count, n) or (count, n, d). Each position becomes a vertex, and there are no edges."""
    cells = _numbers(vectors, "Vectors come as an array of shape (count, n) or (count, n, d)", 2, 3)
    count, n = cells.shape[:2]
    if n > MAX_ORDER:
        raise InputError(f"The vectors have {n:,} positions; the limit is {MAX_ORDER:,}.")
    width = cells.shape[2] if cells.ndim == 3 else 1
    table = GraphTable(
        np.arange(count + 1) * n,
        np.zeros(count + 1, np.int64),
        np.empty((0, 2), np.int32),
        np.zeros(count, np.bool_),
        numerals(count),
        {TENSOR_COLUMN: cells.reshape(count * n, width)},
        {TENSOR_COLUMN: np.empty((0, width))},
        origin="tensor",
    )
    return GraphBatch.from_table(table, Schema.positional(width))


def from_points(patterns: Iterable[Any]) -> GraphBatch:
    """Each pattern is an array of shape (points, d). Coordinates keep their units."""
    graphs = _each("Pattern", patterns, _pattern)
    width = next((len(pos) for graph in graphs for _, pos in graph.nodes(data="pos")), 1)
    position = Attribute("vertex", "pos", "number", width=width, centre=(0.0,) * width)
    return GraphBatch(graphs, Schema((Attribute("vertex", "", "presence"), position)))


def from_sequences(sequences: Iterable[Iterable[Any]]) -> GraphBatch:
    """Each is a text or a list of symbols, and becomes a directed path."""
    return _batch(_each("Sequence", sequences, _path))


def from_trees(trees: Iterable[Any]) -> GraphBatch:
    """A tree is a label, or a list of a label and then subtrees, whose order does not count."""
    return _batch(_each("Tree", trees, _tree))


def from_hypergraphs(hypergraphs: Iterable[Iterable[Iterable[Any]]]) -> GraphBatch:
    """Each is a list of hyperedges, which are lists of vertices. It becomes its incidence graph."""
    return _batch(_each("Hypergraph", hypergraphs, _incidences))


def _each(noun: str, items: Iterable[Any], convert: Callable[[Any], Made]) -> list[Made]:
    if isinstance(items, str):
        raise InputError(f"Expected a list of {noun.lower()}s, not one text.")
    graphs = []
    for position, item in enumerate(items):
        try:
            graphs.append(convert(item))
        except (TypeError, ValueError) as error:
            raise InputError(f"{noun} {position}: {error}") from None
    return graphs


def _numbers(given: Any, expected: str, *dimensions: int) -> np.ndarray:
    try:
        cells = np.array(given, np.float64)
    except (TypeError, ValueError):
        cells = np.array(np.nan)
    if cells.ndim not in dimensions or not (np.abs(cells) <= MAX_MAGNITUDE).all():
        raise InputError(f"{expected}, with finite numbers.")
    return cells


def _pattern(points: Any) -> nx.Graph:
    graph = nx.Graph()
    if len(points):
        rows = _numbers(points, "It must have the shape (points, d)", 2).tolist()
        graph.add_nodes_from((vertex, {"pos": tuple(row)}) for vertex, row in enumerate(rows))
    return graph


def _labelled(labels: list[Any], arcs: Iterable[tuple[int, int]]) -> _Shape:
    check_order(len(labels))
    texts = [(each if type(each) is str else label_of(each)).strip() for each in labels]
    return texts, list(chain.from_iterable(arcs))


def _batch(shapes: list[_Shape]) -> GraphBatch:
    """Straight into columns: a networkx graph for each takes several times as long."""
    labels, ends = [shape[0] for shape in shapes], [shape[1] for shape in shapes]
    table = GraphTable(
        offsets_of([len(each) for each in labels]),
        offsets_of([len(each) // 2 for each in ends]),
        np.fromiter(chain.from_iterable(ends), np.int32).reshape(-1, 2),
        np.ones(len(shapes), np.bool_),
        numerals(len(shapes)),
        {"label": Categories.of_texts(list(chain.from_iterable(labels)))},
    )
    return GraphBatch.from_table(table, _LABELLED)


def _path(sequence: Iterable[Any]) -> _Shape:
    symbols = list(sequence)
    return _labelled(symbols, pairwise(range(len(symbols))))


def _tree(tree: Any) -> _Shape:
    labels, arcs, subtrees = [], [], [tree]
    for vertex, subtree in enumerate(subtrees):  # which grows meanwhile
        label, *children = subtree if isinstance(subtree, list | tuple) else [subtree]
        if isinstance(label, list | tuple | dict):
            raise ValueError("A subtree starts with its label, and then lists its children.")
        if len(subtrees) > MAX_ORDER:
            raise ValueError(f"It has more than {MAX_ORDER:,} vertices, which is the limit.")
        labels.append(label)
        arcs += [(vertex, len(subtrees) + child) for child in range(len(children))]
        subtrees += children
    return _labelled(labels, arcs)


def _incidences(hyperedges: Iterable[Iterable[Any]]) -> _Shape:
    members = [list(dict.fromkeys(hyperedge)) for hyperedge in hyperedges]
    vertices = dict.fromkeys(vertex for hyperedge in members for vertex in hyperedge)
    numbers = {vertex: number for number, vertex in enumerate(vertices)}
    arcs = ((at, numbers[v]) for at, each in enumerate(members, len(numbers)) for v in each)
    return _labelled(["vertex"] * len(numbers) + ["hyperedge"] * len(members), arcs)
