"""Graphs encoded by a model."""

from functools import cached_property
from typing import Any

from gq_dist.graphs.ragged import Integers
from gq_dist.learn.labelling import Labelling
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.quantize.sums import entropy


class Encoding:
    """For each graph: its code graph, its distance to that, and its mapping onto that.

    Those of a corpus are lazy arrays, read from disk as they are indexed.
    """

    def __init__(self, labelling: Labelling, distortion: float, sizes: Integers) -> None:
        self._labelling, self.distortion, self.rate = labelling, distortion, entropy(sizes)

    @cached_property
    def labels(self) -> Any:
        return column(self._labelling, "labels")

    @cached_property
    def distances(self) -> Any:
        return column(self._labelling, "distances")

    @cached_property
    def mappings(self) -> Any:
        return column(self._labelling, "mappings")

    @cached_property
    def ids(self) -> Any:
        return column(self._labelling, "ids")

    def __len__(self) -> int:
        return len(self._labelling)

    def __repr__(self) -> str:
        figures = f"distortion={self.distortion:.6g}, rate={self.rate:.3g} bits"
        return f"Encoding({len(self):,} graphs, {figures})"


_EAGER = 1 << 20  # values; so few are more useful as a NumPy array


def column(labelling: Labelling, name: str) -> Any:
    lazy = labelling.column(name)
    small = len(lazy) <= _EAGER and name in ("labels", "distances")
    return lazy[:] if small or isinstance(labelling.shelf, MemoryShelf) else lazy
