"""Reading on past bad records, for as long as they are exceptions."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gq_dist.errors import InputError
from gq_dist.formats.interface import Rejected, Source, check_mostly_read, strict_error
from gq_dist.graphs.convert.checks import check_attributes, check_metadata
from gq_dist.graphs.convert.objects import joined
from gq_dist.graphs.table import DOMAINS, GraphTable


def read_whole(sources: Sequence[Source], strict: bool) -> tuple[GraphTable, list[Rejected]]:
    """All of the graphs in memory, and the records that were skipped."""
    rejected: list[Rejected] = []
    tables, records, names = [], 0, set[tuple[str, str]]()
    for piece in (piece for source in sources for piece in source.pieces()):
        parsed = piece.parse()
        if strict and parsed.rejected:
            raise strict_error(parsed.rejected[0])
        if len(parsed.table):
            tables.append(table := parsed.numbered_from(records))
            names |= {(domain, name) for domain in DOMAINS for name in table.columns(domain)}
            names |= {("graph", name) for name in table.metadata}
            check_columns(names)
        rejected += parsed.rejected
        records += parsed.records
    check_quality(sources, records - len(rejected), len(rejected), next(iter(rejected), None))
    return joined(tables), rejected


def check_columns(names: Iterable[tuple[str, str]]) -> None:
    """Pieces that are each within the limits may pass them together."""
    for domain, count in Counter(domain for domain, _ in names).items():
        (check_attributes if domain in DOMAINS else check_metadata)(count)


def check_quality(
    sources: Sequence[Source], graphs: int, rejected: int, first: Rejected | None
) -> None:
    try:
        check_mostly_read(graphs, rejected, first)
    except InputError as error:
        how = "; ".join(source.description for source in sources[:3])
        raise InputError(f"{error} It was read as {how}.") from None
