"""Some graphs against code graphs, computed on the workers. Losses are weighted."""

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.learn.data import Data, Part
from gq_dist.learn.races import GLANCE
from gq_dist.matching.aligner import Aligner
from gq_dist.quantize.encoder import Codebook


def cost_matrix(data: Data, codes: GraphBatch, aligner: Aligner) -> Floats:
    """A glance at the loss of each graph to each code graph."""
    shares = data.split(np.arange(len(data)))
    return np.vstack(list(data.map("Comparing", _costs_to_all, shares, (aligner, codes))))


def _costs_to_all(part: Part, shared: tuple[Aligner, GraphBatch]) -> Floats:
    aligner, codes = shared
    costs = aligner.cost_matrix(part.graphs, codes, part.rows, np.arange(len(codes)), GLANCE)
    return part.weights[:, None] * aligner.losses(costs)


def total_cost(data: Data, codebook: Codebook) -> float:
    costs = data.map("Checking", _least_costs, data.split(np.arange(len(data))), codebook)
    return float(np.concatenate(list(costs)).sum())


def _least_costs(part: Part, codebook: Codebook) -> Floats:
    return part.weights * codebook.aligner.losses(codebook.nearest(part.graphs, part.rows).costs)


def distance_matrix(data: Data, codebook: Codebook) -> Floats:
    """A graph's own code graph has the encoder's distance, and the others the race's first."""
    return np.vstack(list(data.map("Comparing", _distances_to_all, data.partitions, codebook)))


def _distances_to_all(part: Part, codebook: Codebook) -> Floats:
    graphs, rows, (aligner, codes) = part.graphs, part.rows, (codebook.aligner, codebook.codes)
    costs = aligner.cost_matrix(graphs, codes, rows, np.arange(len(codes)), codebook.race.budget)
    nearest = codebook.nearest(graphs, rows)
    costs[np.arange(len(rows)), nearest.right] = nearest.costs
    return aligner.distances(costs)
