"""A model, and the graphs that a question is about: its training graphs, or others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gq_dist.api.exports import Columns, with_metadata
from gq_dist.api.inputs import read_or_open
from gq_dist.api.resources import Resources
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.convert.objects import is_graph
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Schema
from gq_dist.learn.data import Data
from gq_dist.learn.labelling import Labelling, label_all
from gq_dist.learn.measure import Measure
from gq_dist.learn.model import Model
from gq_dist.learn.shelf import FolderShelf, Shelf
from gq_dist.locations import as_path, is_path, make_folder
from gq_dist.matching.efforts import Effort, budget_of

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

_CLUSTER_WORK = 1.5e8  # pairs × order²; about 3 s of alignments
PAIRS_TO_LABEL = 10  # about what labelling one graph takes


@dataclass(frozen=True, eq=False)
class Subject:
    model: Model
    run: Path | None = None
    others: GraphBatch | Corpus | None = None  # in place of the training graphs
    moved: Path | None = None  # where the training corpus is now
    work: Path | None = None  # a folder that outlasts interruptions
    fitted_on: Corpus | None = None  # known to an estimator without a run

    @classmethod
    def of(cls, model: Any, graphs: Any = None) -> Subject:
        """From a fitted estimator or a run's path, and whatever users pass as graphs."""
        if is_path(model):
            subject = cls(Model.load(model), as_path(model))
        elif isinstance(getattr(model, "_model", None), Model):
            subject = cls(model._model, model._run, fitted_on=model._corpus)
        else:
            raise InputError(f"Expected a fitted estimator or the path of a run, not {model!r}.")
        return subject if graphs is None else replace(subject, others=subject.read(graphs))

    @cached_property
    def graphs(self) -> GraphBatch | Corpus:
        if self.others is not None:
            if not len(self.others):
                raise InputError("There are no graphs.")
            self.others[:1].under(self.schema)  # says why, if they cannot be compared
            return self.others
        return self.corpus

    @cached_property
    def corpus(self) -> Corpus:
        """The training corpus."""
        if self.fitted_on is not None:
            return self.fitted_on
        if self.run is None:
            raise InputError("An estimator does not keep graphs in memory: pass them as graphs.")
        from gq_dist.api.sources import training_corpus

        return training_corpus(self.run, self.moved)

    @property
    def schema(self) -> Schema:
        return self.model.space.schema

    def read(self, graphs: Any) -> GraphBatch | Corpus:
        """One graph or many, read as the training graphs were."""
        one = is_graph(graphs) and not (isinstance(graphs, np.ndarray) and graphs.ndim > 2)
        return read_or_open([graphs] if one else graphs, self.schema, self.model.keep_salts)

    def with_ids(self, ids: list[str]) -> GraphBatch:
        """Every graph that has one of these ids, in their order."""
        found: dict[str, list[int]] = {name: [] for name in ids}
        for position, name in enumerate(self.graphs.ids):
            if name in found:
                found[name].append(position)
        if missing := [name for name in ids if not found[name]]:
            raise InputError(f"No graph has the id {missing[0]!r}.")
        return self.graphs[[position for each in found.values() for position in each]]

    def measure(self, effort: Effort | None = None) -> Measure:
        budget_of(effort := effort or self.model.settings.effort)
        return Measure(self.model.codebook.aligner, effort)

    @contextmanager
    def data(self, resources: Resources, pairs: float = np.inf) -> Iterator[Data]:
        """For work of about so many alignments. A few start no cluster unless one was asked for."""
        graphs = self.graphs
        if (
            isinstance(graphs, GraphBatch)
            or pairs * (1 + graphs.vertex_count / len(graphs)) ** 2 >= _CLUSTER_WORK
        ):
            with resources.data(graphs, self.schema) as data:
                yield data
        else:
            with resources.running(False) as executor:
                yield Data(graphs, self.schema, executor, resources.listener)

    def shelf(self, resources: Resources, name: str) -> Shelf:
        if self.work is None:
            return resources.shelf(self.graphs)
        make_folder(self.work / name)
        return FolderShelf(self.work / name)

    def labelled(self, resources: Resources) -> tuple[Labelling, Integers]:
        """The graphs' labels, and the sizes of their regions."""
        if self.others is None:
            return self.model.labelling, self.model.sizes
        with self.data(resources) as data:
            labelling, tally = label_all(data, self.model.codebook, self.shelf(resources, "labels"))
        return labelling, tally.sizes(len(self.model.codebook))

    def described(self, columns: Columns, positions: Integers) -> Columns:
        """`columns`, and then the metadata of the graphs at these positions."""
        if not isinstance(self.graphs, GraphBatch):
            metadata = {name: each[positions] for name, each in self.graphs.metadata.items()}
        else:
            metadata = {
                name: np.array([text or "" for text in column[positions].tolist()], object)
                for name, column in (
                    self.graphs.table.metadata if self.graphs.table else {}
                ).items()
            }
        return with_metadata(columns, metadata)
