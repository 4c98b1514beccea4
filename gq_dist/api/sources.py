"""The input of a long job."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gq_dist.api.corpora import ingest_with, refuse_outputs
from gq_dist.api.inputs import corpus_in
from gq_dist.api.resources import Resources
from gq_dist.corpus.ingest import check_strictly, sources_digest
from gq_dist.corpus.manifest import digest_of
from gq_dist.corpus.reader import Corpus
from gq_dist.errors import InputError
from gq_dist.formats.sources import open_sources, source_bytes

OWN_CORPUS = "corpus.zarr"  # in a run that was fitted on files


@dataclass(frozen=True)
class Source:
    """A corpus, or files that become one."""

    corpus: Corpus | None
    paths: list[Path]
    strict: bool
    keep_salts: bool
    fingerprint: str

    @classmethod
    def of(cls, paths: list[Path], strict: bool, keep_salts: bool) -> Source:
        if (corpus := corpus_in(paths)) is None:
            refuse_outputs(paths)
            content = sources_digest(open_sources(paths, keep_salts))
            return cls(None, paths, strict, keep_salts, digest_of([content, keep_salts]))
        if keep_salts and not corpus.keep_salts and corpus.reduced:
            raise InputError(
                f"The molecules in {paths[0]} were reduced to their parents, and this job keeps "
                "salts; ingest them again with --keep-salts."
            )
        check_strictly(corpus, strict)
        return cls(corpus, paths, strict, corpus.keep_salts, corpus.fingerprint)

    @contextmanager
    def opened(self, resources: Resources, folder: Path) -> Iterator[Corpus]:
        """Files are ingested into `folder`, on a cluster that then stays up for the block."""
        if self.corpus is not None:
            yield self.corpus
            return
        with resources.for_bytes(source_bytes(self.paths)):
            path = folder / OWN_CORPUS
            yield ingest_with(resources, self.paths, path, None, self.strict, self.keep_salts)
