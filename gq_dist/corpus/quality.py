"""Reading on past bad records, for as long as they are exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected, Source, check_mostly_read, strict_error
from gq_dist.graphs.convert.objects import joined
from gq_dist.graphs.table import GraphTable

_TELLING_COUNT = 20  # so many bad records condemn their source, however good the others are


@dataclass
class _Score:
    graphs: int = 0
    rejected: int = 0
    first: Rejected | None = None

    def add(self, graphs: int, rejected: int, first: Rejected | None) -> None:
        self.graphs += graphs
        self.rejected += rejected
        self.first = self.first or first


def read_whole(sources: Sequence[Source], strict: bool) -> tuple[GraphTable, list[Rejected]]:
    """All of the graphs in memory, and the records that were skipped."""
    rejected: list[Rejected] = []
    tables, records, quality = [], 0, Quality(sources, strict)
    for number, source in enumerate(sources):
        for piece in source.pieces():
            parsed = piece.parse()
            quality.add(
                number, len(parsed.table), len(parsed.rejected), next(iter(parsed.rejected), None)
            )
            if len(parsed.table):
                tables.append(parsed.numbered_from(records))
            rejected += parsed.rejected
            records += parsed.records
    quality.finish()
    return joined(tables), rejected


class Quality:
    """Is told of each piece in turn, and raises as soon as a source has failed."""

    def __init__(self, sources: Sequence[Source], strict: bool) -> None:
        self._sources, self._strict = sources, strict
        self._number, self._own, self._whole = 0, _Score(), _Score()

    def add(self, source: int, graphs: int, rejected: int, first: Rejected | None) -> None:
        if self._strict and first:
            raise strict_error(first)
        if source != self._number:
            self._judge_source()
            self._number, self._own = source, _Score()
        self._own.add(graphs, rejected, first)
        self._whole.add(graphs, rejected, first)

    def finish(self) -> None:
        self._judge_source()
        check_mostly_read(self._whole.graphs, self._whole.rejected, self._whole.first)

    def _judge_source(self) -> None:
        own, alone = self._own, len(self._sources) == 1
        if own.rejected >= (1 if alone else _TELLING_COUNT):
            try:
                check_mostly_read(own.graphs, own.rejected, own.first)
            except InputError as error:
                how = self._sources[self._number].description
                raise InputError(f"{error} It was read as {how}.") from None
