"""Inputs for the commands that keep no copy of them."""

from collections.abc import Iterator
from contextlib import contextmanager

from gq_dist.api.resources import Resources
from gq_dist.api.sources import Source
from gq_dist.cli.console import counted, warn
from gq_dist.corpus.reader import Corpus

_REJECTED_SHOWN = 5


@contextmanager
def opened(source: Source, resources: Resources) -> Iterator[Corpus]:
    with source.opened(resources) as corpus:
        if count := len(corpus.rejected):
            lines = [f"  {record}" for record in corpus.rejected[:_REJECTED_SHOWN]]
            more = ["  ... gq ingest lists them all"] * (count > _REJECTED_SHOWN)
            heading = f"{counted(count, 'record')} could not be read:"
            warn("\n".join([heading, *lines, *more]))
        yield corpus
