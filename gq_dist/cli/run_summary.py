"""What the commands say about a run."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent

import numpy as np

from gq_dist.cli.console import counted, table
from gq_dist.cli.corpus_summary import own_corpus, rejected
from gq_dist.graphs.graph import Graph
from gq_dist.learn.model import Model

_CLUSTERS_SHOWN, _CHANNELS_SHOWN = 20, 3


def of_run(model: Model, path: Path, everything: bool = False) -> str:
    settings, steps = model.settings, len(model.state.history)
    method = counted(steps, "Lloyd iteration" if settings.method == "lloyd" else "SGG step")
    lines = [
        f"{path}: {counted(settings.k, 'cluster')} of {counted(len(model.labelling), 'graph')}, "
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
        lines += rejected(own, path, everything)
    if everything:
        lines += ["Schema:", indent(str(model.space.schema), "  ")]
    return "\n".join(lines)


def after_fit(run: Path) -> str:
    name = shlex.quote(str(run))
    commands = [
        (f"gq export {name} -o labels.csv", "each graph's cluster and distance"),
        (f"gq encode {name} INPUT -o new.csv", "the same for new graphs"),
        (f"gq info {name} --all", "every cluster, and the schema"),
    ]
    return "Next:\n" + "\n".join(
        f"  {line}" for line in table([(a, f"# {b}") for a, b in commands], 0)
    )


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
    return table(rows, 4) + [f"... and {hidden:,} smaller clusters"] * (hidden > 0)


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
