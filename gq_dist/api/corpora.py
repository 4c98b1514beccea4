"""Writing a corpus."""

from pathlib import Path
from typing import Any

from gq_dist.api.inputs import corpus_in, paths_in
from gq_dist.api.resources import Resources
from gq_dist.corpus.ingest import ingest as write_corpus
from gq_dist.corpus.reader import Corpus
from gq_dist.errors import InputError
from gq_dist.formats.sources import source_bytes
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import GraphTable
from gq_dist.runtime.output import output_kind
from gq_dist.runtime.storage import StrPath


def ingest(
    source: Any,
    path: StrPath,
    *,
    schema: Schema | None = None,
    strict: bool = False,
    keep_salts: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
) -> Corpus:
    """Write files, or graphs in memory, to a corpus. Calling it again continues or does nothing.

    Records that cannot be read are listed in `.rejected`; `strict` makes the first an error.
    """
    resources = Resources(workers, dashboard=False)
    return ingest_with(resources, source, path, schema, strict, keep_salts, overwrite)


def ingest_with(
    resources: Resources,
    source: Any,
    path: StrPath,
    schema: Schema | None = None,
    strict: bool = False,
    keep_salts: bool = False,
    overwrite: bool = False,
) -> Corpus:
    if (corpus := corpus_in(source)) is not None:
        raise InputError(f"{corpus.path} is a corpus already.")
    graphs: list[Path] | GraphTable | None = paths_in(source)
    size = 0
    if isinstance(graphs, list):
        refuse_outputs(graphs)
        size = source_bytes(graphs)
    elif isinstance(source, GraphBatch):
        graphs, schema = source.table or to_table(source), schema or source.schema
    else:
        graphs = to_table(source)
    return write_corpus(
        graphs,
        path,
        executor=lambda: resources.for_bytes(size),
        listener=resources.listener,
        overwrite=overwrite,
        strict=strict,
        schema=schema,
        keep_salts=keep_salts,
    )


def refuse_outputs(paths: list[Path]) -> None:
    """Any other folder would be taken for a TUDataset."""
    for path in paths:
        if path.is_dir() and (kind := output_kind(path)):
            raise InputError(f"{path} is a {kind}, not a corpus or a file of graphs.")
