"""Adding graphs to a corpus: a new segment, which one replaced file then makes part of it."""

import re
from dataclasses import replace
from pathlib import Path

from gq_dist.corpus.ingest import Ingest, first_few
from gq_dist.corpus.manifest import (
    APPENDED,
    REJECTED,
    digest_of,
    replace_manifest,
)
from gq_dist.corpus.reader import Corpus, open_corpus
from gq_dist.corpus.segment import Segment
from gq_dist.formats.interface import Rejected, strict_error
from gq_dist.locations import children, remove
from gq_dist.runtime.events import Note
from gq_dist.runtime.output import claim_output, holding

_KIND = "segment of a corpus"
_SEGMENT_NAME = re.compile(r"\d+-[0-9a-f]{12}")


def append(ingest: Ingest, path: Path) -> Corpus:
    """Add the inputs that the corpus does not hold yet, under the schema that it has."""
    with holding(path):
        corpus = open_corpus(path)
        if known := ingest.inputs.drop_known(set(corpus.file_keys)):
            ingest.listener(Note(f"{path} already holds {first_few(known)}."))
        if not ingest.inputs.sources:
            return corpus
        ingest = replace(ingest, schema=corpus.schema)
        job = {"kind": _KIND, "follows": corpus.fingerprint, **ingest.job}
        folder = corpus.path / APPENDED / f"{len(corpus.segments)}-{digest_of(job)[:12]}"
        first = corpus.segments[0].manifest
        _remove_abandoned(folder.parent, {folder.name, *dict(first.appended)})
        with claim_output(folder, job, overwrite=False) as output:
            if not output.finished:
                ingest.write_segment(output, corpus)
        added = Segment(folder)
        if ingest.strict and len(rejected := added.arrays[REJECTED]):  # by an earlier attempt
            raise strict_error(Rejected(*rejected.read(range(1))[0]))
        entry = folder.name, added.manifest.fingerprint
        replace_manifest(corpus.path, replace(first, appended=(*first.appended, entry)))
        return open_corpus(path)


def _remove_abandoned(folder: Path, wanted: set[str]) -> None:
    """What an interrupted append of other inputs has left."""
    for entry in children(folder):
        if entry.name not in wanted and _SEGMENT_NAME.fullmatch(entry.name):
            remove(entry)
