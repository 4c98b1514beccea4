"""Code graphs, members and any other graphs as files."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gq_dist.api.inputs import corpus_in, paths_in, read
from gq_dist.errors import InputError
from gq_dist.formats.writing import Written, format_of, write_graphs
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.convert.columns import as_text
from gq_dist.graphs.convert.objects import as_given, each_graph, is_graph, joined
from gq_dist.graphs.decoding import Decoded, decoded
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.table import Categories, Column, Domain, GraphTable
from gq_dist.locations import as_path
from gq_dist.runtime.output import claim_file
from gq_dist.runtime.storage import StrPath

GRAPHS_AT_ONCE = 4096


def write(
    graphs: Any, path: StrPath, *, expected: bool = False, overwrite: bool = False
) -> Written:
    """Write graphs, a corpus or a model's code graphs, in the format that the suffix stands for.

    A code graph becomes the nearest discrete graph. With `expected` it keeps all that any member
    has, each vertex and edge with its `share` of the members. The result has the `.count` of
    graphs written, and lists in `.skipped` those that are no valid molecule.
    """
    written = write_tables(_tables(graphs, expected), as_path(path), expected, overwrite)
    if written.skipped:
        warnings.warn(
            f"{len(written.skipped):,} graph(s) form no valid molecule and are listed in "
            f".skipped; the first is {written.skipped[0]}",
            stacklevel=2,
        )
    return written


def write_tables(
    tables: Iterable[GraphTable], path: Path, expected: bool, overwrite: bool
) -> Written:
    if format_of(path).holds == "molecules" and expected:
        raise InputError("An expected graph has shares, which only .graphml and .json can hold.")
    with claim_file(path, overwrite) as temporary:
        return write_graphs(tables, temporary, name=path)


def decoded_table(graphs: Sequence[Graph], expected: bool) -> GraphTable:
    """With each graph's position as its id. One that is listed many times is decoded once."""
    distinct = {id(graph): graph for graph in graphs}
    found = [decoded(graph, discrete=not expected) for graph in distinct.values()]
    table = joined([each.table for each in found])
    if expected and found:
        table = replace(
            table,
            vertex_columns=_with_shares(table, "vertex", found),
            edge_columns=_with_shares(table, "edge", found),
        )
    places = {key: place for place, key in enumerate(distinct)}
    return replace(table.take([places[id(g)] for g in graphs]), ids=as_ids(range(len(graphs))))


def code_table(model: Any, expected: bool) -> GraphTable:
    """A `Model`'s code graphs, each with its cluster as id."""
    table = decoded_table(list(model.codebook.codes), expected)
    return with_metadata(table, size=model.sizes, distortion=model.distortions)


def with_metadata(table: GraphTable, **columns: np.ndarray) -> GraphTable:
    """A column that the graphs have under one of these names gets a prefix."""
    own = {f"metadata_{n}" if n in columns else n: c for n, c in table.metadata.items()}
    added = {n: Categories.of_texts(list(map(as_text, c.tolist()))) for n, c in columns.items()}
    return replace(table, metadata=added | own)


def _with_shares(table: GraphTable, domain: Domain, found: list[Decoded]) -> Mapping[str, Column]:
    """Of the members that have a cell, and that have each label there.

    They are left out where they would say nothing, as beside mean weights.
    """
    shares = np.concatenate([getattr(each, f"{domain}_shares") for each in found])
    added: dict[str, Column] = {} if (shares == 1).all() else {"share": shares[:, None]}
    names = {a.name for each in found for a in each.label_shares if a.domain == domain}
    for name in sorted(names):
        mixtures = [mixture for each in found for mixture in each.mixtures(domain, name)]
        if any(len(mixture) > 1 for mixture in mixtures):
            texts = ("; ".join(f"{n}: {s:.4g}" for n, s in each.items()) for each in mixtures)
            added[f"{name}_shares"] = Categories.of(text or None for text in texts)
    columns = dict(table.columns(domain))
    for name, column in added.items():
        while name in columns:
            name += "_"
        columns[name] = column
    return columns


def _tables(graphs: Any, expected: bool) -> Iterator[GraphTable]:
    if hasattr(graphs, "fit") and graphs.cluster_centers_:  # which raises unless it is fitted
        yield code_table(graphs._model, expected)
    elif (corpus := corpus_in(graphs)) is not None:
        starts = range(0, len(corpus), GRAPHS_AT_ONCE)
        yield from (corpus.table(slice(start, start + GRAPHS_AT_ONCE)) for start in starts)
    else:
        yield _table(read(graphs) if paths_in(graphs) else graphs, expected)


def _table(graphs: Any, expected: bool) -> GraphTable:
    if isinstance(graphs, GraphBatch) and graphs.table is not None:
        return graphs.table
    items: Any = [graphs] if is_graph(graphs) else each_graph(graphs)
    items = items if isinstance(items, np.ndarray) else list(items)
    if any(isinstance(item, Graph) and item.record is None for item in items):
        all_graphs = all(isinstance(item, Graph) for item in items)
        return decoded_table(items if all_graphs else list(read(items)), expected)
    return as_given(items, smiles=True)
