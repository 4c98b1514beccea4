"""Costs, aligners and geometries from their spellings on the command line."""

import hashlib
import re
import runpy
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from gq_dist.callbacks import call
from gq_dist.errors import InputError
from gq_dist.formats.tables.whole import read_text_table
from gq_dist.graphs.geometry import Geometry
from gq_dist.locations import as_path
from gq_dist.matching.aligner import Mapper
from gq_dist.matching.edits.costs import EditCosts
from gq_dist.matching.edits.presets import PRESETS
from gq_dist.matching.mappers import PermutationGroup

_CODE = re.compile(r"(.+\.py):(\w+)")


class Definitions:
    """A job is another job once a file of its functions has changed, so those are noted."""

    def __init__(self) -> None:
        self._files: dict[Path, dict[str, Any]] = {}

    @property
    def code_digest(self) -> str:
        code = b"".join(file.read_bytes() for file in self._files)
        return hashlib.sha256(code).hexdigest()[:16] if self._files else ""

    def costs(self, text: str | None) -> EditCosts | None:
        if text is None:
            return None
        if _CODE.fullmatch(text):
            return self._defined(text)
        if text.lower() == "unit":
            return EditCosts()
        if text.lower() in PRESETS:
            return EditCosts.preset(text)
        if not as_path(text).is_file():
            raise InputError(
                f"--costs {text} is neither a file nor one of unit, {', '.join(PRESETS)}."
            )
        stored = _yaml(as_path(text).read_bytes(), text)
        if not isinstance(stored, dict):
            raise InputError(f"{text} must give costs by name, such as `vertex_insert: 2`.")
        return EditCosts.from_dict(stored)

    def mapper(self, function: str | None, generators: str | None) -> Mapper | None:
        if function and generators:
            raise InputError("Give --aligner or --group, not both.")
        if generators is None:
            return None if function is None else self._defined(function)
        inline = generators.lstrip().startswith("[")
        return PermutationGroup(
            _yaml(generators if inline else as_path(generators).read_bytes(), "--group")
        )

    def geometry(
        self, weights: list[str] | None, maps: list[str] | None, kernels: list[str] | None
    ) -> Geometry | None:
        if not (weights or maps or kernels):
            return None
        return Geometry(
            _by_name("--weight", weights, lambda text: _number(text, "--weight")),
            _by_name("--feature-map", maps, self._feature_map),
            _by_name("--kernel", kernels, _kernel_table),
        )

    def _feature_map(self, text: str) -> Any:
        if _CODE.fullmatch(text):
            return self._defined(text)
        return {label: list(row.values()) for label, row in _labelled_rows(text).items()}

    def _defined(self, text: str) -> Any:
        """What a script defines goes to the workers by value, so they need not see the file."""
        if not (match := _CODE.fullmatch(text)):
            raise InputError(f"Name a function as FILE.py:NAME, not {text!r}.")
        file, name = Path(match[1]), match[2]
        if not file.is_file():
            raise InputError(f"{file} does not exist.")
        if file not in self._files:
            self._files[file] = call(f"Running {file}", runpy.run_path, str(file))
        if name not in self._files[file]:
            raise InputError(f"{file} does not define {name}.")
        return self._files[file][name]


def _by_name(flag: str, texts: list[str] | None, parse: Callable[[str], Any]) -> dict[str, Any]:
    parts = [text.partition("=") for text in texts or ()]
    for name, _, _ in (each for each in parts if not each[1]):
        raise InputError(f"{flag} takes NAME=..., not {name!r}.")
    return {name.strip(): parse(value.strip()) for name, _, value in parts}


def _number(text: str, place: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{place}: {text!r} is not a number.") from None


def _labelled_rows(path: str) -> dict[str, dict[str, float]]:
    """A header, and a label in each row: in the first column with text, or else the first of all.

    Blank cells are left out.
    """
    table = read_text_table(as_path(path))
    columns = [table.values(at) for at in range(len(table.names))]
    texts = (at for at, cells in enumerate(columns) if all(map(_is_text, cells)))
    labels = table.columns[own := next(texts, 0)]
    numbers = {name: columns[at] for at, name in enumerate(table.names) if at != own}
    if not numbers or not labels or len(set(labels)) < len(labels):
        raise InputError(f"{path} needs a column of distinct labels, and columns of numbers.")
    return {
        label: {
            name: _number(cells[row], f"{table.place(row)}, column {name!r}")
            for name, cells in numbers.items()
            if cells[row]
        }
        for row, label in enumerate(labels)
    }


def _is_text(cell: str) -> bool:
    return bool(cell) and isinstance(_with_numbers(cell), str)


def _kernel_table(path: str) -> dict[str, dict[str, float]]:
    """Its columns have the labels of its rows, in any letter case."""
    rows = _labelled_rows(path)
    labels = {label.casefold(): label for label in rows} | {label: label for label in rows}

    def label_of(column: str) -> str:
        if (label := labels.get(column, labels.get(column.casefold()))) is None:
            raise InputError(f"{path} has a column {column!r}, but no row with that label.")
        return label

    return {a: {label_of(b): value for b, value in row.items()} for a, row in rows.items()}


def _yaml(text: str | bytes, place: str) -> Any:
    """Keys stay text: YAML's own typing takes the element No for false, and 1e-3 for text."""
    try:
        return _with_numbers(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"Cannot read {place}: {error}") from None


def _with_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    for kind in (int, float):
        with suppress(TypeError, ValueError):
            return kind(value)
    return None if value == "null" else value
