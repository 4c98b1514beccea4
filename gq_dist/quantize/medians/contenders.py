"""The options that SGG keeps between steps, and how a minibatch changes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.packing import Arrays
from gq_dist.graphs.ragged import Integers, ranks_within
from gq_dist.matching.edits.terms import Axes
from gq_dist.quantize.medians.judging import Verdict
from gq_dist.quantize.medians.mollifier import leading_scores
from gq_dist.quantize.medians.options import Flags, Options
from gq_dist.quantize.sums import shares_of

# In widths of the mollifier: how far ahead a seed starts, and behind a newcomer enters or leaves.
_HEAD_START, _ENTRY, _EXIT = 0.5, 0.5, 4.0
_MOST_IN_SLOT = 3


class Contenders(NamedTuple):
    options: Options
    scores: Floats  # NaN for one that has not been judged yet
    curvatures: Floats  # running means; 0 before the first

    @classmethod
    def entering(cls, options: Options, width: int, seeds: bool) -> Contenders:
        count = len(options.slots)
        return cls(
            options, np.full(count, _HEAD_START if seeds else np.nan), np.zeros((count, width))
        )

    @classmethod
    def merged(cls, parts: Sequence[Contenders]) -> Contenders:
        options, firsts = Options.merged([part.options for part in parts])
        scores = np.concatenate([part.scores for part in parts])
        filled = [part.curvatures for part in parts if len(part.scores)] or [parts[0].curvatures]
        return cls(options, scores[firsts], np.vstack(filled)[firsts])

    def where(self, kept: Flags | Integers) -> Contenders:
        chosen = np.arange(len(self.scores))[kept]
        return Contenders(self.options.take(chosen), self.scores[chosen], self.curvatures[chosen])

    def admitted(self, verdict: Verdict, widths: Floats) -> tuple[Contenders, Verdict]:
        """A newcomer stays if it was its slot's best on this minibatch."""
        slots, new = self.options.slots, np.isnan(self.scores)
        lead = leading_scores(slots, np.where(new, 0, self.scores))
        scores = np.where(new, lead - _ENTRY * widths[self.options.regions], self.scores)
        kept = np.flatnonzero(~new | (ranks_within(slots, verdict.nets) == 0))
        return self._replace(scores=scores).where(kept), verdict.take(kept)

    def descended(self, axes: Axes, verdict: Verdict, steps: Floats) -> tuple[Contenders, Floats]:
        """After a step against the gradient in its numbers, and what each option saves by it."""
        own = steps[self.options.regions, None]
        last = np.where(self.curvatures > 0, self.curvatures, verdict.curvatures)
        curvatures = last + own * (verdict.curvatures - last)
        shifts = -own * shares_of(verdict.gradients, curvatures)
        options = self.options.moved(axes, shifts)
        return Contenders(options, self.scores, curvatures), -(shifts * verdict.gradients).sum(1)

    def pruned(self, widths: Floats) -> Contenders:
        slots = self.options.slots
        lags = leading_scores(slots, self.scores) - self.scores
        near = lags <= _EXIT * widths[self.options.regions]
        return self.where(near & (ranks_within(slots, lags) < _MOST_IN_SLOT))

    def leaders(self) -> Options:
        first = ranks_within(self.options.slots, -self.scores) == 0
        return self.options.take(np.flatnonzero(first & (self.scores > 0)))

    def packed(self) -> dict[str, np.ndarray]:
        return {"scores": self.scores, "curvatures": self.curvatures, **self.options.packed()}

    @classmethod
    def unpacked(cls, arrays: Arrays, like: Options) -> Contenders:
        return cls(Options.unpacked(arrays, like.kinds), arrays["scores"], arrays["curvatures"])
