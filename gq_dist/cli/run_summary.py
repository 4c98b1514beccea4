"""What the commands say about a run."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent

import numpy as np

from gq_dist.api.reports import REPORT_FILE
from gq_dist.cli.console import counted, table
from gq_dist.cli.corpus_summary import own_corpus, rejected
from gq_dist.graphs.decoding import decoded
from gq_dist.graphs.graph import Graph
from gq_dist.learn.audit import Audit
from gq_dist.learn.model import Model
from gq_dist.quantize.sums import shares_of

_STEPS = {"lloyd": "Lloyd iteration", "sgg": "SGG step", "medoids": "medoid iteration"}
_CLUSTERS_SHOWN, _CHANNELS_SHOWN = 20, 3


def of_run(model: Model, path: Path, everything: bool = False) -> str:
    settings, steps = model.settings, len(model.state.history)
    method = counted(steps, _STEPS[settings.method])
    lines = [
        f"{path}: {counted(settings.k, 'cluster')} of {counted(len(model.labelling), 'graph')}, "
        f"from {method} with seed {settings.seed}",
        "",
        *_clusters(model, everything),
        "",
        f"Distortion: {model.distortion:.6g} (the mean {model.measure} to the code graph)",
        rate_of(model.rate, settings.k),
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


def of_audit(audit: Audit, everything: bool) -> str:
    sampled = np.flatnonzero(audit.members)
    worst_first = np.argsort(-shares_of(audit.offsets, audit.radii)[sampled], kind="stable")
    shown = sampled[worst_first][: None if everything else _CLUSTERS_SHOWN]
    columns = audit.offsets, audit.chance_offsets, audit.radii
    rows = [
        (
            f"{j}",
            f"{audit.members[j]:,}",
            *("-" if np.isnan(c[j]) else f"{c[j]:.3g}" for c in columns),
        )
        for j in shown.tolist()
    ]
    lines = [
        f"Nearest neighbour: {audit.misplaced:,} of {counted(audit.sampled, 'sampled graph')} "
        "have a nearer code graph than their own.",
        f"The sample's distortion is {audit.excess:+.2%} against a full search at best effort.",
        "",
        "Centroid: each code graph's distance from the centroid of its sampled members, what",
        "sampling alone would make it, and its members' own typical distance.",
        *table([("cluster", "sampled", "offset", "by chance", "radius"), *rows], 5),
    ]
    hidden = len(sampled) - len(shown)
    return "\n".join(lines + [f"... and {hidden:,} nearer ones"] * (hidden > 0))


def rate_of(entropy: float, k: int) -> str:
    fixed = f"{np.log2(k):.3g} at a fixed length"
    return f"Rate: {entropy:.3g} bits a graph (the labels' entropy; {fixed})"


def after_fit(run: Path) -> str:
    name = shlex.quote(str(run))
    commands = [
        (f"gq export {name} -o labels.csv", "each graph's cluster and distance"),
        (f"gq encode {name} INPUT -o new.csv", "the same for new graphs"),
        (f"gq info {name} --all", "every cluster, and the schema"),
    ]
    return f"Report: {run / REPORT_FILE}\n\nNext:\n" + "\n".join(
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
    if model.settings.method == "medoids":
        ids = model.labelling.column("ids")[np.asarray(model.codebook.codes.positions)[by_size]]
        rows = [(*row, name) for row, name in zip(rows, ["medoid", *ids], strict=True)]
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
            total = totals[schema.channels.index(domain)]
            counts = [f"total weight {total:.3g}" if weighted else f"{total:.1f}"]
        if not counts and any(a.domain == domain and a.vectors for a in schema.attributes):
            counts = [f"{getattr(decoded(code, discrete=False), f'{domain}_shares').sum():.1f}"]
        yield ", ".join(counts) or "-"


def _short(channel: str) -> str:
    """A label that is a word speaks for itself; a number needs its attribute."""
    named = channel.partition(":")[2]
    label = named.partition("=")[2]
    return label if label[:1].isalpha() else named
