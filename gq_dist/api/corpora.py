"""Writing a corpus, and adding to one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from gq_dist.api.inputs import adjusted, check_object_options, corpus_in, open_files, paths_in
from gq_dist.api.request import Request
from gq_dist.api.resources import Resources
from gq_dist.corpus.append import append as append_to
from gq_dist.corpus.ingest import Ingest
from gq_dist.corpus.inputs import Inputs
from gq_dist.corpus.memory import CorpusSource, StreamSource, TableSource
from gq_dist.corpus.objects import parsed_objects
from gq_dist.corpus.reader import Corpus, is_corpus, is_finished, open_corpus
from gq_dist.errors import InputError
from gq_dist.formats.interface import Parsed, Source
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.schema import Schema
from gq_dist.locations import as_path
from gq_dist.runtime.storage import StrPath


def ingest(
    source: Any,
    path: StrPath,
    *,
    append: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: StrPath | None = None,
    **options: Any,
) -> Corpus:
    """Write files, graphs or corpora to a corpus. Calling it again continues or does nothing.

    The options are those of `read`. A generator is never held in memory whole. With `append`, the
    graphs are added to the corpus at `path` if there is one, under its schema.
    """
    resources = Resources(workers, None if cluster is None else as_path(cluster), dashboard=False)
    return ingest_with(resources, source, path, Request.of(**options), overwrite, append)


def ingest_with(
    resources: Resources,
    source: Any,
    path: StrPath,
    request: Request,
    overwrite: bool = False,
    append: bool = False,
) -> Corpus:
    if append and overwrite:
        raise InputError("--append and --overwrite contradict each other.")
    existing = _finished_corpus(path) if append else None
    if existing is not None:
        request = _as_before(request, existing)
    with ExitStack() as stack:
        sources, request = _sources(source, request, existing, stack)
        job = ingest_of(resources, Inputs(sources, request.options), request)
        return job.write(path, overwrite) if existing is None else append_to(job, as_path(path))


def ingest_of(resources: Resources, inputs: Inputs, request: Request) -> Ingest:
    return Ingest(
        inputs,
        lambda: resources.for_bytes(inputs.size),
        resources.listener,
        request.strict,
        request.schema,
        request.metadata,
    )


def check_salts(corpus: Corpus, keep_salts: bool) -> None:
    if keep_salts and not corpus.keep_salts and corpus.reduced:
        raise InputError(
            f"The molecules in {corpus.path} were reduced to their parents, and this job keeps "
            "salts; ingest them again with --keep-salts."
        )


def _finished_corpus(path: StrPath) -> Corpus | None:
    """None also while the first ingest is unfinished, which the same command then continues."""
    return open_corpus(path) if is_corpus(path) and is_finished(as_path(path)) else None


def _as_before(request: Request, corpus: Corpus) -> Request:
    if request.options.keep_salts and not corpus.keep_salts:
        raise InputError(f"{corpus.path} was made without --keep-salts, and appending keeps that.")
    if not request.holds_in(corpus.schema):
        raise InputError(
            f"Appending keeps the schema of {corpus.path}, which is not the one asked for:\n"
            f"{corpus.schema}"
        )
    return replace(request, schema=corpus.schema).keeping_salts(corpus.keep_salts)


def _sources(
    source: Any, request: Request, existing: Corpus | None, stack: ExitStack
) -> tuple[Sequence[Source], Request]:
    """Also the request, with what graphs that were read before bring along."""
    paths = paths_in(source)
    if paths is not None and not any(map(is_corpus, paths)):
        return open_files(paths, request), request
    if paths is not None or corpus_in(source) is not None:
        return _corpus_sources([corpus_in(each) for each in paths or [source]], request, existing)
    check_object_options(request)
    if isinstance(source, GraphBatch):
        table = adjusted(source.table or to_table(source), request.options)
        if existing is None and source.keep_salts:
            request = request.keeping_salts(True)
        return [TableSource(table)], _inheriting(request, source.schema)
    stream = stack.enter_context(closing(StreamSource(_objects(source, request))))
    return [stream], request


def _objects(graphs: Any, request: Request) -> Iterator[Parsed]:
    tensors = isinstance(request.schema, Schema) and request.schema.is_positional
    for parsed in parsed_objects(graphs, tensors, request.strict):
        table = adjusted(parsed.table, request.options) if len(parsed.table) else parsed.table
        named = request.options.id_field is not None
        yield replace(
            Parsed.named(table) if named else parsed, table=table, rejected=parsed.rejected
        )


def _corpus_sources(
    found: list[Corpus | None], request: Request, existing: Corpus | None
) -> tuple[Sequence[Source], Request]:
    corpora = [corpus for corpus in found if corpus is not None]
    if len(corpora) < len(found) or request.file_options():
        raise InputError(f"{corpora[0].path} is a corpus; it goes with no files or file options.")
    if len({each.keep_salts for each in [*corpora, existing or corpora[0]]}) > 1:
        raise InputError("Some of these corpora were made with --keep-salts, and some without.")
    check_salts(corpora[0], request.options.keep_salts)
    request = request.keeping_salts(corpora[0].keep_salts)
    if all(each.schema.agrees_with(corpora[0].schema) for each in corpora):
        request = _inheriting(request, corpora[0].schema)
    return list(map(CorpusSource, corpora)), request


def _inheriting(request: Request, schema: Schema) -> Request:
    keeps = not isinstance(request.schema, Schema) and request.holds_in(schema)
    return replace(request, schema=schema) if keeps else request
