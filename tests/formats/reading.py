"""Reading files that a test has written, and comparing what they hold."""

from itertools import pairwise

import numpy as np

from gq_dist.corpus.quality import read_whole
from gq_dist.formats.options import DEFAULTS, ReadOptions
from gq_dist.formats.sources import open_sources
from gq_dist.graphs.table import Categories, number_label


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]


def read_table(paths, strict=False, options=DEFAULTS):
    return read_whole(open_sources(paths, options), strict)


def read(*paths, strict=False, **options):
    return read_table(paths, strict, ReadOptions(**options))


def texts(column):
    if isinstance(column, Categories):
        return column.tolist()
    return [None if np.isnan(r[0]) else ",".join(map(number_label, r)) for r in column.tolist()]


def metadata(table):
    return {name: column.tolist() for name, column in table.metadata.items()}


def graphs(table):
    """Each graph as (directed, {vertex: values}, sorted edges), with every value as text."""

    def rows(columns, count):
        values = {name: texts(column) for name, column in columns.items()}
        return [
            {n: v[row] for n, v in values.items() if v[row] is not None} for row in range(count)
        ]

    vertices = rows(table.vertex_columns, table.vertex_offsets[-1])
    edges = rows(table.edge_columns, len(table.edges))
    names = [None] * len(vertices) if table.vertex_names is None else table.vertex_names.tolist()
    found = []
    bounds = zip(pairwise(table.vertex_offsets), pairwise(table.edge_offsets), strict=True)
    for directed, ((start, stop), (first, last)) in zip(table.directed, bounds, strict=True):
        own = [name or str(at) for at, name in enumerate(names[start:stop])]
        arcs = [(*(own[end] for end in table.edges[r]), edges[r]) for r in range(first, last)]
        found.append(plain(directed, dict(zip(own, vertices[start:stop], strict=True)), arcs))
    return found


def plain(directed, vertices, edges):
    ends = tuple if directed else sorted
    listed = sorted((*ends([s, t]), sorted(values.items())) for s, t, values in edges)
    return bool(directed), vertices, listed


def expected(graph):
    """A networkx graph in the form that `graphs` gives."""

    def text(values):
        return {k: number_label(v) if type(v) is float else str(v) for k, v in values.items()}

    vertices = {str(name): text(values) for name, values in graph.nodes(data=True)}
    edges = [(str(s), str(t), text(values)) for s, t, values in graph.edges(data=True)]
    return plain(graph.is_directed(), vertices, edges)
