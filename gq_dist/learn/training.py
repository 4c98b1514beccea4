"""What Lloyd's iterations and SGG's steps share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.learn import screening
from gq_dist.learn.data import Data
from gq_dist.learn.races import training_race
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import Shelf
from gq_dist.learn.state import State
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.space import Space, replaced
from gq_dist.runtime.executor import InlineExecutor

_FEW_SEEDS = 64  # without a search, comparing with so few takes less than sending the sample


def sample_size(k: int) -> int:
    """How many graphs seeding draws on."""
    return max(1500, 3 * k // 2)


@dataclass(frozen=True, eq=False)
class Training:
    """One start of a fit."""

    data: Data
    space: Space
    settings: Settings
    shelf: Shelf
    start: int = 0

    @cached_property
    def sample(self) -> Data:
        random = self.settings.random("sample", self.start)
        sample = self.data.sample(sample_size(self.settings.k), random, self.settings.needs_raw)
        if self.settings.aligned and self.settings.k < _FEW_SEEDS:
            return replace(sample, executor=InlineExecutor())
        return sample

    def search_seed(self, step: int) -> int:
        """Each step searches differently, so that mappings keep improving."""
        return int(self.settings.random("search", self.start, step).integers(1 << 30))

    def codebook(
        self, codes: GraphBatch, last: State | None = None, review: bool = True
    ) -> Codebook:
        """The codebook of these code graphs. A review fits its screen anew."""
        settings = self.settings
        if last is not None and not review:
            return replace(last.codebook, codes=codes)
        if not screening.needs_screen(settings, len(self.data)):
            return Codebook(codes, self.space.aligner, training_race(settings.effort, len(codes)))
        random = settings.random("screen", self.start, len(last.history) if last else 0)
        return screening.screened_codebook(
            self.data, codes, last.codebook if last else None, settings, random
        )

    def refilled(
        self, codes: GraphBatch, empty: Integers, misfits: Floats
    ) -> tuple[GraphBatch, Integers]:
        """Empty regions start again from graphs that fit badly. Also returns those that did."""
        positions = misfits[misfits[:, 0] > 0, 1][: len(empty)].astype(np.int64)
        if not len(positions):
            return codes, empty[:0]
        new = self.space.codes_from(self.data.gather(positions), np.arange(len(positions)))
        return replaced(codes, empty[: len(positions)], new), empty[: len(positions)]
