"""Where a learning loop stands, and how that and a codebook are stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gq_dist.graphs.packing import pack_batch, under, unpack_batch, within
from gq_dist.learn.shelf import Arrays, Header, Shelf
from gq_dist.quantize.encoder import Codebook, Race, Stage
from gq_dist.quantize.screen import Screen
from gq_dist.quantize.space import Space


@dataclass(frozen=True, eq=False)
class State:
    """All that the next step needs, beside the data and the settings."""

    codebook: Codebook
    history: tuple[float, ...] = ()  # the distortion that each step saw
    carried: Arrays = field(default_factory=dict)  # the loop's own arrays
    finished: bool = False
    sizes: Sequence[int] = ()  # for listeners, like `changed`; neither is stored
    changed: int | None = None

    def bundle(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        codebook = self.codebook
        arrays = within("codes", pack_batch(codebook.codes)) | within("carried", self.carried)
        header = {
            "history": list(self.history),
            "finished": self.finished,
            "race": {
                **codebook.race._asdict(),
                "stages": [s._asdict() for s in codebook.race.stages],
            },
            "screen_scale": codebook.screen and codebook.screen.scale,
        }
        if codebook.screen is not None:
            arrays["screen"] = codebook.screen.weights
        return arrays, header

    @classmethod
    def from_bundle(cls, arrays: Arrays, header: Header, space: Space) -> State:
        codes = unpack_batch(under("codes", arrays), space.schema)
        stages = tuple(Stage(**stage) for stage in header["race"]["stages"])
        race = Race(**{**header["race"], "stages": stages})
        screen = Screen(arrays["screen"], header["screen_scale"]) if "screen" in arrays else None
        codebook = Codebook(codes, space.aligner, race, screen)
        return cls(codebook, tuple(header["history"]), under("carried", arrays), header["finished"])

    def save(self, shelf: Shelf, name: str) -> None:
        shelf.put(name, *self.bundle())
