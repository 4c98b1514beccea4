"""Whatever users pass as graphs, as a batch or a corpus."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.api.request import Request
from gq_dist.errors import InputError
from gq_dist.formats.options import ReadOptions
from gq_dist.graphs.batch import GraphBatch, common_schema
from gq_dist.graphs.choices import Choices
from gq_dist.graphs.convert.arrays import without_padding
from gq_dist.graphs.convert.objects import each_graph, to_table
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.infer import infer_schema
from gq_dist.graphs.kinds import typed
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import GraphTable
from gq_dist.locations import as_path, is_path

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus
    from gq_dist.formats.pieces import FileSource


def paths_in(source: Any) -> list[Path] | None:
    """The paths that `source` names, or None if it holds graphs."""
    items = source if isinstance(source, list | tuple) else [source]
    return list(map(as_path, items)) if items and all(map(is_path, items)) else None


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


def read(source: Any, **options: Any) -> GraphBatch:
    """The graphs of a path, several paths, a corpus or a list, in memory.

    strict       Stop at a record that cannot be read. Otherwise it is listed in `.rejected`.
    keep_salts   Do not reduce the molecules of a file to their neutral parent.
    id_field     The column, SDF property or graph attribute that holds the ids.
    metadata     A table to join by id, with `metadata_id` if its column of ids is unclear.
    schema       A `Schema`, a corpus or run that has one, or a schema file.
    count, ignore, categories, numbers
                 Names of attributes for which to overrule the inferred schema.

    docs/formats.md lists the options for particular kinds of file.
    """
    request = Request.of(**options)
    if (corpus := corpus_in(source)) is not None:
        source = corpus[:]
    if (paths := paths_in(source)) is not None:
        batch = _read_files(paths, request)
    else:
        batch = _read_objects(source, request)
    for listed, what in (("rejected", "could not be read"), ("unmatched", "found no match")):
        if batch is not source and (found := getattr(batch, listed)):
            warnings.warn(
                f"{len(found):,} record(s) {what} and are listed in .{listed}; "
                f"the first is {found[0]}",
                stacklevel=2,
            )
    return batch


def _read_files(paths: list[Path], request: Request) -> GraphBatch:
    from gq_dist.corpus.quality import read_whole
    from gq_dist.formats.interface import passed_over

    table, rejected = read_whole(sources := open_files(paths, request), request.strict)
    batch = _batch(typed(table), request, request.schema)
    batch.rejected, batch.keep_salts = rejected, request.options.keep_salts
    batch.passed_over = passed_over(sources)
    suffixes = tuple({file.suffix for source in sources for file in source.inputs} - {""})
    if alike := [name for name in batch.passed_over if name.lower().endswith(suffixes)]:
        warnings.warn(f"{alike[0]} was not read as a graph; see .passed_over", stacklevel=3)
    return batch


def _read_objects(graphs: Any, request: Request) -> GraphBatch:
    given = request.schema if isinstance(request.schema, Schema) else None
    if isinstance(graphs, GraphBatch):
        batch = graphs if given is None else graphs.under(given)
    else:
        batch = GraphBatch(each_graph(graphs), given)
    if request.holds_in(batch.schema) and not (request.metadata or request.file_options()):
        return batch
    check_object_options(request)
    table = adjusted(batch.table or to_table(batch), request.options)
    # Without padding, matrices have the schema that they had with it.
    changed = _batch(
        table, request, batch.schema if request.holds_in(batch.schema) else request.schema
    )
    changed.keep_salts = batch.keep_salts
    return changed


def _batch(table: GraphTable, request: Request, schema: Schema | Choices) -> GraphBatch:
    unmatched: list[str] = []
    if request.metadata is not None:
        from gq_dist.corpus.joining import Join

        join = Join(request.metadata, table.metadata)
        columns, unmatched = join.columns_for(table.ids), join.unmatched()
        table = replace(table, metadata={**table.metadata, **{n: columns[n] for n in join.names}})
    batch = GraphBatch.from_table(
        table, schema if isinstance(schema, Schema) else infer_schema(table, schema)
    )
    batch.unmatched = unmatched
    return batch


def open_files(paths: list[Path], request: Request) -> "Sequence[FileSource]":
    from gq_dist.formats.sources import open_sources
    from gq_dist.runtime.output import output_kind

    for path in paths:
        if path.is_dir() and (kind := output_kind(path)):
            raise InputError(f"{path} is a {kind}, not a corpus or a file of graphs.")
    return open_sources(paths, request.options)


def check_object_options(request: Request) -> None:
    for name in sorted(set(request.file_options()) - {"padded", "id_field"}):
        raise InputError(f"The option {name} is for files, and these graphs are in memory.")


def adjusted(table: GraphTable, options: ReadOptions) -> GraphTable:
    """Graphs in memory under the options that mean for them what they mean for a file."""
    if options.id_field is not None:
        metadata = dict(table.metadata)
        if (ids := metadata.pop(options.id_field, None)) is None:
            raise InputError(
                f"The graphs have no attribute {options.id_field!r} to take ids from; they have "
                f"{', '.join(map(repr, metadata)) or 'none'}."
            )
        table = replace(table, ids=ids.texts(), metadata=metadata)
    if options.padded and table.vertex_columns and table.origin != "tensor":
        raise InputError("padded is for matrices, and these vertices have attributes.")
    return without_padding(table) if options.padded else table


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
    items = list(each_graph(graphs))
    places: dict[int, int] = {}
    positions = [places.setdefault(id(item), len(places)) for item in items]
    return list({id(item): item for item in items}.values()), np.array(positions, np.int64)
