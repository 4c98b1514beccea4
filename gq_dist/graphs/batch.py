"""Many graphs under one schema, packed and prepared once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from gq_dist.errors import InputError
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.features import Features, featurize
from gq_dist.graphs.graph import Graph
from gq_dist.graphs.infer import infer_schema
from gq_dist.graphs.prepared import Prepared, prepare
from gq_dist.graphs.ragged import Integers, select
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Categories, GraphTable, Texts, join_categories


class GraphBatch(Sequence[Graph]):
    """A sequence of `Graph`. networkx graphs, RDKit molecules and arrays are converted.

    Without `schema`, graphs that have one keep it, and otherwise it is inferred from them all.
    """

    features: Features
    schema: Schema
    vertex_names: Categories | None
    rejected: Sequence[Any] = ()  # the records that a reader skipped
    passed_over: Sequence[str] = ()  # files beside the inputs that were not read as graphs
    unmatched: Sequence[str] = ()  # what a joined table of metadata did not match
    positions: Integers | None = None  # where a learning loop took these graphs from
    keep_salts = False  # how a reader took molecules; a model reads new files the same way

    def __init__(self, graphs: Iterable[Any], schema: Schema | None = None) -> None:
        items = graphs if isinstance(graphs, np.ndarray) else list(graphs)
        schemas = _schemas_of(items)
        if schema is None and schemas:
            schema = common_schema(schemas)
        if schema is not None and schemas:
            self._pack(_conformed(items, schema), schema)
        else:
            table = to_table(items, tensors=schema is not None and schema.is_positional)
            self._featurize(table, schema or infer_schema(table))

    @classmethod
    def from_table(cls, table: GraphTable, schema: Schema) -> GraphBatch:
        batch = cls.__new__(cls)
        batch._featurize(table, schema)
        return batch

    @classmethod
    def from_features(
        cls, features: Features, schema: Schema, vertex_names: Categories | None = None
    ) -> GraphBatch:
        batch = cls.__new__(cls)
        batch._hold(features, schema, vertex_names)
        return batch

    @cached_property
    def prepared(self) -> Prepared:
        """Deferred for bare features and by `take`: a driver seldom aligns its code graphs."""
        return prepare(self.features)

    def __getstate__(self) -> dict[str, Any]:
        """Preparing again is quick, and halves what is sent to a worker."""
        return {name: value for name, value in vars(self).items() if name != "prepared"}

    def _hold(self, features: Features, schema: Schema, vertex_names: Categories | None) -> None:
        self.features, self.schema, self.vertex_names = features, schema, vertex_names
        self._records: list[GraphTable | None] = [None]

    def _featurize(self, table: GraphTable, schema: Schema) -> None:
        self._hold(*featurize(table, schema), table.vertex_names)
        self.table, self.prepared = table, prepare(self.features)

    def _pack(self, graphs: list[Graph], schema: Schema) -> None:
        self._hold(
            Features.concatenate([graph.features for graph in graphs]),
            reduce(Schema.united, _distinct(graph.schema for graph in graphs), schema),
            join_categories([g.vertex_names for g in graphs], [g.order for g in graphs]),
        )
        self._records, self.prepared = [graph.record for graph in graphs], prepare(self.features)

    @property
    def largest_order(self) -> int:
        return self.prepared.largest_order

    @cached_property
    def table(self) -> GraphTable | None:
        """The raw values, if all of the graphs have them."""
        records = [record for record in self._records if record is not None]
        return GraphTable.concatenate(records) if len(records) == len(self._records) else None

    @cached_property
    def ids(self) -> Texts:
        if self.table is not None:
            return self.table.ids
        return np.array([str(position) for position in range(len(self))], object)

    @property
    def metadata(self) -> dict[str, Texts]:
        """Class labels, splits and other columns, with "" where a graph has no value."""
        columns = {} if self.table is None else self.table.metadata
        return {name: column.texts() for name, column in columns.items()}

    def under(self, schema: Schema) -> GraphBatch:
        """These graphs with the features that `schema` gives them."""
        if self.schema.agrees_with(schema):
            return self
        if self.table is None or self.schema.is_positional or schema.is_positional:
            raise _mismatch(self.schema, schema)
        batch = GraphBatch.from_table(self.table, schema)
        batch.keep_salts = self.keep_salts
        return batch

    def take(self, graphs: ArrayLike) -> GraphBatch:
        chosen = np.asarray(graphs, np.int64)
        batch = self.from_features(self.features.take(chosen), self.schema, self._names_of(chosen))
        batch.keep_salts = self.keep_salts
        if self.positions is not None:
            batch.positions = self.positions[chosen]
        if self.table is not None:
            batch.table = self.table.take(chosen)
        return batch

    def followed_by(self, other: GraphBatch) -> GraphBatch:
        """Both are under one schema."""
        counts = [int(each.features.vertex_offsets[-1]) for each in (self, other)]
        batch = self.from_features(
            Features.concatenate([self.features, other.features]),
            self.schema.united(other.schema),
            join_categories([self.vertex_names, other.vertex_names], counts),
        )
        if self.table is not None and other.table is not None:
            batch.table = GraphTable.concatenate([self.table, other.table])
        if self.positions is not None and other.positions is not None:
            batch.positions = np.append(self.positions, other.positions)
        return batch

    def _names_of(self, graphs: Integers) -> Categories | None:
        if self.vertex_names is None:
            return None
        return self.vertex_names[select(self.features.vertex_offsets, graphs)[1]]

    def __len__(self) -> int:
        return len(self.features.vertex_offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Graph: ...
    @overload
    def __getitem__(self, index: slice | list[int] | Integers) -> GraphBatch: ...
    def __getitem__(self, index: Any) -> Graph | GraphBatch:
        if not isinstance(index, int | np.integer):
            batch = self.take(np.arange(len(self))[index])
            batch.prepared = prepare(batch.features)
            return batch
        one = np.array([range(len(self))[index]])
        record = None if self.table is None else self.table.take(one)
        return Graph(self.features.take(one), self.schema, record, self._names_of(one))

    def __iter__(self) -> Iterator[Graph]:
        return (self[index] for index in range(len(self)))

    def _repr_svg_(self) -> str | None:
        from gq_dist.drawing import gallery_svg

        return gallery_svg(self[:12], list(self.ids[:12])) if len(self) else None

    def __repr__(self) -> str:
        return f"GraphBatch({len(self):,} graphs, {len(self.schema.channels):,} channels)"


def graph_from_table(record: GraphTable, schema: Schema) -> Graph:
    features, schema = featurize(record, schema)
    return Graph(features, schema, record, record.vertex_names)


def common_schema(schemas: list[tuple[Schema, bool]]) -> Schema | None:
    """The schema for comparing graphs, given each one's own and whether it has raw values.

    Graphs without raw values cannot be converted, so theirs wins. None asks for a fresh inference,
    which, unlike picking one of several, does not depend on who comes first.
    """
    fixed = [schema for schema, convertible in schemas if not convertible]
    if fixed:
        return fixed[0]
    first = schemas[0][0]
    return first if all(first.agrees_with(schema) for schema, _ in schemas) else None


def _schemas_of(items: Iterable[Any]) -> list[tuple[Schema, bool]]:
    if isinstance(items, np.ndarray) and items.dtype != object:
        return []
    graphs = (item for item in items if isinstance(item, Graph))
    found = {(id(g.schema), g.record is None): (g.schema, g.record is not None) for g in graphs}
    return list(found.values())


def _distinct(schemas: Iterable[Schema]) -> Iterable[Schema]:
    return {id(schema): schema for schema in schemas}.values()


def _conformed(items: Iterable[Any], schema: Schema) -> list[Graph]:
    graphs = []
    for position, item in enumerate(items):
        if isinstance(item, Graph):
            if item.schema.agrees_with(schema):
                graphs.append(item)
                continue
            if item.record is None or item.schema.is_positional or schema.is_positional:
                raise _mismatch(item.schema, schema)
        record = to_table([item], tensors=schema.is_positional, first_id=position)
        graphs.append(graph_from_table(record, schema))
    return graphs


def _mismatch(own: Schema, wanted: Schema) -> InputError:
    return InputError(
        f"Graphs under the schema\n{own}\ncannot be compared with graphs under\n{wanted}\n"
        "Read them from their source with one schema: gq.read(source, schema=other.schema)."
    )
