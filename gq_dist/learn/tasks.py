"""What a worker does with one part of the data. Each task is harmless to repeat."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import owners
from gq_dist.learn.data import Data, Part
from gq_dist.learn.races import GLANCE
from gq_dist.learn.shelf import Arrays, Shelf
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.pairs import Pairs
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.encoder import Codebook, better_of
from gq_dist.quantize.sums import AlignedSums, most_urgent, with_new_places
from gq_dist.quantize.update import Renumbering

_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Memory(NamedTuple):
    """Where graphs keep their last mappings. A step reads one generation and writes the next."""

    shelf: Shelf
    last: str | None
    next: str
    renumbering: Renumbering | None


class Step(NamedTuple):
    codebook: Codebook
    seed: int
    memory: Memory | None = None


def aligned_sums(part: Part, step: Step) -> AlignedSums:
    """Label the graphs, and add each to its region's sums."""
    codebook, memory = step.codebook, step.memory
    pairs = codebook.nearest(part.graphs, part.rows, step.seed)
    changed = 0
    if memory is not None and memory.last is not None:
        before = _remembered(part, step, memory)
        pairs = better_of(before, pairs)
        changed = int(np.count_nonzero(pairs.right != before.right))
    encoded = with_new_places(part.graphs, codebook.codes, pairs)
    if memory is not None:
        kept: Arrays = {
            "labels": encoded.labels.astype(np.int32),
            "places": encoded.places.astype(np.int16),
        }
        memory.shelf.put(f"{memory.next}-{part.name}", kept, {})
    schema = codebook.codes.schema
    misfits = _misfits(part, encoded, step.seed)
    return replace(
        AlignedSums.of(part.graphs, part.rows, encoded, schema, misfits), changed=changed
    )


def _remembered(part: Part, step: Step, memory: Memory) -> Pairs:
    assert memory.renumbering is not None
    kept, _ = memory.shelf.get(f"{memory.last}-{part.name}")
    graphs, codebook = part.graphs, step.codebook
    pairs = Pairs.of(graphs.prepared, part.rows, kept["labels"])
    places = memory.renumbering.apply(pairs.right[owners(pairs.offsets)], kept["places"])
    pairs.set_input_mappings(graphs.prepared, codebook.codes.prepared, places)
    codebook.aligner.improve(graphs, codebook.codes, pairs, codebook.race.budget, step.seed)
    return pairs


def _misfits(part: Part, encoded: Encoded, seed: int) -> Floats:
    """Graphs that cost much, with enough chance mixed in that outliers do not always win."""
    chance = (part.positions + seed) * _GOLDEN_RATIO % 1
    urgency = np.sqrt(encoded.costs) * (1e-9 + chance)
    return most_urgent(np.column_stack([urgency, part.positions]))


def cost_matrix(data: Data, codes: GraphBatch, aligner: Aligner) -> Floats:
    """A glance at the cost of each graph to each code graph."""
    shares = data.split(np.arange(len(data)))
    return np.vstack(list(data.map("Comparing", _costs_to_all, shares, (aligner, codes))))


def _costs_to_all(part: Part, shared: tuple[Aligner, GraphBatch]) -> Floats:
    aligner, codes = shared
    return aligner.cost_matrix(part.graphs, codes, part.rows, np.arange(len(codes)), GLANCE)


def total_cost(data: Data, codebook: Codebook) -> float:
    costs = data.map("Checking", _least_costs, data.split(np.arange(len(data))), codebook)
    return float(np.concatenate(list(costs)).sum())


def _least_costs(part: Part, codebook: Codebook) -> Floats:
    return codebook.nearest(part.graphs, part.rows).costs
