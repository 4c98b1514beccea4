"""The two sides of a comparison on the command line."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gq_dist.cli.options import option, path_argument
from gq_dist.errors import InputError

if TYPE_CHECKING:
    from gq_dist.api.resources import Resources
    from gq_dist.api.sources import Source
    from gq_dist.graphs.batch import GraphBatch
    from gq_dist.graphs.graph import Graph

First = Annotated[Path, path_argument("INPUT", "A corpus, or what ingest reads.")]
Second = Annotated[Path | None, path_argument("[OTHER]", "By default, INPUT again.")]
Pair = Annotated[
    tuple[str, str] | None, option(metavar="ID ID", text="One graph of INPUT and one of OTHER.")
]


def read_sides(
    sources: "list[Source]", ids: Pair, resources: "Resources"
) -> "tuple[GraphBatch, GraphBatch]":
    """Under one schema: that of a corpus, if either is one. Without OTHER, one batch twice."""
    from gq_dist.cli.opening import opened
    from gq_dist.graphs.batch import GraphBatch
    from gq_dist.graphs.infer import infer_schema
    from gq_dist.graphs.schema import Schema
    from gq_dist.graphs.table import GraphTable

    corpora = [source.corpus for source in sources if source.corpus is not None]
    schema = corpora[0].schema if corpora else sources[0].request.schema
    with ExitStack() as stack:
        sides = [stack.enter_context(opened(source, resources)) for source in sources]
        if not isinstance(schema, Schema):
            schema = (
                sides[0].schema
                if len(sides) == 1
                else infer_schema(
                    GraphTable.concatenate([side.table(slice(None)) for side in sides]), schema
                )
            )
        if ids is None:
            tables = [side.table(slice(None)) for side in sides]
        else:
            places = zip((sides[0], sides[-1]), ids, strict=True)
            tables = [side.table([_position(side.ids, name)]) for side, name in places]
    batches = [GraphBatch.from_table(table, schema) for table in tables]
    return batches[0], batches[-1]


def two_graphs(xs: "GraphBatch", ys: "GraphBatch") -> "tuple[Graph, Graph] | None":
    if xs is ys:
        return (xs[0], xs[1]) if len(xs) == 2 else None
    return (xs[0], ys[0]) if len(xs) == len(ys) == 1 else None


def _position(ids: Iterable[str], wanted: str) -> int:
    found = [position for position, name in enumerate(ids) if name == wanted]
    if len(found) != 1:
        raise InputError(f"{len(found) or 'No'} graphs have the id {wanted!r}.")
    return found[0]
