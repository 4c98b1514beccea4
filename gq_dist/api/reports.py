"""Reports on runs and on fitted estimators."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gq_dist.api.request import Request
from gq_dist.api.resources import Resources
from gq_dist.api.subjects import Subject
from gq_dist.errors import InputError
from gq_dist.formats.tables.cells import ID_NAMES, best_column
from gq_dist.graphs.convert.columns import as_text
from gq_dist.learn.data import Data
from gq_dist.learn.model import Model
from gq_dist.locations import as_path
from gq_dist.monitor.report.findings import Extent, gather
from gq_dist.monitor.report.page import render
from gq_dist.runtime.output import claim_file
from gq_dist.runtime.storage import StrPath, atomic_path

REPORT_FILE = "report.html"  # in a run that `gq fit` wrote
_PAIRS_TO_DRAW = 1000  # a cluster's pictures take about as long as so many alignments
_CHECKED = 8  # graphs that are encoded again, to see that they are the training graphs


@dataclass(frozen=True)
class Report:
    """One self-contained page. A notebook shows it."""

    html: str = field(repr=False)
    why_no_graphs: str | None = None  # set if it was made from the model alone

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        target = as_path(path)
        with claim_file(target, overwrite) as temporary:
            temporary.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:80vh;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def report(
    model: Any,
    graphs: Any = None,
    *,
    metadata: Any = None,
    metadata_id: str | None = None,
    title: str | None = None,
    clusters: int = Extent.clusters,
    typical: int = Extent.typical,
    outliers: int = Extent.outliers,
    audit: int | None = None,
    workers: int | None = None,
) -> Report:
    """The report on a fitted estimator, or on the run at a path.

    graphs    those that it was fitted on; a run finds its own
    metadata  a table to join by id, or columns by name with one value for every graph
    clusters  how many of the largest to show, each with so many typical members and outliers
    audit     how many graphs the Lloyd–Max audit samples
    """
    subject, extent = Subject.of(model, graphs), Extent(clusters, typical, outliers, audit)
    name = type(model).__name__ if subject.run is None else subject.run.resolve().name
    resources = Resources(workers, dashboard=False)
    return report_on(subject, resources, extent, title or name, metadata, metadata_id)


def report_on(
    subject: Subject,
    resources: Resources,
    extent: Extent,
    title: str,
    metadata: Any = None,
    metadata_id: str | None = None,
) -> Report:
    """Graphs that were named must do. Without them, it makes do with what it can find."""
    model = subject.model
    given = _columns_from(metadata, metadata_id, model)
    try:
        _check_training_graphs(subject)
    except InputError as error:
        if subject.others is not None or subject.moved is not None:
            raise
        return Report(
            render(model, gather(model, None, given, extent), title, str(error)), str(error)
        )
    k = len(model.sizes)
    pairs = _PAIRS_TO_DRAW * min(k, extent.clusters) + (extent.audit or 0) * k
    with subject.data(resources, pairs) as data:
        findings = gather(model, data, {**given, **subject.graphs.metadata, **given}, extent)
    return Report(render(model, findings, title, None))


def write_fit_report(model: Model, data: Data, folder: Path, title: str) -> None:
    """Into an unfinished run, with the workers that fitted it."""
    page = render(model, gather(model, data, data.source.metadata, Extent()), title, None)
    with atomic_path(folder / REPORT_FILE) as temporary:
        temporary.write_bytes(page.encode())


def _check_training_graphs(subject: Subject) -> None:
    """Encoding is a pure function of a graph, so other graphs, or another order, would show."""
    model, graphs = subject.model, subject.graphs
    if len(graphs) != (count := len(model.labelling)):
        raise InputError(f"The model was fitted on {count:,} graphs, not these {len(graphs):,}.")
    positions = np.unique(np.linspace(0, count - 1, _CHECKED).astype(np.int64))
    found = model.codebook.nearest(
        graphs[positions].under(subject.schema), np.arange(len(positions))
    )
    stored = model.labelling.column("distances")[positions]
    if not np.allclose(model.codebook.aligner.distances(found.costs), stored, atol=0):
        raise InputError("These are not the graphs that the model was fitted on, in their order.")


def _columns_from(metadata: Any, key: str | None, model: Model) -> Mapping[str, Any]:
    """A table with ids is joined as ingest joins one. Other columns are in the graphs' order."""
    count = len(model.labelling)
    named = list(map(str, metadata)) if hasattr(metadata, "items") else None
    if named is not None and key is None and best_column(named, ID_NAMES) is None:
        return {str(name): _texts(name, values, count) for name, values in metadata.items()}
    if (table := Request.of(metadata=metadata, metadata_id=key).metadata) is None:
        return {}
    from gq_dist.corpus.joining import Join

    join = Join(table, ())
    columns = join.columns_for(model.labelling.column("ids")[:])
    join.unmatched()  # refuses a table that matches nothing
    return {name: columns[name].texts() for name in join.names}


def _texts(name: Any, values: Any, count: int) -> np.ndarray:
    column = np.asarray(values, object)
    if column.shape != (count,):
        raise InputError(f"Metadata {name!r} needs one value for each of the {count:,} graphs.")
    return np.array(list(map(as_text, column)), object)
