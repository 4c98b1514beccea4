"""Each graph's second nearest code graph."""

from collections.abc import Callable
from itertools import pairwise

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.ragged import Integers
from gq_dist.learn.data import Data, Part, part_name
from gq_dist.learn.labelling import Labelling
from gq_dist.learn.shelf import Arrays, Shelf
from gq_dist.quantize.encoder import Codebook


def runner_up_columns(
    codebook: Codebook, graphs: GraphBatch, rows: Integers, winners: Integers
) -> Arrays:
    """The encoder's race again, without each graph's winner."""
    found = codebook.nearest(graphs, rows, barred=winners)
    return {"runner_up": found.right, "runner_up_distance": codebook.aligner.distances(found.costs)}


def runners_up(
    data: Data, codebook: Codebook, labelling: Labelling, shelf: Shelf
) -> Callable[[int], Arrays]:
    """Returns a reader of the columns for each bundle. What is on the shelf is not done again."""
    parts = [range(*ends) for ends in pairwise(labelling.bounds)]
    data.reduce(
        "Runners-up", _shelve, parts, (codebook, labelling, shelf), lambda _: None, report=True
    )
    return lambda partition: shelf.get(part_name(parts[partition].start))[0]


def _shelve(part: Part, shared: tuple[Codebook, Labelling, Shelf]) -> None:
    codebook, labelling, shelf = shared
    if not shelf.has(part.name):
        winners = labelling.column("labels")[part.positions]
        shelf.put(part.name, runner_up_columns(codebook, part.graphs, part.rows, winners), {})
