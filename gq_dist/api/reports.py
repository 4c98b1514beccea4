"""Reports on runs and on fitted estimators."""

from __future__ import annotations

import html
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.api.inputs import paths_in, read_or_open
from gq_dist.api.resources import Resources
from gq_dist.api.sources import training_corpus
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn.data import Data
from gq_dist.learn.model import Model
from gq_dist.locations import as_path
from gq_dist.monitor.report.findings import Extent, gather
from gq_dist.monitor.report.page import render
from gq_dist.runtime.output import claim_file
from gq_dist.runtime.storage import StrPath, atomic_path

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

REPORT_FILE = "report.html"  # in a run that `gq fit` wrote
_CHECKED = 16  # graphs that are encoded again, to see that they are the training graphs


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
    metadata: Mapping[str, Any] | None = None,
    title: str | None = None,
    clusters: int = Extent.clusters,
    typical: int = Extent.typical,
    outliers: int = Extent.outliers,
    workers: int | None = None,
) -> Report:
    """The report on a fitted estimator, or on the run at a path.

    graphs    those that it was fitted on; a run finds its own
    metadata  further columns by name, such as classes, each with one value for every graph
    clusters  how many of the largest to show, each with so many typical members and outliers
    """
    extent, resources = Extent(clusters, typical, outliers), Resources(workers, dashboard=False)
    if paths_in(model) is None:
        fitted, name = _model_of(model), type(model).__name__
        why = "Pass the training graphs: gq.report(model, graphs)."
    else:
        run = as_path(model)
        fitted, name = Model.load(run), run.name
        if graphs is None:
            graphs, why = _found_corpus(run)
    if graphs is not None:
        graphs, why = read_or_open(graphs, fitted.space.schema, fitted.keep_salts), ""
    return _report(resources, fitted, graphs, why, metadata or {}, title or name, extent)


def report_run(resources: Resources, run: Path, corpus: Path | None, extent: Extent) -> Report:
    model = Model.load(run)
    graphs, why = _found_corpus(run) if corpus is None else (training_corpus(run, corpus), "")
    return _report(resources, model, graphs, why, {}, run.name, extent)


def write_fit_report(model: Model, data: Data, folder: Path, title: str) -> None:
    """Into an unfinished run, with the workers that fitted it."""
    page = render(model, gather(model, data, _metadata_of(data.source), Extent()), title, None)
    with atomic_path(folder / REPORT_FILE) as temporary:
        temporary.write_bytes(page.encode())


def _report(
    resources: Resources,
    model: Model,
    graphs: GraphBatch | Corpus | None,
    why_no_graphs: str,
    metadata: Mapping[str, Any],
    title: str,
    extent: Extent,
) -> Report:
    given = {str(name): _texts(name, metadata[name], len(model.labelling)) for name in metadata}
    with nullcontext() if graphs is None else resources.data(graphs, model.space.schema) as data:
        if data is not None:
            _check_training_graphs(model, data)
        findings = gather(model, data, {**given, **_metadata_of(graphs), **given}, extent)
    return Report(render(model, findings, title, why_no_graphs or None), why_no_graphs or None)


def _model_of(estimator: Any) -> Model:
    if not isinstance(model := getattr(estimator, "_model", None), Model):
        raise InputError(f"A report needs a fitted estimator or a run's path, not {estimator!r}.")
    return model


def _found_corpus(run: Path) -> tuple[Corpus | None, str]:
    try:
        return training_corpus(run), ""
    except InputError as error:
        return None, str(error)


def _check_training_graphs(model: Model, data: Data) -> None:
    """Encoding is a pure function of a graph, so other graphs, or another order, would show."""
    count = len(model.labelling)
    if len(data) != count:
        raise InputError(f"The model was fitted on {count:,} graphs, not these {len(data):,}.")
    positions = np.unique(np.linspace(0, count - 1, _CHECKED).astype(np.int64))
    found = model.codebook.nearest(data.gather(positions), np.arange(len(positions)))
    stored = model.labelling.column("distances")[positions]
    if not np.allclose(model.codebook.aligner.distances(found.costs), stored):
        raise InputError("These are not the graphs that the model was fitted on, in their order.")


def _metadata_of(graphs: GraphBatch | Corpus | None) -> Mapping[str, Any]:
    if not isinstance(graphs, GraphBatch):
        return {} if graphs is None else graphs.metadata
    columns = {} if graphs.table is None else graphs.table.metadata
    return {name: np.array(column.tolist(), object) for name, column in columns.items()}


def _texts(name: str, values: Any, count: int) -> np.ndarray:
    column = np.asarray(values, object)
    if column.shape != (count,):
        raise InputError(f"Metadata {name!r} needs one value for each of the {count:,} graphs.")
    texts = (str(value) for value in column)
    return np.array(["" if text in ("None", "nan", "<NA>") else text for text in texts], object)
