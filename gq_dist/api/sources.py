"""The input of a long job, and the way back to it from a run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from gq_dist.api.corpora import check_salts, ingest_of
from gq_dist.api.inputs import corpus_in, open_files
from gq_dist.api.request import Request
from gq_dist.api.resources import Resources
from gq_dist.corpus.ingest import check_strictly, job_of
from gq_dist.corpus.inputs import Inputs
from gq_dist.corpus.manifest import digest_of
from gq_dist.corpus.reader import Corpus, open_corpus
from gq_dist.errors import GQError, InputError
from gq_dist.learn.model import KIND, Model
from gq_dist.locations import as_path, is_remote
from gq_dist.runtime.output import Output, require_finished
from gq_dist.runtime.storage import check_format, read_json, write_json

OWN_CORPUS = "corpus.zarr"  # in a run that was fitted on files
_RECORD, _FORMAT, _VERSION = "corpus.json", "gq_dist training corpus", 1


@dataclass(frozen=True)
class Source:
    """A corpus, or files that become one."""

    corpus: Corpus | None
    files: Inputs | None
    request: Request
    fingerprint: str

    @classmethod
    def of(cls, paths: list[Path], request: Request, model: Model | None = None) -> Source:
        request = request if model is None else request.for_model(model)
        if (corpus := corpus_in(paths)) is None:
            files = Inputs(open_files(paths, request), request.options)
            return cls(
                None, files, request, digest_of(job_of(files, request.schema, request.metadata))
            )
        check_salts(corpus, request.options.keep_salts)
        fits = model is not None or request.holds_in(corpus.schema)  # a model brings its own schema
        if request.metadata or request.file_options() or not fits:
            raise InputError(
                f"{paths[0]} is a corpus, and was read with other options. To change its schema or "
                f"its metadata, make another: gq ingest {paths[0]} -o other.zarr, with the options."
            )
        check_strictly(corpus, request.strict)
        return cls(corpus, None, request.keeping_salts(corpus.keep_salts), corpus.fingerprint)

    @property
    def strict(self) -> bool:
        return self.request.strict

    @contextmanager
    def opened(self, resources: Resources, folder: Path | None = None) -> Iterator[Corpus]:
        """Files are ingested into `folder` or a temporary one, on a cluster that then stays up."""
        if self.files is None:
            assert self.corpus is not None
            yield self.corpus
            return
        near = next((file for each in self.files.sources for file in each.files), None)
        with (
            resources.scratch(near) if folder is None else nullcontext(folder) as parent,
            resources.for_bytes(self.files.size),
        ):
            yield ingest_of(resources, self.files, self.request).write(parent / OWN_CORPUS)


def record_corpus(corpus: Corpus, run: Output) -> None:
    """Note in an unfinished run where its corpus is, for `training_corpus`."""
    places = [str(corpus.path)]
    if corpus.path == run.path / OWN_CORPUS:
        places = [OWN_CORPUS]
    elif not (is_remote(corpus.path) or is_remote(run.destination)):  # the two may move together
        places.insert(0, os.path.relpath(corpus.path, run.destination))
    record = {"fingerprint": corpus.fingerprint, "places": places}
    write_json(run.path / _RECORD, {"format": _FORMAT, "version": _VERSION, **record})


def training_corpus(run: Path, given: Path | None = None) -> Corpus:
    """The graphs that a run labelled, in its order, without any that were appended since."""
    require_finished(run, KIND)
    if not (run / _RECORD).exists():
        return _corpus_with_ids_of(run, given)
    record = read_json(run / _RECORD)
    check_format(record, _FORMAT, _VERSION, run / _RECORD)
    if given is not None:
        if (corpus := open_corpus(given).as_of(record["fingerprint"])) is None:
            raise InputError(f"{given} is not the corpus that {run} was fitted on.")
        return corpus
    problem = "holds other graphs now"
    for place in record["places"]:
        path = as_path(place) if "://" in place else run / place
        try:
            if (corpus := open_corpus(path).as_of(record["fingerprint"])) is not None:
                return corpus
        except GQError as error:
            problem = f"cannot be opened ({error})" if path.exists() else "is no longer there"
    raise InputError(
        f"{run} was fitted on {path}, which {problem}. If it has moved, name it with --corpus."
    )


def _corpus_with_ids_of(run: Path, given: Path | None) -> Corpus:
    """A run that was fitted in memory knows its graphs by their ids alone."""
    if given is None:
        raise InputError(
            f"{run} was fitted on graphs in memory. Ingest them, and name the corpus with --corpus."
        )
    ids = Model.load(run).labelling.column("ids")
    corpus = open_corpus(given)
    with suppress(ValueError):
        if all(ours == theirs for ours, theirs in zip(ids, corpus.ids, strict=True)):
            return corpus
    raise InputError(f"{given} does not hold the graphs that {run} was fitted on: the ids differ.")
