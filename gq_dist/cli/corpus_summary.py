"""What the commands say about a corpus."""

import shlex
from pathlib import Path
from textwrap import indent

from gq_dist.api.sources import OWN_CORPUS
from gq_dist.cli.console import counted
from gq_dist.corpus.reader import Corpus, is_corpus, open_corpus

_REJECTED_SHOWN = 5


def of_corpus(corpus: Corpus, path: Path, everything: bool = False) -> str:
    lines = [
        f"{path}: a corpus of {counted(len(corpus), 'graph')}",
        f"  {corpus.vertex_count:,} vertices and {corpus.edge_count:,} edges; "
        f"the largest graph has {corpus.largest_order:,} vertices",
    ]
    if corpus.reduced:
        lines.append(f"  {corpus.reduced:,} molecules were reduced to their neutral parent")
    if corpus.metadata:
        lines.append(f"  metadata: {', '.join(corpus.metadata)}")
    lines += ["Schema:", indent(str(corpus.schema), "  "), *rejected(corpus, path, everything)]
    return "\n".join(lines)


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
    count = len(corpus.rejected)
    if not count:
        return []
    shown = corpus.rejected[: count if everything else _REJECTED_SHOWN]
    lines = [
        f"{counted(count, 'record')} could not be read:",
        *(f"  {record}" for record in shown),
    ]
    if len(shown) < count:
        lines.append(f"  ... `gq info {shlex.quote(str(path))} --all` lists them all")
    return lines
