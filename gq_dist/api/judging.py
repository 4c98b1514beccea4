"""One judge for any codebook, however it was made."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gq_dist.api.inputs import read, read_or_open
from gq_dist.api.resources import Resources
from gq_dist.errors import InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.geometry import Geometry, schema_with
from gq_dist.graphs.graph import Graph
from gq_dist.learn.labelling import label_all
from gq_dist.learn.model import Model
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.efforts import Effort, budget_of
from gq_dist.matching.mappers import PermutationGroup
from gq_dist.quantize.encoder import Codebook, Race
from gq_dist.quantize.sums import Tally

if TYPE_CHECKING:
    from gq_dist.corpus.reader import Corpus


def distortion(
    graphs: Any,
    codebook: Any,
    effort: Effort = "best",
    order: int | None = None,
    aligned: bool | None = None,
    costs: EditCosts | None = None,
    *,
    aligner: PermutationGroup | None = None,
    geometry: Geometry | None = None,
    power: int | None = None,
    workers: int | None = None,
) -> float:
    """The distortion when gq's own search aligns every graph to every code graph at `effort`.

    `codebook` is a list of graphs, or a fitted estimator, whose options are then the defaults.
    """
    rule = Aligner(order, bool(aligned), costs, aligner, power)
    if isinstance(model := getattr(codebook, "_model", None), Model):
        codes, rule = model.codebook.codes, rule_for(model, rule)
        source = read_or_open(graphs, codes.schema, model.keep_salts)
    else:
        source, codes = _read_both(graphs, codebook)
    codes = codes.under(schema_with(geometry, codes.schema))
    return judged(Resources(workers, dashboard=False), source, codes, rule, effort).distortion


def rule_for(model: Model, given: Aligner) -> Aligner:
    """The model's own, less a user's aligner, and with whatever is given in place of the rest."""
    own = model.codebook.aligner
    return replace(replace(own, mapper=own.group), **{n: v for n, v in vars(given).items() if v})


def judged(
    resources: Resources,
    source: GraphBatch | Corpus,
    codes: GraphBatch,
    rule: Aligner,
    effort: Effort,
) -> Tally:
    rule.check_effort(effort)
    if not len(source) or not len(codes):
        raise InputError(f"There are no {'code ' * bool(len(source))}graphs.")
    judge = Codebook(codes, rule, Race(len(codes), budget_of(effort), exact=effort == "exact"))
    with resources.data(source, codes.schema) as data:
        return label_all(data, judge, resources.shelf(source))[1]


def _read_both(graphs: Any, codebook: Any) -> tuple[GraphBatch | Corpus, GraphBatch]:
    """Means cannot change their schema, so the graphs take theirs."""
    items = codebook if isinstance(codebook, list | tuple | GraphBatch) else ()
    if any(isinstance(item, Graph) and item.record is None for item in items):
        codes = read(codebook)
        return read_or_open(graphs, codes.schema), codes
    source = read_or_open(graphs)
    return source, read(codebook, schema=source.schema)
