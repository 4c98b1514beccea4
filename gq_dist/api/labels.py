"""Tables of labels: for all graphs, or for each cluster's representatives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gq_dist.api.exports import Columns, check_suffix, joined
from gq_dist.api.resources import Resources
from gq_dist.api.subjects import PAIRS_TO_LABEL, Subject
from gq_dist.api.tables import save_table
from gq_dist.errors import InputError, whole_number
from gq_dist.learn.labelling import Labelling, column_of
from gq_dist.learn.members import distinct_members
from gq_dist.learn.model import Model
from gq_dist.learn.percentiles import Percentiles
from gq_dist.learn.runners_up import runner_up_columns, runners_up
from gq_dist.locations import as_path
from gq_dist.runtime.storage import StrPath

_COLUMNS = {"id": "ids", "cluster": "labels", "distance": "distances"}


@dataclass(frozen=True)
class Layout:
    """What a table has beside each graph's id, cluster and distance."""

    metadata: bool = False
    runner_up: bool = False
    percentile: bool = False
    representatives: int | None = None  # so many of each cluster, in place of all graphs

    def check(self, model: Model) -> None:
        if self.runner_up and len(model.codebook) < 2:
            raise InputError("A model with one cluster has no runner-up.")
        if self.representatives is not None:
            whole_number("The number of representatives", self.representatives, 1)


def label_table(
    model: Any,
    graphs: Any = None,
    *,
    metadata: bool = False,
    runner_up: bool = False,
    percentile: bool = False,
    representatives: int | None = None,
    workers: int | None = None,
    cluster: StrPath | None = None,
) -> Columns:
    """Each graph's id, cluster and distance, as columns that `pandas.DataFrame` takes.

    model            a fitted estimator, or the path of a run
    graphs           by default the training graphs
    metadata         add the graphs' metadata
    runner_up        add the second nearest cluster, and the distance to its code graph
    percentile       add the percentage of the cluster's training members that are nearer
    representatives  list only so many of each cluster's most typical members, with metadata
    """
    layout = Layout(metadata, runner_up, percentile, representatives)
    return joined(_blocks(model, graphs, layout, Resources(workers, cluster, dashboard=False))())


def export(
    model: Any,
    path: StrPath,
    graphs: Any = None,
    *,
    metadata: bool = False,
    runner_up: bool = False,
    percentile: bool = False,
    representatives: int | None = None,
    workers: int | None = None,
    cluster: StrPath | None = None,
    overwrite: bool = False,
) -> None:
    """Write `label_table` as .csv, .parquet or .zarr, without holding all of it in memory."""
    check_suffix(as_path(path))
    layout = Layout(metadata, runner_up, percentile, representatives)
    save_table(
        _blocks(model, graphs, layout, Resources(workers, cluster, dashboard=False)),
        as_path(path),
        overwrite,
    )


def _blocks(
    model: Any, graphs: Any, layout: Layout, resources: Resources
) -> Callable[[], Iterable[Columns]]:
    subject = Subject.of(model, graphs)
    layout.check(subject.model)
    if subject.others is None:
        return label_blocks(resources, subject, subject.model.labelling, layout)
    with subject.data(resources):  # one cluster for both passes
        return label_blocks(resources, subject, subject.labelled(resources)[0], layout)


def label_blocks(
    resources: Resources, subject: Subject, labelling: Labelling, layout: Layout
) -> Callable[[], Iterable[Columns]]:
    """Does the work that needs workers. The function that it returns only reads."""
    model = subject.model
    percentiles = Percentiles.among(model.labelling, model.sizes) if layout.percentile else None
    if layout.representatives is not None:
        block = _representatives(resources, subject, labelling, layout, percentiles)
        return lambda: [block]
    if layout.runner_up:
        with subject.data(resources, PAIRS_TO_LABEL * len(labelling)) as data:
            seconds = runners_up(
                data, model.codebook, labelling, subject.shelf(resources, "runners-up")
            )

    def blocks() -> Iterator[Columns]:
        for partition, bundle in enumerate(labelling.bundles()):
            block = {title: column_of(bundle, name) for title, name in _COLUMNS.items()}
            block |= seconds(partition) if layout.runner_up else {}
            block = _with_percentiles(block, percentiles)
            positions = np.arange(*labelling.bounds[partition : partition + 2])
            yield subject.described(block, positions) if layout.metadata else block

    return blocks


def _representatives(
    resources: Resources,
    subject: Subject,
    labelling: Labelling,
    layout: Layout,
    percentiles: Percentiles | None,
) -> Columns:
    codebook = subject.model.codebook
    counts = np.full(len(codebook), min(layout.representatives or 1, len(labelling)))
    with subject.data(resources, pairs=0) as data:
        members = distinct_members(data, labelling, codebook.aligner, counts)
        ids = subject.graphs.ids[members.positions]
        block = {"id": ids, "cluster": members.labels, "distance": members.distances}
        block["rank"] = members.ranks + 1
        if layout.runner_up:
            graphs, rows = data.gather(members.positions), np.arange(len(ids))
            block |= runner_up_columns(codebook, graphs, rows, members.labels)
    return subject.described(_with_percentiles(block, percentiles), members.positions)


def _with_percentiles(block: Columns, percentiles: Percentiles | None) -> Columns:
    if percentiles is None:
        return block
    return block | {"percentile": percentiles.of(block["cluster"], block["distance"])}
