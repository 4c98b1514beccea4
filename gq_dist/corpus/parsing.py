"""The first step of an ingest: workers parse pieces into parts, and say what those hold."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gq_dist.corpus.assembly import PlacedPart
from gq_dist.corpus.inventory import Counts, Inventory
from gq_dist.corpus.parts import read_part, write_part
from gq_dist.corpus.quality import check_columns, check_quality
from gq_dist.errors import DamagedError
from gq_dist.formats.interface import Piece, Source, strict_error
from gq_dist.graphs.choices import Choices
from gq_dist.graphs.kinds import Kinds
from gq_dist.runtime.events import Advanced, Listener
from gq_dist.runtime.executor import Executor


@dataclass(frozen=True)
class Parsing:
    work: Path
    executor: Executor
    listener: Listener
    choices: Choices

    def parse(self, sources: Sequence[Source], strict: bool) -> tuple[Inventory, list[PlacedPart]]:
        pieces = (
            (self.work / f"part-{number}-{piece.key}.npz", piece)
            for number, source in enumerate(sources)
            for piece in source.pieces()
        )
        whole: Inventory | None = None
        parts = []
        results: Any = self.executor.map("Reading", _parse_piece, pieces, self.choices)
        with closing(pieces), closing(results):
            for path, found in results:
                if strict and found.first_rejected:
                    raise strict_error(found.first_rejected)
                before = whole.counts if whole else Counts()
                whole = whole.followed_by(found) if whole else found
                check_columns([*whole.kinds, *(("graph", name) for name in whole.metadata)])
                parts.append(PlacedPart(path, before, whole.counts))
                self._report(whole.counts, None)
        counts = whole.counts if whole else Counts()
        check_quality(
            sources, counts.graphs, counts.rejected, whole.first_rejected if whole else None
        )
        assert whole is not None
        self._report(whole.counts, whole.counts.graphs)
        return whole, parts

    def settled(self, whole: Inventory, parts: Sequence[PlacedPart], kinds: Kinds) -> Inventory:
        """Look at the parts again if some took a column for another kind than it has in all."""
        if whole.values is not None and kinds == whole.kinds:
            return whole
        paths = [part.path for part in parts if part.through.graphs > part.before.graphs]
        results: Any = self.executor.map("Surveying", _survey_part, paths, (self.choices, kinds))
        values = None
        with closing(results):
            for done, found in enumerate(results, 1):
                values = values.merged(found.values) if values else found.values
                self.listener(Advanced("Checking", done, len(paths), unit="pieces"))
        return replace(whole, kinds=kinds, values=values)

    def _report(self, counts: Counts, total: int | None) -> None:
        skipped = f"{counts.rejected:,} rejected" if counts.rejected else ""
        self.listener(Advanced("Reading", counts.graphs, total, detail=skipped))


def _parse_piece(item: tuple[Path, Piece], choices: Choices) -> tuple[Path, Inventory]:
    path, piece = item
    try:
        parsed = read_part(path)
    except DamagedError:  # not written yet
        parsed = piece.parse()
        write_part(path, parsed)
    return path, Inventory.of(parsed, choices)


def _survey_part(path: Path, shared: tuple[Choices, Kinds]) -> Inventory:
    return Inventory.of(read_part(path), *shared)
