"""Estimators in scikit-learn's manner. docs/python.md lists their parameters."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gq_dist.api.inputs import read_or_open
from gq_dist.api.quantizer import Quantizer
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.geometry import Geometry
from gq_dist.graphs.ragged import Integers
from gq_dist.learn import fitting
from gq_dist.learn.data import Data
from gq_dist.learn.model import Model
from gq_dist.learn.spaces import space_for
from gq_dist.locations import as_path, resolved
from gq_dist.matching.aligner import Mapper
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.runtime.storage import StrPath


class GraphKMeans(Quantizer):
    """k-means for graphs, by Lloyd's iterations. Under edit costs its centroids are medians."""

    _METHOD = "lloyd"


@dataclass(eq=False, repr=False)
class MiniBatchGraphKMeans(Quantizer):
    """k-means for graphs, by stochastic generalized gradient steps on minibatches."""

    _METHOD = "sgg"

    _: KW_ONLY
    batch_size: int | None = None
    step_size: float | None = None
    step_decay: float | None = None

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """One step on these graphs, which `labels_` and `distortion_` then describe.

        The first call fixes the schema and seeds the codebook, so it needs `n_clusters` graphs.
        """
        if self.__sklearn_is_fitted__():
            source = self._known(X)
            with self._data(source, self.schema_, sample_weight) as data:
                model = fitting.step_further(self._model, data, self._shelf(source))
                return self._adopt(model, source)
        settings, source = self._settings(), read_or_open(X)
        with self._data(source, settings.schema_for(source.schema), sample_weight) as data:
            init = self._init_for(data)
            graphs = len(data) if init is None else max(len(data), len(init))
            settings = settings.for_job(graphs, data.vertices, data.schema)
            space = space_for(data, settings, init)
            model = fitting.first_step(data, space, settings, self._shelf(source), init)
            return self._adopt(model, source)


class GraphKMedoids(Quantizer):
    """Clustering whose code graphs are members. An `init` lists their positions."""

    _METHOD = "medoids"

    @property
    def medoid_indices_(self) -> Integers:
        check_is_fitted(self)
        return np.array(self._model.codebook.codes.positions)

    @property
    def medoid_ids_(self) -> np.ndarray:
        positions = self.medoid_indices_
        return self._model.labelling.column("ids")[positions]

    def _init_for(self, data: Data) -> GraphBatch | None:
        if isinstance(self.init, str):
            return super()._init_for(data)
        positions = np.array(self.init if np.iterable(self.init) else [], object)
        members = all(isinstance(p, int | np.integer) and 0 <= p < len(data) for p in positions)
        if positions.shape != (self.n_clusters,) or not members:
            raise InputError(
                f"Medoids are members, so init lists the positions of {self.n_clusters:,} of the "
                f"{len(data):,} graphs."
            )
        return data.gather(positions.astype(np.int64))


def load(
    path: StrPath,
    *,
    costs: EditCosts | None = None,
    aligner: Mapper | None = None,
    geometry: Geometry | None = None,
) -> Any:
    """Open a run that `save` or `gq fit` wrote.

    A run stores no code. To encode with a model that uses your functions, give those again.
    """
    model = Model.load(path, costs=costs, mapper=aligner, geometry=geometry)
    kinds = GraphKMeans, MiniBatchGraphKMeans, GraphKMedoids
    (kind,) = (each for each in kinds if model.settings.method == each._METHOD)
    return kind._with(model.settings)._adopt(model, resolved(as_path(path)))
