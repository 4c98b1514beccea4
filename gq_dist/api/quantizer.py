"""What the estimators share."""

from __future__ import annotations

import html
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, check_random_state

from gq_dist.api.encoding import Encoding, column
from gq_dist.api.inputs import read, read_or_open
from gq_dist.api.resources import Resources
from gq_dist.errors import GQError, InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.decoding import decoded
from gq_dist.graphs.features import Floats
from gq_dist.graphs.geometry import Geometry
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.schema import Schema
from gq_dist.learn import fitting
from gq_dist.learn.audit import Audit, audit
from gq_dist.learn.data import Data
from gq_dist.learn.labelling import label_all
from gq_dist.learn.model import KIND, Model, labels_shelf
from gq_dist.learn.settings import Method, Settings
from gq_dist.learn.shelf import Shelf
from gq_dist.learn.spaces import space_for
from gq_dist.learn.tasks import distance_matrix
from gq_dist.matching.aligner import Mapper
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.efforts import Effort
from gq_dist.runtime.events import Listener, ignore
from gq_dist.runtime.output import Output, claim_output
from gq_dist.runtime.storage import StrPath

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus

# The settings that scikit-learn's conventions name otherwise.
_PARAMETERS = {"k": "n_clusters", "seed": "random_state", "starts": "n_init", "mapper": "aligner"}


@dataclass(eq=False, repr=False)
class Quantizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    _METHOD: ClassVar[Method]

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "k-means++"
    n_init: int | str = "auto"
    max_iter: int | None = None
    tol: float | None = None
    effort: Effort = "default"
    order: int | None = None
    aligned: bool | None = None
    costs: EditCosts | None = None
    aligner: Mapper | None = None
    geometry: Geometry | None = None
    power: int | None = None
    random_state: Any = None
    workers: int | None = None
    cluster: str | os.PathLike[str] | None = None
    work_dir: str | os.PathLike[str] | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn a codebook from a corpus, a batch, a list of graphs or a path, and label them."""
        settings, source = self._settings(), read_or_open(X)
        with self._data(source, settings.schema_for(source.schema), sample_weight) as data:
            settings = settings.for_job(len(data), data.vertices, data.schema)
            init = self._init_for(data)
            space = space_for(data, settings, init)
            work, labels = self._shelf(source), self._shelf(source)
            return self._adopt(fitting.fit(data, space, settings, work, labels, init), source)

    def encode(self, X: Any, *, screen: bool = True) -> Encoding:
        """Each graph's nearest code graph, distance and mapping. `screen=False` tries them all."""
        return self._encode(X, screen, mappings=True)

    def predict(self, X: Any) -> Any:
        return self._encode(X).labels

    def transform(self, X: Any) -> Floats:
        """Each graph's distance to each code graph."""
        with self._data(self._known(X), self.schema_) as data:
            return distance_matrix(data, self._model.codebook)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the distortion, so that more is better."""
        return -self._encode(X, weights=sample_weight).distortion

    def decode(self, encoding: Any, *, discrete: bool = False) -> list[Graph]:
        """The code graph of each graph of an encoding, or of each label.

        With `discrete`, the nearest ordinary graph to it, in the input's own terms.
        """
        check_is_fitted(self)
        labels = np.asarray(encoding.labels if isinstance(encoding, Encoding) else encoding)
        centres: Any = self.cluster_centers_
        if labels.size and (
            labels.dtype.kind not in "iu" or not 0 <= labels.min() <= labels.max() < len(centres)
        ):
            raise InputError(f"Labels are whole numbers from 0 to {len(centres) - 1}.")
        if discrete:
            centres = {label: decoded(centres[label]).graph for label in set(labels.tolist())}
        return [centres[label] for label in labels.tolist()]

    def audit(self, X: Any, *, sample: int = 1000) -> Audit:
        """How far a sample of these graphs is from the Lloyd–Max conditions."""
        with self._data(self._known(X), self.schema_) as data:
            return audit(data, self._model, sample)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a run folder, as `gq fit` does."""
        check_is_fitted(self)
        job = {"kind": KIND, "model": self._model.fingerprint}
        with claim_output(path, job, overwrite) as output:
            if not output.finished:
                self._model.labelling.copy_to(labels_shelf(output.path))
                self._model.write(output.path)
                self._record_corpus(output)
                output.finish()

    @cached_property
    def cluster_centers_(self) -> list[Graph]:
        check_is_fitted(self)
        return list(self._model.codebook.codes)

    @cached_property
    def labels_(self) -> Any:
        check_is_fitted(self)
        return column(self._model.labelling, "labels")

    @property
    def _n_features_out(self) -> int:
        return len(self._model.codebook)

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

    def _record_corpus(self, output: Output) -> None:
        if self._corpus is not None or self._run is not None:
            from gq_dist.api.sources import record_corpus
            from gq_dist.api.subjects import Subject

            with suppress(GQError):  # a model stays of use without its corpus
                record_corpus(Subject.of(self).corpus, output)

    def _adopt(self, model: Model, origin: GraphBatch | Corpus | Path) -> Self:
        """`origin` is what it was fitted on, or its run. Graphs in memory are not kept."""
        for stale in ("cluster_centers_", "labels_"):
            self.__dict__.pop(stale, None)
        self._model: Model = model
        self._run = origin if isinstance(origin, Path) else None
        self._corpus = None if isinstance(origin, Path | GraphBatch) else origin
        self.distortion_, self.rate_, self.cluster_sizes_ = (
            model.distortion,
            model.rate,
            model.sizes,
        )
        self.history_, self.n_iter_ = list(model.state.history), len(model.state.history)
        self.schema_, self.excess_ = model.space.schema, model.excess
        return self

    def _settings(self) -> Settings:
        given = self.get_params(deep=False)
        given["random_state"] = _seed_from(self.random_state)
        given["n_init"] = None if self.n_init == "auto" else self.n_init
        names = {each.name: _PARAMETERS.get(each.name, each.name) for each in fields(Settings)}
        values = {name: given[own] for name, own in names.items() if own in given}
        return Settings(method=self._METHOD, **values)

    @classmethod
    def _with(cls, settings: Settings) -> Self:
        values = {_PARAMETERS.get(name, name): value for name, value in vars(settings).items()}
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    def _init_for(self, data: Data) -> GraphBatch | None:
        if isinstance(self.init, str):
            if self.init != "k-means++":
                raise InputError(f'init is "k-means++" or a list of graphs, not {self.init!r}.')
            return None
        init = read(self.init, schema=data.schema)
        if len(init) != self.n_clusters:
            raise InputError(
                f"init has {len(init):,} graphs, but n_clusters is {self.n_clusters:,}."
            )
        return init

    def _known(self, graphs: Any) -> GraphBatch | Corpus:
        """New graphs, read as the training graphs were."""
        check_is_fitted(self)
        return read_or_open(graphs, self.schema_, self._model.keep_salts)

    def _encode(
        self, graphs: Any, screen: bool = True, mappings: bool = False, weights: Any = None
    ) -> Encoding:
        source, codebook = self._known(graphs), self._model.codebook
        if not screen:
            codebook = replace(codebook, screen=None)
        with self._data(source, self.schema_, weights) as data:
            labelling, tally = label_all(data, codebook, self._shelf(source), mappings)
        return Encoding(labelling, tally.distortion, tally.sizes(len(codebook)))

    def _shelf(self, source: GraphBatch | Corpus) -> Shelf:
        return Resources(self.workers, self.cluster, work_dir=self.work_dir).shelf(source)

    @contextmanager
    def _data(
        self, source: GraphBatch | Corpus, schema: Schema, weights: Any = None
    ) -> Iterator[Data]:
        if not len(source):
            raise InputError("There are no graphs.")
        with _listening(self.verbose) as listener:
            resources = Resources(self.workers, self.cluster, None, self.verbose or None, listener)
            with resources.data(source, schema) as data:
                yield data.weighted(weights)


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
