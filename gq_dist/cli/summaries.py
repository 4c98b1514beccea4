"""What the commands say about a corpus or a run."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent

import numpy as np

from gq_dist.api.runs import OWN_CORPUS
from gq_dist.corpus.reader import Corpus, is_corpus, open_corpus
from gq_dist.errors import InputError
from gq_dist.graphs.graph import Graph
from gq_dist.learn.model import KIND, Model
from gq_dist.runtime.output import output_kind

_CLUSTERS_SHOWN, _REJECTED_SHOWN, _CHANNELS_SHOWN = 20, 5, 6


def of_path(path: Path, everything: bool = False, verify: bool = False) -> str:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if is_corpus(path):
        corpus = open_corpus(path)
        if verify:
            corpus.verify()
        summary = of_corpus(corpus, path, everything)
    elif path.is_dir() and output_kind(path) == KIND:
        model = Model.load(path)
        for _ in model.labelling.bundles() if verify else ():
            pass
        summary = of_run(model, path, everything)
    else:
        raise InputError(f"{path} is neither a corpus nor a run; `gq ingest` makes a corpus of it.")
    return summary + "\n\nAll checksums match." * verify


def of_corpus(corpus: Corpus, path: Path, everything: bool = False) -> str:
    lines = [
        f"{path}: a corpus of {len(corpus):,} graphs",
        f"  {corpus.vertex_count:,} vertices and {corpus.edge_count:,} edges; "
        f"the largest graph has {corpus.largest_order:,} vertices",
    ]
    if corpus.reduced:
        lines.append(f"  {corpus.reduced:,} molecules were reduced to their neutral parent")
    if corpus.metadata:
        lines.append(f"  metadata: {', '.join(corpus.metadata)}")
    lines += ["Schema:", indent(str(corpus.schema), "  "), *_rejected(corpus, path, everything)]
    return "\n".join(lines)


def of_run(model: Model, path: Path, everything: bool = False) -> str:
    settings, steps = model.settings, len(model.state.history)
    method = f"{steps} Lloyd iteration(s)" if settings.method == "lloyd" else f"{steps} SGG step(s)"
    lines = [
        f"{path}: {settings.k:,} clusters of {len(model.labelling):,} graphs, "
        f"from {method} with seed {settings.seed}",
        "",
        *_clusters(model, everything),
        "",
        f"Distortion: {model.distortion:.6g} (the mean squared distance to the code graph)",
    ]
    if model.excess is not None:
        lines.append(
            f"On a sample, that is {model.excess:+.1%} against a full search at best effort."
        )
    if is_corpus(path / OWN_CORPUS):
        lines += _rejected(open_corpus(path / OWN_CORPUS), path / OWN_CORPUS, everything)
    if everything:
        lines += ["Schema:", indent(str(model.space.schema), "  ")]
    return "\n".join(lines)


def after_ingest(corpus: Path, graphs: int) -> str:
    return f"Next:\n  gq fit {shlex.quote(str(corpus))} -k {min(8, graphs)} -o run"


def after_fit(run: Path) -> str:
    name = shlex.quote(str(run))
    commands = [
        (f"gq export {name} -o labels.csv", "each graph's cluster and distance"),
        (f"gq encode {name} INPUT -o new.csv", "the same for new graphs"),
        (f"gq info {name} --all", "every cluster, and the schema"),
    ]
    return "Next:\n" + "\n".join(
        f"  {line}" for line in _table([(a, f"# {b}") for a, b in commands], 0)
    )


def _rejected(corpus: Corpus, path: Path, everything: bool) -> list[str]:
    count = len(corpus.rejected)
    if not count:
        return []
    shown = corpus.rejected[: count if everything else _REJECTED_SHOWN]
    lines = [f"{count:,} record(s) could not be read:", *(f"  {record}" for record in shown)]
    if len(shown) < count:
        lines.append(f"  ... `gq info {shlex.quote(str(path))} --all` lists them all")
    return lines


def _clusters(model: Model, everything: bool) -> list[str]:
    by_size = np.argsort(-model.sizes, kind="stable")[: None if everything else _CLUSTERS_SHOWN]
    rows = [("cluster", "graphs", "distortion", "order", "mean content")]
    for j in by_size.tolist():
        code = model.codebook.codes[j]
        figures = f"{j}", f"{model.sizes[j]:,}", f"{model.distortions[j]:.4g}", f"{code.order}"
        rows.append((*figures, _content(code)))
    hidden = len(model.sizes) - len(by_size)
    return _table(rows, 4) + [f"... and {hidden:,} smaller clusters"] * (hidden > 0)


def _content(code: Graph) -> str:
    """The code graph's totals in its heaviest channels: for labels, how many a member has."""
    entries, schema = code.features, code.schema
    mirrored = np.where(entries.rows == entries.columns, 1, 0.5)
    totals = np.bincount(
        schema.positions(entries.channels), entries.values * mirrored, len(schema.channels)
    )
    heaviest = np.argsort(-np.abs(totals), kind="stable")[:_CHANNELS_SHOWN].tolist()
    names = (_short(schema.channels[c]) for c in heaviest)
    return ", ".join(
        f"{name} {totals[c]:.2f}".rstrip("0").rstrip(".")
        for name, c in zip(names, heaviest, strict=True)
        if abs(totals[c]) >= 0.05
    )


def _short(channel: str) -> str:
    """A label that is a word speaks for itself; a number needs its attribute."""
    label = channel.partition("=")[2]
    return label if label[:1].isalpha() else f"{channel}:"


def _table(rows: Sequence[Sequence[str]], numeric: int) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if at < numeric else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
