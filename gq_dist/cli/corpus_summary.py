"""What the commands say about a corpus."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from gq_dist.api.sources import OWN_CORPUS
from gq_dist.cli.console import counted
from gq_dist.corpus.lazy import LazyArray
from gq_dist.corpus.reader import Corpus, is_corpus, open_corpus

_SHOWN = 5


def of_corpus(corpus: Corpus, path: Path, everything: bool = False) -> str:
    lines = [
        f"{path}: a corpus of {counted(len(corpus), 'graph')}",
        f"  {corpus.vertex_count:,} vertices and {corpus.edge_count:,} edges; "
        f"the largest graph has {corpus.largest_order:,} vertices",
    ]
    lines += _some(corpus.sources, "read from ", path, everything)
    lines += _some(corpus.passed_over, "not read as graphs: ", path, everything)
    lines += (f"  {note}" for note in _notes(corpus))
    lines += ["Schema:", indent(str(corpus.schema), "  "), *rejected(corpus, path, everything)]
    return "\n".join(lines)


def _notes(corpus: Corpus) -> Iterator[str]:
    ids = corpus.id_counts
    if ids.by_position == len(corpus):
        yield "ids: each graph's position among the records, from 0"
    else:
        unnamed = f", {ids.by_position:,} absent (the position serves)" * bool(ids.by_position)
        yield f"ids: {ids.blank:,} blank, {ids.repeated:,} repeated{unnamed}"
    if len(corpus.segments) > 1:
        last = counted(len(corpus.segments[-1]), "graph")
        yield f"appended to {counted(len(corpus.segments) - 1, 'time')}, most recently {last}"
    if directed := corpus.directed_count:
        yield f"directed: {counted(directed, 'graph')}"
    if corpus.reduced:
        yield f"{corpus.reduced:,} molecules were reduced to their neutral parent"
    if corpus.metadata:
        yield f"metadata: {', '.join(corpus.metadata)}"


def own_corpus(run: Path) -> Corpus | None:
    return open_corpus(run / OWN_CORPUS) if is_corpus(run / OWN_CORPUS) else None


def left_out_of(corpus: Corpus | None, path: Path) -> str:
    """A reminder that a result lacks some of the input's records, or nothing."""
    if corpus is None or not len(corpus.rejected):
        return ""
    return (
        f"{counted(len(corpus.rejected), 'record')} could not be read and got no label; "
        f"see `gq info {shlex.quote(str(path))} --all`."
    )


def after_ingest(corpus: Path, graphs: int) -> str:
    return f"Next:\n  gq fit {shlex.quote(str(corpus))} -k {min(8, graphs)} -o run"


def rejected(corpus: Corpus, path: Path, everything: bool) -> list[str]:
    """The records that were skipped, and what a table of metadata left over."""
    lines = []
    if count := len(corpus.rejected):
        lines += [f"{counted(count, 'record')} could not be read:"]
        lines += _some(corpus.rejected, "", path, everything)
    if count := len(corpus.unmatched):
        lines += [f"Joining the metadata left {count:,} unmatched:"]
        lines += _some(corpus.unmatched, "", path, everything)
    return lines


def _some(entries: LazyArray, lead: str, path: Path, everything: bool) -> list[str]:
    lines = [f"  {lead}{entry}" for entry in entries[: None if everything else _SHOWN]]
    if len(lines) < len(entries):
        lines.append(f"  ... `gq info {shlex.quote(str(path))} --all` lists them all")
    return lines
