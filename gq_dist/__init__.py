"""k-means and vector quantization for attributed graphs.

Names are imported when first used, so that `gq --help` and workers load only what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gq_dist.api.corpora import ingest as ingest
    from gq_dist.api.distances import align as align
    from gq_dist.api.distances import align_pairs as align_pairs
    from gq_dist.api.distances import pairwise_distances as pairwise_distances
    from gq_dist.api.encoding import Encoding as Encoding
    from gq_dist.api.estimators import GraphKMeans as GraphKMeans
    from gq_dist.api.estimators import GraphKMedoids as GraphKMedoids
    from gq_dist.api.estimators import MiniBatchGraphKMeans as MiniBatchGraphKMeans
    from gq_dist.api.estimators import load as load
    from gq_dist.api.geodesics import angle as angle
    from gq_dist.api.geodesics import geodesic as geodesic
    from gq_dist.api.geodesics import kernel as kernel
    from gq_dist.api.geodesics import length as length
    from gq_dist.api.inputs import read as read
    from gq_dist.api.judging import distortion as distortion
    from gq_dist.api.labels import export as export
    from gq_dist.api.labels import label_table as label_table
    from gq_dist.api.means import mean as mean
    from gq_dist.api.picks import Picks as Picks
    from gq_dist.api.picks import pick as pick
    from gq_dist.api.reports import Report as Report
    from gq_dist.api.reports import report as report
    from gq_dist.api.search import Neighbours as Neighbours
    from gq_dist.api.search import SearchIndex as SearchIndex
    from gq_dist.api.structures import from_hypergraphs as from_hypergraphs
    from gq_dist.api.structures import from_points as from_points
    from gq_dist.api.structures import from_sequences as from_sequences
    from gq_dist.api.structures import from_trees as from_trees
    from gq_dist.api.structures import from_vectors as from_vectors
    from gq_dist.api.sweeps import Sweep as Sweep
    from gq_dist.api.sweeps import sweep as sweep
    from gq_dist.api.writing import write as write
    from gq_dist.corpus.reader import Corpus as Corpus
    from gq_dist.corpus.reader import open_corpus as open_corpus
    from gq_dist.errors import BusyError as BusyError
    from gq_dist.errors import DamagedError as DamagedError
    from gq_dist.errors import GQError as GQError
    from gq_dist.errors import InputError as InputError
    from gq_dist.graphs.batch import GraphBatch as GraphBatch
    from gq_dist.graphs.geometry import Geometry as Geometry
    from gq_dist.graphs.graph import Graph as Graph
    from gq_dist.graphs.schema import Attribute as Attribute
    from gq_dist.graphs.schema import Schema as Schema
    from gq_dist.learn.audit import Audit as Audit
    from gq_dist.matching.alignments import Alignment as Alignment
    from gq_dist.matching.alignments import Alignments as Alignments
    from gq_dist.matching.edits.costs import EditCosts as EditCosts
    from gq_dist.matching.edits.terms import CostFunction as CostFunction
    from gq_dist.matching.edits.terms import CostTable as CostTable
    from gq_dist.matching.edits.terms import Distance as Distance
    from gq_dist.matching.mappers import PermutationGroup as PermutationGroup

__version__ = "0.1.0"

_MODULES = {
    "api.corpora": ["ingest"],
    "api.distances": ["align", "align_pairs", "pairwise_distances"],
    "api.encoding": ["Encoding"],
    "api.estimators": ["GraphKMeans", "GraphKMedoids", "MiniBatchGraphKMeans", "load"],
    "api.geodesics": ["angle", "geodesic", "kernel", "length"],
    "api.inputs": ["read"],
    "api.judging": ["distortion"],
    "api.labels": ["export", "label_table"],
    "api.means": ["mean"],
    "api.picks": ["Picks", "pick"],
    "api.reports": ["Report", "report"],
    "api.search": ["Neighbours", "SearchIndex"],
    "api.structures": [
        "from_hypergraphs",
        "from_points",
        "from_sequences",
        "from_trees",
        "from_vectors",
    ],
    "api.sweeps": ["Sweep", "sweep"],
    "api.writing": ["write"],
    "corpus.reader": ["Corpus", "open_corpus"],
    "errors": ["BusyError", "DamagedError", "GQError", "InputError"],
    "graphs.batch": ["GraphBatch"],
    "graphs.geometry": ["Geometry"],
    "graphs.graph": ["Graph"],
    "graphs.schema": ["Attribute", "Schema"],
    "learn.audit": ["Audit"],
    "matching.alignments": ["Alignment", "Alignments"],
    "matching.edits.costs": ["EditCosts"],
    "matching.edits.terms": ["CostFunction", "CostTable", "Distance"],
    "matching.mappers": ["PermutationGroup"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
