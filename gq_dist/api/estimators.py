"""Estimators in scikit-learn's manner."""

from __future__ import annotations

import html
import os
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from gq_dist.api.encoding import Encoding, column
from gq_dist.api.inputs import read, read_or_open
from gq_dist.api.resources import Resources, shelf_for
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.schema import Schema
from gq_dist.learn import fitting
from gq_dist.learn.data import Data
from gq_dist.learn.labelling import label_all
from gq_dist.learn.model import Model
from gq_dist.learn.settings import Method, Settings
from gq_dist.learn.spaces import space_for
from gq_dist.locations import as_path
from gq_dist.matching.efforts import Effort
from gq_dist.runtime.events import Listener, ignore
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gq_dist.corpus.reader import Corpus


class _Quantizer(ClusterMixin, BaseEstimator):
    _METHOD: ClassVar[Method]
    _model: Model
    _run: Path | None = None  # where it was loaded from

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        tol: float | None = None,
        effort: Effort = "default",
        order: int | None = None,
        aligned: bool | None = None,
        random_state: Any = None,
        workers: int | None = None,
        work_dir: str | os.PathLike[str] | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.effort = effort
        self.order = order
        self.aligned = aligned
        self.random_state = random_state
        self.workers = workers
        self.work_dir = work_dir
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a codebook from a corpus, a batch, a list of graphs or a path, and label them."""
        settings, source = self._settings(), read_or_open(X)
        with self._data(source, source.schema) as data:
            settings = settings.for_job(len(data), data.vertices)
            init = self._init_under(data.schema)
            space = space_for(data, settings, init)
            work, labels = shelf_for(source, self.work_dir), shelf_for(source, self.work_dir)
            return self._adopt(fitting.fit(data, space, settings, work, labels, init))

    def encode(self, X: Any, *, screen: bool = True) -> Encoding:
        """Each graph's nearest code graph, distance and mapping. `screen=False` tries them all."""
        return self._encode(X, screen, mappings=True)

    def predict(self, X: Any) -> Any:
        return self._encode(X).labels

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the distortion, so that more is better."""
        return -self._encode(X).distortion

    def decode(self, encoding: Any) -> list[Graph]:
        """The code graph of each graph of an encoding, or of each label."""
        check_is_fitted(self)
        labels = np.asarray(encoding.labels if isinstance(encoding, Encoding) else encoding)
        k = len(self._model.codebook)
        if labels.size and (
            labels.dtype.kind not in "iu" or not 0 <= labels.min() <= labels.max() < k
        ):
            raise InputError(f"Labels are whole numbers from 0 to {k - 1}.")
        centres = self.cluster_centers_
        return [centres[label] for label in labels.tolist()]

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a run folder, as `gq fit` does."""
        check_is_fitted(self)
        self._model.save(path, overwrite)

    @cached_property
    def cluster_centers_(self) -> list[Graph]:
        check_is_fitted(self)
        return list(self._model.codebook.codes)

    @cached_property
    def labels_(self) -> Any:
        check_is_fitted(self)
        return column(self._model.labelling, "labels")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """A notebook shows a fitted model's largest code graphs."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from gq_dist.drawing import codebook_svg

        text, picture = repr(self), codebook_svg(self._model.codebook.codes, self._model.sizes)
        return {"text/plain": text, "text/html": f"<pre>{html.escape(text)}</pre>{picture}"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle must not point into a temporary folder."""
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = replace(self._model, labelling=self._model.labelling.in_memory())
            state.pop("labels_", None)
        return state

    def _adopt(self, model: Model, run: Path | None = None) -> Self:
        for stale in ("cluster_centers_", "labels_"):
            self.__dict__.pop(stale, None)
        self._model, self._run = model, run
        self.distortion_, self.cluster_sizes_ = model.distortion, model.sizes
        self.history_, self.n_iter_ = list(model.state.history), len(model.state.history)
        self.schema_, self.excess_ = model.space.schema, model.excess
        return self

    def _settings(self) -> Settings:
        return Settings(
            self.n_clusters,
            _seed_from(self.random_state),
            self._METHOD,
            self.effort,
            self.order,
            self.aligned,
            None if self.n_init == "auto" else self.n_init,  # type: ignore[arg-type]
            self.max_iter,
            self.tol,
            getattr(self, "batch_size", None),
        )

    def _init_under(self, schema: Schema) -> GraphBatch | None:
        if isinstance(self.init, str):
            if self.init != "k-means++":
                raise InputError(f'init is "k-means++" or a list of graphs, not {self.init!r}.')
            return None
        init = read(self.init, schema=schema)
        if len(init) != self.n_clusters:
            raise InputError(
                f"init has {len(init):,} graphs, but n_clusters is {self.n_clusters:,}."
            )
        return init

    def _known(self, graphs: Any) -> GraphBatch | Corpus:
        """New graphs, read as the training graphs were."""
        check_is_fitted(self)
        return read_or_open(graphs, self._model.space.schema, self._model.keep_salts)

    def _encode(self, graphs: Any, screen: bool = True, mappings: bool = False) -> Encoding:
        source, codebook = self._known(graphs), self._model.codebook
        if not screen:
            codebook = replace(codebook, screen=None)
        with self._data(source, self._model.space.schema) as data:
            labelling, tally = label_all(data, codebook, shelf_for(source, self.work_dir), mappings)
        return Encoding(labelling, tally.distortion)

    @contextmanager
    def _data(self, source: GraphBatch | Corpus, schema: Schema) -> Iterator[Data]:
        if not len(source):
            raise InputError("There are no graphs.")
        with _listening(self.verbose) as listener:
            resources = Resources(self.workers, dashboard=bool(self.verbose), listener=listener)
            with resources.data(source, schema) as data:
                yield data


class GraphKMeans(_Quantizer):
    """k-means for graphs, by Lloyd's iterations. docs/python.md lists the parameters."""

    _METHOD = "lloyd"


class MiniBatchGraphKMeans(_Quantizer):
    """k-means for graphs, by stochastic generalized gradient steps on minibatches."""

    _METHOD = "sgg"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        batch_size: int | None = None,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        tol: float | None = None,
        effort: Effort = "default",
        order: int | None = None,
        aligned: bool | None = None,
        random_state: Any = None,
        workers: int | None = None,
        work_dir: str | os.PathLike[str] | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_clusters,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            effort=effort,
            order=order,
            aligned=aligned,
            random_state=random_state,
            workers=workers,
            work_dir=work_dir,
            verbose=verbose,
        )
        self.batch_size = batch_size

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """One step on these graphs, which `labels_` and `distortion_` then describe.

        The first call fixes the schema and seeds the codebook, so it needs `n_clusters` graphs.
        """
        started = self.__sklearn_is_fitted__()
        source = self._known(X) if started else read_or_open(X)
        with self._data(source, self.schema_ if started else source.schema) as data:
            labels = shelf_for(source, self.work_dir)
            if started:
                return self._adopt(fitting.step_further(self._model, data, labels))
            init = self._init_under(data.schema)
            graphs = len(data) if init is None else max(len(data), len(init))
            settings = self._settings().for_job(graphs, data.vertices)
            space = space_for(data, settings, init)
            return self._adopt(fitting.first_step(data, space, settings, labels, init))


def load(path: StrPath) -> GraphKMeans | MiniBatchGraphKMeans:
    """Open a run that `save` or `gq fit` wrote."""
    model = Model.load(path)
    settings = model.settings
    estimator: GraphKMeans | MiniBatchGraphKMeans = GraphKMeans()
    if settings.method == "sgg":
        estimator = MiniBatchGraphKMeans(batch_size=settings.batch_size)
    estimator.set_params(
        n_clusters=settings.k,
        n_init=settings.starts,
        max_iter=settings.max_iter,
        tol=settings.tol,
        effort=settings.effort,
        order=settings.order,
        aligned=settings.aligned,
        random_state=settings.seed,
    )
    return estimator._adopt(model, as_path(path).resolve())


def _seed_from(random_state: Any) -> Any:
    if isinstance(random_state, Integral):
        return random_state
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(1 << 31)
    return check_random_state(random_state).randint(1 << 31)


def _listening(verbose: bool) -> AbstractContextManager[Listener]:
    if not verbose:
        return nullcontext(ignore)
    from gq_dist.monitor.progress import show_progress

    return show_progress()
