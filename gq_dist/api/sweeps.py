"""Help in choosing k."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.api.exports import Columns, is_table, write_table
from gq_dist.api.inputs import read_or_open
from gq_dist.api.resources import Resources
from gq_dist.api.tables import save_table
from gq_dist.drawing import Series, line_chart
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.learn import sweep as sweeping
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import FolderShelf
from gq_dist.learn.sweep import STABLE, Plan, Point
from gq_dist.locations import as_path
from gq_dist.runtime.output import claim_file
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

_CLUSTER_WORK = 40_000  # vertices × fits; a smaller sweep ends before a cluster is up


@dataclass(frozen=True)
class Sweep:
    """A point for each k, in ascending order."""

    points: Sequence[Point]
    fitted: int  # graphs
    held_out: int
    measure: str  # what the distortion is the mean of

    def table(self) -> Columns:
        names = *Point._fields, "stable"
        return {name: np.array([getattr(point, name) for point in self.points]) for name in names}

    @property
    def verdict(self) -> str:
        """Says which k give clusters that are not stable. One cluster is not judged."""
        stable = [str(point.k) for point in self.points if point.k > 1 and point.stable]
        unstable = [str(point.k) for point in self.points if not point.stable]
        lines = [f"The clusters are stable for k = {', '.join(stable)}."] * bool(stable)
        if unstable:
            lines.append(
                f"The clusters are not stable for k = {', '.join(unstable)}: seeds or resamples "
                f"agree less than {STABLE}. Such a codebook still summarises the graphs, but its "
                "boundaries are one choice among many."
            )
        return "\n".join(lines)

    def plot(self) -> str:
        """Distortion against rate, as an SVG document."""
        table = {name: column.tolist() for name, column in self.table().items()}
        notes = [f"k={point.k}{'' if point.stable else '*'}" for point in self.points]
        rate, errors = table["rate"], table["standard_error"]
        lines = [
            Series("held out", rate, table["distortion"], notes=notes, spread=errors),
            Series("training", rate, table["training_distortion"], dashed=True),
        ]
        legend = "" if all(table["stable"]) else "; * not stable"
        return line_chart(lines, f"rate (bits){legend}", f"mean {self.measure}")

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """The plot for .svg, and the table for .csv, .parquet and .zarr."""
        if not is_plot(name := as_path(path)):
            save_table(lambda: [self.table()], name, overwrite)
            return
        with claim_file(name, overwrite) as temporary:
            write_sweep(self, name, temporary)

    def _repr_svg_(self) -> str:
        return self.plot()


def sweep(
    graphs: Any,
    ks: Iterable[int],
    estimator: Any = None,
    *,
    repeats: int = 3,
    held_out: float = 0.2,
    sample: int | None = None,
    workers: int | None = None,
    cluster: StrPath | None = None,
) -> Sweep:
    """Fit each k, and measure its distortion on held-out graphs and its stability.

    estimator  supplies the other parameters, such as `effort` and `random_state`; the seed is
               otherwise 0
    repeats    fits with other seeds, and as many on resamples, for each k
    held_out   the share of the sample that no fit sees
    sample     the most graphs to use; by default 10,000, or 50 for each cluster if that is more
    """
    if not isinstance(ks, Iterable):
        raise InputError(f"ks is a list of numbers of clusters, not {ks!r}.")
    plan = Plan(tuple(ks), repeats, held_out, sample)
    settings = Settings(1, 0) if estimator is None else estimator._settings()
    return sweep_of(
        Resources(workers, cluster, dashboard=False), read_or_open(graphs), settings, plan
    )


def sweep_of(
    resources: Resources,
    source: GraphBatch | Corpus,
    settings: Settings,
    plan: Plan,
    work: Path | None = None,
) -> Sweep:
    sizes = plan.split(len(source))
    fits = 2 * plan.repeats * len(plan.ks)
    heavy = not isinstance(source, GraphBatch) and source.vertex_count * fits >= _CLUSTER_WORK
    with (
        resources.running(heavy) if heavy else nullcontext(),
        resources.data(source, settings.schema_for(source.schema)) as data,
    ):
        shelf = resources.shelf(source) if work is None else FolderShelf(work)
        return Sweep(sweeping.sweep(data, settings, plan, shelf), *sizes, settings.aligner.measure)


def is_plot(name: Path) -> bool:
    if name.suffix.lower() != ".svg" and not is_table(name):
        raise InputError(f"{name} must end in .svg, .csv, .parquet or .zarr.")
    return not is_table(name)


def write_sweep(found: Sweep, name: Path, path: Path) -> None:
    if is_plot(name):
        path.write_text(found.plot(), encoding="utf-8")
    else:
        write_table([found.table()], name, path)
