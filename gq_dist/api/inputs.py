"""Whatever users pass as graphs, as a batch or a corpus."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch, common_schema
from gq_dist.graphs.convert.objects import is_graph
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.infer import infer_schema
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import GraphTable

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus


def paths_in(source: Any) -> list[Path] | None:
    """The paths that `source` names, or None if it holds graphs."""
    items = source if isinstance(source, list | tuple) else [source]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return [Path(item) for item in items]
    return None


def corpus_in(source: Any) -> "Corpus | None":
    """The corpus that `source` is or names. Graphs in memory do not pay for importing Zarr."""
    paths = paths_in(source)
    if paths is None:
        return source if hasattr(source, "fingerprint") and hasattr(source, "verify") else None
    from gq_dist.corpus.reader import is_corpus, open_corpus

    corpora = [path for path in paths if is_corpus(path)]
    if corpora and len(paths) > 1:
        raise InputError(f"{corpora[0]} is a corpus, so it must be the only input.")
    return open_corpus(corpora[0]) if corpora else None


def read(
    source: Any, *, schema: Schema | None = None, strict: bool = False, keep_salts: bool = False
) -> GraphBatch:
    """The graphs of a path, several paths, a corpus or a list, in memory.

    A record that cannot be read is listed in `.rejected`, with a warning; `strict` makes it an
    error. Molecules from files are reduced to their neutral parent unless `keep_salts`.
    """
    if isinstance(source, GraphBatch):
        return source if schema is None else source.under(schema)
    if (corpus := corpus_in(source)) is not None:
        return read(corpus[:], schema=schema)
    if (paths := paths_in(source)) is None:
        return GraphBatch(_many(source), schema)
    from gq_dist.formats.sources import read_table

    table, rejected = read_table(paths, strict, keep_salts=keep_salts)
    batch = GraphBatch.from_table(table, schema or infer_schema(table))
    batch.rejected, batch.keep_salts = rejected, keep_salts
    if rejected:
        warnings.warn(
            f"{len(rejected):,} record(s) could not be read and are listed in .rejected; "
            f"the first is {rejected[0]}",
            stacklevel=2,
        )
    return batch


def read_or_open(
    source: Any, schema: Schema | None = None, keep_salts: bool = False
) -> "GraphBatch | Corpus":
    """A corpus stays on disk; anything else is read."""
    corpus = corpus_in(source)
    return read(source, schema=schema, keep_salts=keep_salts) if corpus is None else corpus


def read_together(xs: Any, ys: Any) -> tuple[GraphBatch, Integers, GraphBatch, Integers]:
    """Two collections under one schema. Each comes as a batch, and where its items stand in it."""
    if (
        isinstance(xs, GraphBatch)
        and isinstance(ys, GraphBatch)
        and xs.schema.agrees_with(ys.schema)
    ):
        return xs, np.arange(len(xs)), ys, np.arange(len(ys))
    (xs, left), (ys, right) = _distinct(xs), _distinct(ys)
    if not isinstance(xs, GraphBatch) and not isinstance(ys, GraphBatch):
        both = GraphBatch(xs + ys)
        return both, left, both, right + len(xs)
    sides = [
        side if isinstance(side, GraphBatch) or not _has_schema(side) else read(side)
        for side in (xs, ys)
    ]
    batches = [side for side in sides if isinstance(side, GraphBatch)]
    schema = common_schema([(batch.schema, batch.table is not None) for batch in batches])
    if schema is None:
        tables = [batch.table for batch in batches if batch.table is not None]
        schema = infer_schema(GraphTable.concatenate(tables))
    return read(sides[0], schema=schema), left, read(sides[1], schema=schema), right


def _has_schema(items: list[Any]) -> bool:
    return any(isinstance(item, Graph) for item in items)


def _distinct(graphs: Any) -> tuple[Any, Integers]:
    """A batch as it is, or a list with each object once, so that `[code] * n` is prepared once."""
    if isinstance(graphs, GraphBatch) or paths_in(graphs) or corpus_in(graphs) is not None:
        batch = read(graphs)
        return batch, np.arange(len(batch))
    items = list(_many(graphs))
    places: dict[int, int] = {}
    positions = [places.setdefault(id(item), len(places)) for item in items]
    return list({id(item): item for item in items}.values()), np.array(positions, np.int64)


def _many(graphs: Any) -> Iterable[Any]:
    if is_graph(graphs) or not isinstance(graphs, Iterable):
        raise InputError(f"Expected a list of graphs, not one {type(graphs).__name__}.")
    return graphs
