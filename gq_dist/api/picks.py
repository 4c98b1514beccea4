"""Subsets: typical members, or graphs that are far from each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.api.exports import Columns, is_table, write_table
from gq_dist.api.resources import Resources
from gq_dist.api.subjects import PAIRS_TO_LABEL, Subject
from gq_dist.api.tables import save_table
from gq_dist.errors import InputError, whole_number
from gq_dist.formats.writing import format_of, write_graphs
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import Texts
from gq_dist.learn.farthest import farthest_first
from gq_dist.learn.typical import typical_members
from gq_dist.locations import as_path
from gq_dist.runtime.output import claim_file
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus


@dataclass(frozen=True, eq=False)
class Picks:
    """In the order picked, so the first m are the picks for n = m.

    `distances` are to the code graphs. A diverse pick's `gap` is its distance to the nearest of
    what came before it; the very first has none, and NaN.
    """

    positions: Integers
    labels: Integers
    distances: Floats
    gaps: Floats | None
    _subject: Subject = field(repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def ids(self) -> Texts:
        return self._subject.graphs.ids[self.positions]

    @cached_property
    def graphs(self) -> GraphBatch:
        return self._subject.graphs[self.positions]

    def table(self) -> Columns:
        """A row for each pick, with its metadata."""
        columns: Columns = {"id": self.ids, "cluster": self.labels, "distance": self.distances}
        gaps = {} if self.gaps is None else {"gap": self.gaps}
        return self._subject.described(columns | gaps, self.positions)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """As `table` for .csv, .parquet and .zarr, and as the records for a format of graphs."""
        if is_table(name := as_path(path)):
            save_table(lambda: [self.table()], name, overwrite)
            return
        with claim_file(name, overwrite) as temporary:
            write_picks(self, name, temporary)


def pick(
    model: Any,
    n: int,
    graphs: Any = None,
    *,
    diverse: bool | None = None,
    have: Any = None,
    workers: int | None = None,
    cluster: StrPath | None = None,
) -> Picks:
    """Up to `n` different graphs; fewer only if there are no more.

    model    a fitted estimator, or the path of a run
    graphs   the graphs to pick from; by default a run's training corpus
    diverse  farthest first, in place of typical members; the default if `have` is given
    have     graphs that are never picked, and that diverse picks keep away from
    """
    subject = Subject.of(model, graphs)
    owned = None if have is None else subject.read(have)
    return picks_of(Resources(workers, cluster, dashboard=False), subject, n, diverse, owned)


def picks_of(
    resources: Resources,
    subject: Subject,
    n: int,
    diverse: bool | None,
    have: GraphBatch | Corpus | None,
) -> Picks:
    n, diverse = whole_number("n", n, 1), have is not None if diverse is None else diverse
    owned = have[:].under(subject.schema) if have else None
    passes = diverse + (subject.others is not None)
    with subject.data(resources, passes * PAIRS_TO_LABEL * len(subject.graphs)) as data:
        if not diverse or owned is None:
            labelled, aligner = subject.labelled(resources), subject.model.codebook.aligner
            typical = typical_members(data, *labelled, aligner, 1 if diverse else n, owned)
            if not diverse:
                return Picks(typical.positions, typical.labels, typical.distances, None, subject)
        first = typical.positions if owned is None else np.empty(0, np.int64)
        start, shelf = owned or data.gather(first), subject.shelf(resources, "gaps")
        later, gaps = farthest_first(data, subject.measure(), start, n - len(first), shelf)
        positions, codebook = np.append(first, later), subject.model.codebook
        found = codebook.nearest(data.gather(positions), np.arange(len(positions)))
    gaps = np.append(np.full(len(first), np.nan), gaps)
    return Picks(positions, found.right, codebook.aligner.distances(found.costs), gaps, subject)


def check_format(name: Path) -> None:
    if not is_table(name):
        format_of(name)


def write_picks(picks: Picks, name: Path, path: Path) -> None:
    if is_table(name):
        write_table([picks.table()], name, path)
    elif not len(picks):
        raise InputError("Nothing is left to pick: you have every graph already.")
    elif skipped := write_graphs(picks.graphs, path, name=name).skipped:
        raise InputError(f"{name} cannot hold {len(skipped):,} of the picks; first {skipped[0]}.")
