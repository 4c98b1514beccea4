"""How well a model meets the Lloyd–Max conditions, on a sample of graphs."""

from dataclasses import dataclass, replace

import numpy as np

from gq_dist.errors import whole_number
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, owners, ranges
from gq_dist.learn.data import Data, Part
from gq_dist.learn.lloyd import one_step
from gq_dist.learn.model import Model
from gq_dist.learn.races import full_search
from gq_dist.learn.spaces import covering
from gq_dist.matching.efforts import budget_of
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.means import MeanSpace
from gq_dist.quantize.sums import shares_of
from gq_dist.quantize.update import Renumbering

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Audit:
    """The arrays are by region, and NaN where the sample has no member."""

    sampled: int
    misplaced: int  # graphs with a nearer code graph than their own, both at the best effort
    excess: float  # of the encoder's distortion over that of a full search
    members: Integers  # in the sample
    offsets: Floats  # from the code graph to the centroid of those members
    chance_offsets: Floats  # what sampling alone would give; known for the squared distance only
    radii: Floats  # the members' typical distance, for scale


def audit(data: Data, model: Model, sample: int = 1000) -> Audit:
    random, k = model.settings.random("audit"), len(model.codebook)
    drawn = data.sample(whole_number("sample", sample, 1), random, model.settings.needs_raw)
    shares = drawn.split(np.arange(len(drawn)))
    given, own, least = np.hstack(list(drawn.map("Auditing", _losses, shares, model.codebook)))
    here = Data(drawn.source, drawn.schema)
    space, codes = covering(model.space, model.codebook.codes, here)
    codebook = replace(model.codebook, codes=codes)
    sums, centroids, renumbering = one_step(here, space, codebook)
    members, distortions = sums.tally.sizes(k), sums.tally.distortions(k)
    squared = model.measure == "squared distance"
    chance = np.sqrt(shares_of(distortions, members) * (1 - len(drawn) / len(data)))
    figures = (
        _offsets(codebook, centroids, renumbering),
        chance if squared and isinstance(space, MeanSpace) else np.nan,
        np.sqrt(distortions) if squared else distortions,
    )
    return Audit(
        len(drawn),
        int(np.count_nonzero(least < own * (1 - _ROUNDING))),
        float(given.sum() / least.sum() - 1) if least.any() else float(given.any()),
        members,
        *(np.where(members > 0, each, np.nan) for each in figures),
    )


def _losses(part: Part, codebook: Codebook) -> Floats:
    """As encoded; to the same code graph at the best effort; and to the nearest."""
    graphs, aligner = part.graphs, codebook.aligner
    own = codebook.nearest(graphs, part.rows)
    given = own.costs.copy()
    aligner.improve(graphs, codebook.codes, own, budget_of("best"), warm=False)
    judge = replace(codebook, screen=None, race=full_search(len(codebook)))
    nearest = judge.nearest(graphs, part.rows)
    least = np.minimum(own.costs, nearest.costs)
    return aligner.losses(
        np.array([given, np.where(nearest.right == own.right, least, own.costs), least])
    )


def _offsets(codebook: Codebook, centroids: GraphBatch, renumbering: Renumbering) -> Floats:
    """A search alone might miss the mapping by which a centroid was made."""
    codes, aligner, everyone = codebook.codes, codebook.aligner, np.arange(len(codebook))
    pairs = aligner.align(codes, centroids, everyone, everyone, budget_of("default"))
    costs = pairs.costs.copy()
    if not aligner.aligned:
        places = ranges(0 * everyone, codes.features.orders)[1]
        kept = renumbering.apply(owners(pairs.offsets), places)
        pairs.set_input_mappings(codes.prepared, centroids.prepared, kept)
        aligner.improve(codes, centroids, pairs, 0.0)
    replaced = np.diff(renumbering.offsets) == 0
    return aligner.distances(np.where(replaced, costs, np.minimum(costs, pairs.costs)))
