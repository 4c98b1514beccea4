"""All that a user may say about how to read graphs."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gq_dist.errors import InputError
from gq_dist.formats.options import DEFAULTS, ReadOptions
from gq_dist.graphs.choices import NO_CHOICES, Choices, Names
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.schema_file import from_document
from gq_dist.locations import as_path, is_path

if TYPE_CHECKING:
    from gq_dist.corpus.joining import MetadataTable
    from gq_dist.learn.model import Model


@dataclass(frozen=True)
class Request:
    options: ReadOptions = DEFAULTS
    strict: bool = False
    schema: Schema | Choices = NO_CHOICES
    metadata: MetadataTable | None = None

    @classmethod
    def of(
        cls,
        *,
        strict: bool = False,
        schema: Any = None,
        count: Names = (),
        ignore: Names = (),
        categories: Names = (),
        numbers: Names = (),
        metadata: Any = None,
        metadata_id: str | None = None,
        **options: Any,
    ) -> Request:
        """From the keywords of `gq.read` and `gq.ingest`, which docs/inputs.md lists."""
        for name in options.keys() - {each.name for each in fields(ReadOptions)}:
            raise TypeError(f"{name!r} is not an option for reading graphs")
        reading = ReadOptions(**options)
        if metadata is None and metadata_id is not None:
            raise InputError("--metadata-id names a column of the --metadata table; give both.")
        return cls(
            reading,
            strict,
            _wanted(schema, count, ignore, categories, numbers),
            None if metadata is None else _metadata(metadata, metadata_id, reading),
        )

    def keeping_salts(self, keep: bool) -> Request:
        return replace(self, options=replace(self.options, keep_salts=keep))

    def for_model(self, model: Model) -> Request:
        """A model has its schema and its rule for salts."""
        if not self.holds_in(model.space.schema):
            raise InputError(f"New graphs are read under the model's schema:\n{model.space.schema}")
        if self.options.keep_salts and not model.keep_salts:
            raise InputError("The model was fitted without --keep-salts, and keeps to that.")
        return replace(self, schema=model.space.schema).keeping_salts(model.keep_salts)

    def holds_in(self, schema: Schema) -> bool:
        """Whether graphs that have this schema already are as was asked."""
        wanted = self.schema
        return wanted.agrees_with(schema) if isinstance(wanted, Schema) else wanted.hold_in(schema)

    def file_options(self) -> list[str]:
        """The names of those that were given, and that can only mean something for a file."""
        names = (each.name for each in fields(ReadOptions) if each.name != "keep_salts")
        return [name for name in names if getattr(self.options, name) != getattr(DEFAULTS, name)]


def stored_schema(path: Path) -> Schema | None:
    """That of a corpus or a run."""
    from gq_dist.corpus.reader import is_corpus, open_corpus
    from gq_dist.learn.model import KIND, Model
    from gq_dist.runtime.output import output_kind

    if is_corpus(path):
        return open_corpus(path).schema
    return Model.load(path).space.schema if path.is_dir() and output_kind(path) == KIND else None


def _wanted(schema: Any, *names: Names) -> Schema | Choices:
    label = "The schema"
    if is_path(schema):
        label, path = str(schema), as_path(schema)
        schema = stored_schema(path) or _document(path) or {}
    if not isinstance(schema, Schema):
        return Choices.of(*names, listed=None if schema is None else from_document(schema, label))
    if not Choices.of(*names).hold_in(schema):
        raise InputError(
            "A finished schema cannot be changed by options. Write it to a file with gq schema, "
            "and give that."
        )
    return schema


def _document(path: Path) -> Any:
    import yaml

    try:
        text = path.read_text("utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else yaml.safe_load(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or 'no such file'}.") from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not a schema: {' '.join(str(error).split())}") from None


def _metadata(table: Any, key: str | None, options: ReadOptions) -> MetadataTable:
    from gq_dist.corpus.joining import MetadataTable

    if not is_path(table):
        return MetadataTable.of_columns(table, key)
    plain = ReadOptions(encoding=options.encoding, decimal=options.decimal)
    return MetadataTable.of_file(as_path(table), key, plain)
