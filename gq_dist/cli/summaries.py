"""What the commands say about a corpus or a run."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent

import numpy as np

from gq_dist.api.runs import OWN_CORPUS, verify_run
from gq_dist.corpus.reader import Corpus, is_corpus, open_corpus
from gq_dist.errors import InputError
from gq_dist.graphs.graph import Graph
from gq_dist.learn.model import KIND, Model
from gq_dist.runtime.output import output_kind

_CLUSTERS_SHOWN, _REJECTED_SHOWN, _CHANNELS_SHOWN = 20, 5, 3


def of_path(path: Path, everything: bool = False, verify: bool = False) -> str:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if is_corpus(path):
        corpus = open_corpus(path)
        if verify:
            corpus.verify()
        summary = of_corpus(corpus, path, everything)
    elif path.is_dir() and output_kind(path) == KIND:
        if verify:
            verify_run(path)
            if (own := own_corpus(path)) is not None:
                own.verify()
        summary = of_run(Model.load(path), path, everything)
    else:
        raise InputError(f"{path} is neither a corpus nor a run.")
    return summary + "\n\nAll checksums match." * verify


def of_corpus(corpus: Corpus, path: Path, everything: bool = False) -> str:
    lines = [
        f"{path}: a corpus of {_counted(len(corpus), 'graph')}",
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
    method = _counted(steps, "Lloyd iteration" if settings.method == "lloyd" else "SGG step")
    lines = [
        f"{path}: {_counted(settings.k, 'cluster')} of {_counted(len(model.labelling), 'graph')}, "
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
    if (own := own_corpus(path)) is not None:
        lines += _rejected(own, path, everything)
    if everything:
        lines += ["Schema:", indent(str(model.space.schema), "  ")]
    return "\n".join(lines)


def own_corpus(run: Path) -> Corpus | None:
    return open_corpus(run / OWN_CORPUS) if is_corpus(run / OWN_CORPUS) else None


def left_out_of(corpus: Corpus | None, path: Path) -> str:
    """A reminder that a result lacks some of the input's records, or nothing."""
    if corpus is None or not len(corpus.rejected):
        return ""
    return (
        f"{_counted(len(corpus.rejected), 'record')} could not be read and got no label; "
        f"see `gq info {shlex.quote(str(path))} --all`."
    )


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
    lines = [
        f"{_counted(count, 'record')} could not be read:",
        *(f"  {record}" for record in shown),
    ]
    if len(shown) < count:
        lines.append(f"  ... `gq info {shlex.quote(str(path))} --all` lists them all")
    return lines


def _clusters(model: Model, everything: bool) -> list[str]:
    by_size = np.argsort(-model.sizes, kind="stable")[: None if everything else _CLUSTERS_SHOWN]
    rows: list[Sequence[str]] = [
        ("cluster", "graphs", "distortion", "order", "mean vertices", "mean edges")
    ]
    for j in by_size.tolist():
        code = model.codebook.codes[j]
        figures = f"{j}", f"{model.sizes[j]:,}", f"{model.distortions[j]:.4g}", f"{code.order}"
        rows.append((*figures, *_content(code)))
    hidden = len(model.sizes) - len(by_size)
    return _table(rows, 4) + [f"... and {hidden:,} smaller clusters"] * (hidden > 0)


def _content(code: Graph) -> Iterator[str]:
    """How many vertices, and then edges, of the commonest labels a member has on average."""
    entries, schema = code.features, code.schema
    positions, on_vertex = schema.positions(entries.channels), entries.rows == entries.columns
    for domain, share in ("vertex", on_vertex * 1.0), ("edge", ~on_vertex * 0.5):
        totals = np.bincount(positions, entries.values * share, len(schema.channels))
        labels = np.flatnonzero(schema.is_label & (totals >= 0.05))
        heaviest = labels[np.argsort(-totals[labels], kind="stable")][:_CHANNELS_SHOWN]
        counts = [f"{totals[c]:.1f} {_short(schema.channels[c])}" for c in heaviest.tolist()]
        if not counts and domain in schema.channel_set:
            weighted = any(
                each.kind == "weight" and each.domain == domain for each in schema.attributes
            )
            counts = ["weight " * weighted + f"{totals[schema.channels.index(domain)]:.1f}"]
        yield ", ".join(counts) or "-"


def _short(channel: str) -> str:
    """A label that is a word speaks for itself; a number needs its attribute."""
    named = channel.partition(":")[2]
    label = named.partition("=")[2]
    return label if label[:1].isalpha() else named


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _table(rows: Sequence[Sequence[str]], numeric: int) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if at < numeric else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
