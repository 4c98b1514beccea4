"""One pass of a loop: label some graphs and add them up. Each task is harmless to repeat."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers, offsets_of, owners, select
from gq_dist.learn.data import Data, Part, Result, Rows
from gq_dist.learn.shelf import Arrays, Shelf
from gq_dist.matching.pairs import Pairs
from gq_dist.quantize.encoded import Encoded
from gq_dist.quantize.encoder import Codebook, better_of
from gq_dist.quantize.regions import Placed
from gq_dist.quantize.space import Space
from gq_dist.quantize.sums import Sums, Tally, most_urgent
from gq_dist.quantize.update import Renumbering


class Memory(NamedTuple):
    """Where graphs keep their last mappings. A step reads one generation and writes the next."""

    shelf: Shelf
    next: str
    last: str | None = None
    renumbering: Renumbering | None = None


class Step(NamedTuple):
    space: Space
    codebook: Codebook
    seed: int
    memory: Memory | None = None


@dataclass(frozen=True, eq=False)
class Pass:
    """A step on some parts of the data. After `sums`, it is the `Regions` that a space may ask."""

    data: Data
    parts: Sequence[Rows]
    step: Step

    def sums(self, stage: str, report: bool = False) -> Sums[Any]:
        return self.data.reduce(stage, summed, self.parts, self.step, Sums.combine, report)

    def gather(self, positions: Integers) -> GraphBatch:
        return self.data.gather(positions)

    def map(
        self, task: Callable[[GraphBatch, Any], Result], groups: Sequence[Integers], shared: Any
    ) -> Iterator[Result]:
        return self.data.map("Comparing", _on_graphs, groups, (task, shared))

    def revisit(
        self,
        task: Callable[[Placed, Any], Result],
        shared: Any,
        combine: Callable[[list[Result]], Result],
    ) -> Result:
        everything = self.step.memory, task, shared
        return self.data.reduce("Judging", _on_placed, self.parts, everything, combine)


def summed(part: Part, step: Step) -> Sums[Any]:
    """Label the graphs, and add each to its region's sums."""
    space, codebook, seed, memory = step
    pairs, changed = codebook.nearest(part.graphs, part.rows, seed), 0
    if memory is not None and memory.last is not None:
        before = _remembered(part, step, memory)
        pairs = better_of(before, pairs)
        changed = int(np.count_nonzero(pairs.right != before.right))
    encoded = space.encoded(part.graphs, codebook.codes, pairs)
    if memory is not None:
        kept: Arrays = {
            "labels": encoded.labels.astype(np.int32),
            "places": encoded.places.astype(np.int16),
        }
        memory.shelf.put(f"{memory.next}-{part.name}", kept, {})
    placed = Placed(part.graphs, part.rows, part.positions, part.weights, encoded)
    losses, orders = space.aligner.losses(encoded.costs), np.diff(encoded.offsets)
    tally = Tally.of(encoded.labels, losses, orders, placed.weights)
    return Sums(tally, space.summed(placed, seed), _misfits(placed, seed), changed)


def _remembered(part: Part, step: Step, memory: Memory) -> Pairs:
    """Each graph with its last code graph, from its last mapping unless that one was replaced."""
    assert memory.renumbering is not None
    kept, _ = memory.shelf.get(f"{memory.last}-{part.name}")
    graphs, (space, codebook, seed, _) = part.graphs, step
    pairs = Pairs.of(graphs.prepared, part.rows, kept["labels"])
    places = memory.renumbering.apply(pairs.right[owners(pairs.offsets)], kept["places"])
    pairs.set_input_mappings(graphs.prepared, codebook.codes.prepared, places)
    anew = np.flatnonzero(np.diff(memory.renumbering.offsets)[pairs.right] == 0)
    if len(anew):
        found = space.aligned_anew(graphs, codebook.codes, pairs.left[anew], pairs.right[anew])
        pairs.mappings[select(pairs.offsets, anew)[1]] = found.mappings
    codebook.aligner.improve(graphs, codebook.codes, pairs, codebook.race.budget, seed)
    return pairs


def _misfits(placed: Placed, seed: int) -> Floats:
    """Graphs that cost much, with enough chance mixed in that outliers do not always win."""
    urgency = np.sqrt(placed.weights * placed.encoded.costs) * (1e-9 + placed.chances(seed))
    return most_urgent(np.column_stack([urgency, placed.positions]))


def _on_graphs(part: Part, shared: tuple[Callable[[GraphBatch, Any], Result], Any]) -> Result:
    task, arguments = shared
    graphs = part.own_graphs()
    graphs.positions = part.positions
    return task(graphs, arguments)


def _on_placed(part: Part, shared: tuple[Memory, Callable[[Placed, Any], Result], Any]) -> Result:
    memory, task, arguments = shared
    kept, _ = memory.shelf.get(f"{memory.next}-{part.name}")
    labels, places = kept["labels"].astype(np.int64), kept["places"].astype(np.int32)
    offsets = offsets_of(part.graphs.features.orders[part.rows])
    encoded = Encoded(labels, np.full(len(labels), np.nan), offsets, places)
    return task(Placed(part.graphs, part.rows, part.positions, part.weights, encoded), arguments)
