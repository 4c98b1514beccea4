"""What search, pick and sweep share: their graphs, and a result that is printed or written."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gq_dist.cli.console import table
from gq_dist.cli.measuring import Functions
from gq_dist.cli.options import path_option
from gq_dist.cli.reading import Reading
from gq_dist.errors import InputError

if TYPE_CHECKING:
    from gq_dist.api.exports import Columns
    from gq_dist.api.subjects import Subject
    from gq_dist.api.tables import Table
    from gq_dist.corpus.reader import Corpus
    from gq_dist.graphs.batch import GraphBatch

Moved = Annotated[
    Path | None, path_option("--corpus", text="Where the run's corpus is, if it has moved.")
]
_METADATA_SHOWN, _METADATA_WIDTH = 3, 72


@dataclass
class Question:
    """Gathers a command's graphs, which `job` then identifies."""

    reading: Reading
    job: dict[str, Any] = field(default_factory=dict)

    def subject(
        self, run: Path, functions: Functions, others: list[Path] | None, moved: Path | None
    ) -> Subject:
        from gq_dist.api.subjects import Subject

        if others and moved:
            raise InputError(
                "--corpus names the training corpus, so it cannot go with other graphs."
            )
        subject = Subject(functions.model(run), run, moved=moved)
        self.job["model"] = subject.model.fingerprint
        if others:
            return replace(subject, others=self.graphs("input", others, subject))
        self.job["input"] = subject.corpus.fingerprint
        return subject

    def graphs(self, role: str, paths: list[Path], subject: Subject) -> GraphBatch | Corpus:
        """A corpus stays on disk, and files are read into memory."""
        from gq_dist.api.resources import Resources
        from gq_dist.cli.opening import opened

        source = self.reading.source(paths, subject.model)
        self.job[role] = source.fingerprint
        with opened(source, Resources(dashboard=False)) as corpus:
            return corpus if source.corpus is not None else corpus[:].under(subject.schema)

    @contextmanager
    def claim(self, output: Path, overwrite: bool, **asked: Any) -> Iterator[Table | None]:
        from gq_dist.api.tables import KIND, claim_table

        with claim_table(output, {"kind": KIND, **self.job, **asked}, overwrite) as claimed:
            yield claimed


def listing(columns: Columns, own: int) -> str:
    """The first `own` columns, and a few of the metadata that follow."""
    names = list(columns)
    names[own:] = [name for name in names[own:] if any(columns[name])][:_METADATA_SHOWN]
    cells = [[_cell(name), *map(_cell, columns[name].tolist())] for name in names]
    cells[own:] = [list(map(_shortened, column)) for column in cells[own:]]
    return "\n".join(table(list(zip(*cells, strict=True)), 0))


def _shortened(text: str) -> str:
    return text if len(text) <= _METADATA_WIDTH else text[: _METADATA_WIDTH - 3] + "..."


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if value == value else "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(str(value).split())
