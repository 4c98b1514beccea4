"""A fitted model, and the run folder that stores it. docs/run-format.md describes the files."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from gq_dist.graphs.features import Floats
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.schema import Schema
from gq_dist.learn.labelling import Labelling
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import FolderShelf
from gq_dist.learn.spaces import space_of
from gq_dist.learn.state import State
from gq_dist.locations import as_path, make_folder, resolved
from gq_dist.quantize.encoder import Codebook
from gq_dist.quantize.space import Space
from gq_dist.quantize.sums import entropy
from gq_dist.runtime.output import require_finished
from gq_dist.runtime.storage import StrPath, check_format, read_arrays, write_arrays

KIND = "run"
FORMAT, VERSION = "gq_dist run", 1
MODEL_FILE, LABELS_FOLDER = "model.npz", "labels"


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    space: Space
    state: State
    labelling: Labelling  # of the training graphs
    distortion: float
    sizes: Integers
    distortions: Floats  # of each region
    excess: float | None  # of its labels' distortion over a full search's, if that was measured
    keep_salts: bool

    @property
    def codebook(self) -> Codebook:
        return self.state.codebook

    @property
    def measure(self) -> str:
        return self.space.aligner.measure

    @property
    def rate(self) -> float:
        return entropy(self.sizes)

    @property
    def fingerprint(self) -> str:
        arrays, header = self._bundle()
        digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(arrays[name].tobytes())
        return digest.hexdigest()

    def write(self, folder: Path) -> None:
        """All but the labels."""
        arrays, header = self._bundle()
        write_arrays(folder / MODEL_FILE, arrays, {**header, "written_by": version("gq_dist")})

    @classmethod
    def load(cls, path: StrPath, **functions: Any) -> Model:
        """`functions` are the settings that hold a user's code, which a run lacks."""
        require_finished(path, KIND)
        folder = resolved(as_path(path))
        arrays, header = read_arrays(folder / MODEL_FILE)
        check_format(header, FORMAT, VERSION, path)
        settings = Settings.from_dict(header["settings"]).with_functions(**functions)
        schema = Schema.from_dict(header["schema"])
        if functions.get("geometry") is not None:
            schema = settings.schema_for(schema)
        space = space_of(settings, schema, tuple(header["names"]), header.get("moving"))
        shelf = FolderShelf(folder / LABELS_FOLDER)
        return cls(
            settings,
            space,
            State.from_bundle(arrays, header, space),
            Labelling(shelf, arrays["bounds"].tolist(), header["labels_stamp"]),
            header["distortion"],
            arrays["sizes"],
            arrays["distortions"],
            header["excess"],
            header["keep_salts"],
        )

    def _bundle(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays, header = self.state.bundle()
        bounds = np.array(self.labelling.bounds, np.int64)
        arrays |= {"sizes": self.sizes, "distortions": self.distortions, "bounds": bounds}
        return arrays, header | {
            "format": FORMAT,
            "version": VERSION,
            "settings": self.settings.to_dict(),
            "schema": self.space.schema.to_dict(),
            "names": list(self.space.names),
            "moving": getattr(self.space, "moving", None),
            "labels_stamp": self.labelling.stamp,
            "distortion": self.distortion,
            "excess": self.excess,
            "keep_salts": self.keep_salts,
        }


def labels_shelf(run: Path) -> FolderShelf:
    make_folder(run / LABELS_FOLDER)
    return FolderShelf(run / LABELS_FOLDER)
