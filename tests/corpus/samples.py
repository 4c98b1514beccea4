"""Made-up graphs, and ways to compare what is stored."""

from contextlib import nullcontext
from dataclasses import replace

import networkx as nx
import numpy as np

from gq_dist.corpus.ingest import Ingest
from gq_dist.corpus.inputs import Inputs
from gq_dist.corpus.memory import TableSource
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.sources import open_sources
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.table import Categories, GraphTable
from gq_dist.locations import as_path
from gq_dist.runtime.executor import InlineExecutor


def job(source, keep_salts=False, executor=lambda: nullcontext(InlineExecutor()), **options):
    reading = ReadOptions(keep_salts=keep_salts)
    table = isinstance(source, GraphTable)
    sources = [TableSource(source)] if table else open_sources(list(map(as_path, source)), reading)
    return Ingest(Inputs(sources, reading), executor, **options)


def write(source, path, overwrite=False, **options):
    return job(source, **options).write(path, overwrite)


def networks(count):
    """Every kind of column, with some that start late, and empty and directed graphs."""
    graphs = []
    for g in range(count):
        graph = (nx.MultiDiGraph if g % 3 == 2 else nx.Graph)(name=f"00{g}é")
        for v in range(g % 5):
            graph.add_node(f"v{v}", kind="abc"[g * v % 3], pos=(g / 4, v - 0.5))
            graph.add_edge(f"v{v}", f"v{v // 2}", weight=g - v / 8)
        if g > count // 2 and len(graph):
            graph.nodes["v0"].update({"a/late one": g / 2, "group": f"g{g % 4}"})
        graphs.append(graph)
    splits = Categories.of([None, "train", "test"][g % 3] for g in range(count))
    return replace(to_table(graphs), metadata={"split": splits})


def plain(table):
    """A table as values that compare equal however their labels are coded."""

    def values(columns):
        return {
            name: column.tolist()
            if isinstance(column, Categories)
            else np.where(np.isnan(column), None, column).tolist()
            for name, column in columns.items()
        }

    arrays = table.vertex_offsets, table.edge_offsets, table.edges, table.directed, table.ids
    names = table.vertex_names.tolist() if table.vertex_names else []
    groups = table.vertex_columns, table.edge_columns, table.metadata
    return [a.tolist() for a in arrays], list(map(values, groups)), names, table.origin


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}
