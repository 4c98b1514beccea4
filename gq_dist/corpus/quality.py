"""Reading on past bad records, for as long as they are exceptions."""

from collections.abc import Sequence

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected, Source, check_mostly_read, strict_error
from gq_dist.graphs.convert.objects import joined
from gq_dist.graphs.table import GraphTable


def read_whole(sources: Sequence[Source], strict: bool) -> tuple[GraphTable, list[Rejected]]:
    """All of the graphs in memory, and the records that were skipped."""
    rejected: list[Rejected] = []
    tables, records = [], 0
    for piece in (piece for source in sources for piece in source.pieces()):
        parsed = piece.parse()
        if strict and parsed.rejected:
            raise strict_error(parsed.rejected[0])
        if len(parsed.table):
            tables.append(parsed.numbered_from(records))
        rejected += parsed.rejected
        records += parsed.records
    check_quality(sources, records - len(rejected), len(rejected), next(iter(rejected), None))
    return joined(tables), rejected


def check_quality(
    sources: Sequence[Source], graphs: int, rejected: int, first: Rejected | None
) -> None:
    try:
        check_mostly_read(graphs, rejected, first)
    except InputError as error:
        how = "; ".join(source.description for source in sources[:3])
        raise InputError(f"{error} It was read as {how}.") from None
