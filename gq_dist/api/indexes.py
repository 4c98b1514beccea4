"""Where a search index is kept, and when it is built."""

from pathlib import Path

from gq_dist.api.resources import Resources
from gq_dist.api.subjects import PAIRS_TO_LABEL, Subject
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn.search.index import VERSION, Index
from gq_dist.learn.shelf import FolderShelf, Shelf
from gq_dist.runtime.events import Note
from gq_dist.runtime.output import claim_output, output_kind

KIND = "search index"
FOLDER = "index"  # in a run


def index_for(resources: Resources, subject: Subject, path: Path | None) -> Index:
    """An index holds nothing that cannot be made again, so a stale one is simply replaced."""
    if isinstance(subject.graphs, GraphBatch):
        if path is not None:
            raise InputError("Only the index of a corpus can be stored; ingest the graphs first.")
        return _built(resources, subject, None)
    if path is None and subject.run is not None and subject.others is None:
        path = subject.run / FOLDER
    if path is None:
        return _built(resources, subject, None)
    if (kind := output_kind(path)) not in (None, KIND):
        raise InputError(f"{path} is not a {KIND}, but a {kind}.")
    try:
        try:
            return _stored(resources, subject, path, replacing=False)
        except InputError:
            if kind is None:
                raise
        return _stored(resources, subject, path, replacing=True)
    except OSError as error:
        error.strerror = f"{error.strerror}; --index names another place for the index"
        raise


def _stored(resources: Resources, subject: Subject, path: Path, replacing: bool) -> Index:
    assert not isinstance(subject.graphs, GraphBatch)
    sources = {"model": subject.model.fingerprint, "corpus": subject.graphs.fingerprint}
    with claim_output(path, {"kind": KIND, "version": VERSION, **sources}, replacing) as output:
        if not output.finished:
            resources.listener(Note(f"Building the index {path}, once."))
            _built(resources, subject, FolderShelf(output.path))
            output.finish()
        return Index.load(FolderShelf(output.path), subject.model.codebook)


def _built(resources: Resources, subject: Subject, shelf: Shelf | None) -> Index:
    known = subject.model.labelling if subject.others is None else None
    pairs = len(subject.graphs) * (PAIRS_TO_LABEL if known is None else 2)
    with subject.data(resources, pairs) as data:
        return Index.build(
            data, subject.model.codebook, shelf or subject.shelf(resources, FOLDER), known
        )
