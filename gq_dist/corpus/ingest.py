"""Writing a corpus: workers parse pieces into parts, and then gather the parts into shards.

Both steps leave their results in the claimed output, so a second attempt skips what is there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass

from gq_dist.corpus.assembly import PlacedPart, Plan, assemble
from gq_dist.corpus.ids import blank_and_repeated
from gq_dist.corpus.inputs import Inputs
from gq_dist.corpus.inventory import Inventory, check_same_origin
from gq_dist.corpus.joining import Join, MetadataTable
from gq_dist.corpus.manifest import (
    FILES,
    IDS,
    KIND,
    PASSED_OVER,
    REJECTED,
    SOURCES,
    UNMATCHED,
    IdCounts,
    Manifest,
    digest_of,
    write_manifest,
)
from gq_dist.corpus.parsing import Parsing
from gq_dist.corpus.parts import open_part, write_metadata
from gq_dist.corpus.reader import Corpus, open_corpus
from gq_dist.corpus.shards import StoredArray, Written
from gq_dist.errors import InputError
from gq_dist.formats.interface import strict_error
from gq_dist.graphs.choices import NO_CHOICES, Choices
from gq_dist.graphs.infer import extended, schema_of
from gq_dist.graphs.kinds import Kinds, common_kinds
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import Texts
from gq_dist.locations import remove_files
from gq_dist.runtime.events import Listener, Note, ignore
from gq_dist.runtime.executor import Executor
from gq_dist.runtime.output import Output, claim_output
from gq_dist.runtime.storage import StrPath

_IDS_AT_ONCE = 1 << 16
_NOT_CONTENT = REJECTED, UNMATCHED, SOURCES, FILES, PASSED_OVER


@dataclass(frozen=True)
class Ingest:
    """What to write. `executor` is called only if there is work to do."""

    inputs: Inputs
    executor: Callable[[], AbstractContextManager[Executor]]
    listener: Listener = ignore
    strict: bool = False
    schema: Schema | Choices = NO_CHOICES
    metadata: MetadataTable | None = None

    @property
    def job(self) -> dict[str, str | bool | None]:
        return job_of(self.inputs, self.schema, self.metadata)

    def write(self, path: StrPath, overwrite: bool = False) -> Corpus:
        """Write the corpus at `path`, continue it, or find it finished."""
        with claim_output(path, {"kind": KIND, **self.job}, overwrite) as output:
            if output.finished:
                self.listener(Note(f"{path} is already complete."))
            else:
                self.write_segment(output, None)
        corpus = open_corpus(path)
        check_strictly(corpus, self.strict)
        return corpus

    def write_segment(self, output: Output, earlier: Corpus | None) -> None:
        self._announce(output)
        given = self.schema if isinstance(self.schema, Schema) else None
        choices = (
            Choices.implied_by(self.schema) if isinstance(self.schema, Schema) else self.schema
        )
        first_record = 0 if earlier is None else len(earlier) + len(earlier.rejected)
        with self.executor() as executor:
            parsing = Parsing(output.work, executor, self.listener, choices)
            inventory, parts = parsing.parse(self.inputs.sources, self.strict)
            if self.inputs.have_changed():
                remove_files(part.path for part in parts)
                raise InputError("The input changed while it was being read.")
            inventory = parsing.settled(inventory, parts, _kinds(inventory, earlier))
            assert inventory.values is not None
            survey = inventory.values.survey
            schema = extended(given, survey) if given else schema_of(survey, choices)
            plan = self._plan(inventory, parts, first_record)
            written = assemble(plan, parts, output, executor, self.listener)
        checksums = {a: [shard.index_checksum for shard in s] for a, s in written.items()}
        ids = StoredArray(output.path / IDS, plan.grids[IDS], checksums[IDS])
        manifest = Manifest(
            fingerprint=_fingerprint(inventory, schema, plan, written, earlier),
            origin=inventory.origin,
            schema=schema,
            id_counts=_id_counts(ids, inventory.counts.unnamed, earlier),
            largest_order=inventory.largest_order,
            keep_salts=self.inputs.options.keep_salts,
            reduced=inventory.counts.reduced,
            columns=tuple(plan.columns.values()),
            metadata=plan.metadata,
            grids=plan.grids,
            index_checksums=checksums,
        )
        write_manifest(output.path, manifest, is_first=earlier is None)
        output.finish()

    def _announce(self, output: Output) -> None:
        sources = self.inputs.sources
        if output.resumed:
            self.listener(Note("Continuing an interrupted ingest."))
        self.listener(Note(f"Reading {first_few([each.description for each in sources], 1)}."))
        if unread := self.inputs.passed_over:
            self.listener(Note(f"Not read as graphs: {first_few(unread)}."))

    def _plan(self, inventory: Inventory, parts: Sequence[PlacedPart], first_record: int) -> Plan:
        """A table of metadata stays on the driver, which writes each part's share of it."""
        described = [source.description for source in self.inputs.sources]
        lists = {SOURCES: described, FILES: self.inputs.keys, UNMATCHED: []}
        lists[PASSED_OVER] = self.inputs.passed_over
        if self.metadata is None:
            return Plan.of(inventory, first_record, lists, ())
        join = Join(self.metadata, inventory.metadata)
        for placed in parts:
            with open_part(placed.path) as part:
                ids = part.ids(first_record + placed.before.records)
            write_metadata(placed.joined, join.columns_for(ids))
        return Plan.of(inventory, first_record, lists | {UNMATCHED: join.unmatched()}, join.names)


def job_of(
    inputs: Inputs, schema: Schema | Choices, metadata: MetadataTable | None
) -> dict[str, str | bool | None]:
    """All that a corpus's content depends on."""
    return {
        "source": inputs.digest,
        "schema": digest_of(schema.to_dict() if isinstance(schema, Schema) else asdict(schema)),
        "metadata": metadata.digest if metadata else None,
        "keep_salts": inputs.options.keep_salts,
    }


def first_few(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + f" (and {len(names) - shown:,} more)" * (len(names) > shown)


def check_strictly(corpus: Corpus, strict: bool) -> None:
    if strict and len(corpus.rejected):
        raise strict_error(corpus.rejected[0])


def _kinds(inventory: Inventory, earlier: Corpus | None) -> Kinds:
    """Appended text that spells numbers stays text in a column of text, and so on."""
    kinds = inventory.kinds
    for segment in () if earlier is None else earlier.segments:
        check_same_origin(segment.manifest.origin, inventory.origin)
        theirs: Kinds = {
            (column.role, column.name): column.kind
            for column in segment.manifest.columns
            if column.role != "names" and (column.role, column.name) in kinds
        }
        kinds = common_kinds(kinds, theirs, inventory.origin)
    return kinds


def _id_counts(ids: StoredArray, unnamed: int, earlier: Corpus | None) -> IdCounts:
    arrays = [*(segment.arrays[IDS] for segment in (earlier.segments if earlier else ())), ids]
    unnamed += earlier.id_counts.by_position if earlier else 0
    if unnamed == (count := sum(map(len, arrays))):
        return IdCounts(unnamed)

    def blocks() -> Iterator[Texts]:
        for array in arrays:
            for start in range(0, len(array), _IDS_AT_ONCE):
                yield array.read(range(start, min(start + _IDS_AT_ONCE, len(array))))

    return IdCounts(unnamed, *blank_and_repeated(blocks(), count))


def _fingerprint(
    inventory: Inventory,
    schema: Schema,
    plan: Plan,
    written: dict[str, list[Written]],
    earlier: Corpus | None,
) -> str:
    content = {
        array: [grid.shape, [shard.digest for shard in written[array]]]
        for array, grid in plan.grids.items()
        if array not in _NOT_CONTENT
    }
    columns = list(map(asdict, plan.columns.values()))
    meaning = inventory.origin, schema.to_dict(), columns, plan.metadata
    return digest_of([earlier.fingerprint if earlier else None, meaning, content])
