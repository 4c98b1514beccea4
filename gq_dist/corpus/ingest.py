"""Writing a corpus: workers parse pieces into parts, and then gather the parts into shards.

Both steps leave their results in the claimed output, so a second attempt skips what is there.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gq_dist.corpus.assembly import PlacedPart, Plan, ShardJob
from gq_dist.corpus.inventory import Counts, Inventory
from gq_dist.corpus.manifest import KIND, REJECTED, Manifest, digest_of, write_manifest
from gq_dist.corpus.parts import read_part, write_part
from gq_dist.corpus.reader import Corpus, open_corpus
from gq_dist.corpus.shards import Written
from gq_dist.errors import DamagedError, InputError
from gq_dist.formats.interface import Piece, Source, nothing_read_error, strict_error
from gq_dist.formats.memory import TableSource
from gq_dist.formats.sources import open_sources
from gq_dist.graphs.schema import Schema
from gq_dist.graphs.table import GraphTable
from gq_dist.runtime.events import Advanced, Listener, Note, ignore
from gq_dist.runtime.executor import Executor
from gq_dist.runtime.output import Output, claim_output
from gq_dist.runtime.storage import StrPath, read_json, write_json


def ingest(
    source: Sequence[Path] | GraphTable,
    path: StrPath,
    *,
    executor: Callable[[], AbstractContextManager[Executor]],
    listener: Listener = ignore,
    overwrite: bool = False,
    strict: bool = False,
    schema: Schema | None = None,
    keep_salts: bool = False,
) -> Corpus:
    """Write the corpus at `path`, continue it, or find it finished. `executor` is for the work."""
    sources: Sequence[Source] = (
        [TableSource(source)]
        if isinstance(source, GraphTable)
        else open_sources(source, keep_salts)
    )
    stamps = _stamps(sources)
    job = {
        "kind": KIND,
        "source": sources_digest(sources),
        "schema": schema and digest_of(schema.to_dict()),
        "keep_salts": keep_salts,
    }
    with claim_output(path, job, overwrite) as output:
        if output.finished:
            listener(Note(f"{path} is already complete."))
        else:
            _announce(sources, output, listener)
            with executor() as running:
                inventory, parts = _parse(sources, output, running, listener, strict, schema)
                if _stamps(sources) != stamps:
                    _forget(parts)
                    raise InputError("The input changed while it was being read.")
                plan = Plan.of(inventory)
                written = _assemble(plan, parts, output, running, listener)
            manifest = _manifest(inventory, inventory.schema(schema), keep_salts, plan, written)
            write_manifest(output.path, manifest)
            output.finish()
    corpus = open_corpus(path)
    check_strictly(corpus, strict)
    return corpus


def check_strictly(corpus: Corpus, strict: bool) -> None:
    if strict and len(corpus.rejected):
        raise strict_error(corpus.rejected[0])


def sources_digest(sources: Sequence[Source]) -> str:
    return digest_of([_identity(each) for each in sources])


def _identity(source: Source) -> Any:
    """The content, so that a source may be copied or touched between two attempts."""
    if isinstance(source, TableSource):
        return source.digest()
    digests = []
    for file in source.files:
        try:
            with file.open("rb") as stored:
                digests.append(hashlib.file_digest(stored, "sha256").hexdigest())
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    return source.description, digests


def _stamps(sources: Sequence[Source]) -> list[tuple[int, int] | None]:
    found = (file.stat() if file.exists() else None for each in sources for file in each.files)
    return [status and (status.st_size, status.st_mtime_ns) for status in found]


def _forget(parts: Sequence[PlacedPart]) -> None:
    for part in parts:
        part.path.unlink(missing_ok=True)


def _announce(sources: Sequence[Source], output: Output, listener: Listener) -> None:
    if output.resumed:
        listener(Note("Continuing an interrupted ingest."))
    others = f" (and {len(sources) - 1:,} more)" if len(sources) > 1 else ""
    listener(Note(f"Reading {sources[0].description}{others}."))


def _parse(
    sources: Sequence[Source],
    output: Output,
    executor: Executor,
    listener: Listener,
    strict: bool,
    schema: Schema | None,
) -> tuple[Inventory, list[PlacedPart]]:
    pieces = (
        (output.work / f"part-{number}-{piece.key}.npz", piece)
        for number, source in enumerate(sources)
        for piece in source.pieces()
    )
    whole: Inventory | None = None
    parts = []
    results: Any = executor.map("parse", _parse_piece, pieces, schema)
    with closing(pieces), closing(results):
        for path, found in results:
            if strict and found.first_rejected:
                raise strict_error(found.first_rejected)
            before = whole.counts if whole else Counts()
            whole = whole.followed_by(found) if whole else found
            parts.append(PlacedPart(path, before, whole.counts))
            skipped = f"{whole.counts.rejected:,} rejected" if whole.counts.rejected else ""
            listener(Advanced("Reading", whole.counts.graphs, detail=skipped))
    if whole is None:
        raise nothing_read_error(0, None)
    if not whole.counts.graphs:
        raise nothing_read_error(whole.counts.rejected, whole.first_rejected)
    listener(Advanced("Reading", whole.counts.graphs, whole.counts.graphs, detail=skipped))
    return whole, parts


def _parse_piece(item: tuple[Path, Piece], schema: Schema | None) -> tuple[Path, Inventory]:
    path, piece = item
    try:
        parsed = read_part(path)
    except DamagedError:  # not written yet
        parsed = piece.parse()
        write_part(path, parsed)
    return path, Inventory.of(parsed, schema)


def _assemble(
    plan: Plan, parts: list[PlacedPart], output: Output, executor: Executor, listener: Listener
) -> dict[str, list[Written]]:
    written: dict[str, list[Written]] = {array: [] for array in plan.grids}
    total = sum(grid.shards for grid in plan.grids.values())
    results: Any = executor.map("write", _write_shard, plan.jobs(parts), (plan, output))
    with closing(results):
        for done, (array, result) in enumerate(results, 1):
            written[array].append(result)
            listener(Advanced("Writing", done, total, unit="files"))
    return written


def _write_shard(job: ShardJob, shared: tuple[Plan, Output]) -> tuple[str, Written]:
    plan, output = shared
    grid = plan.grids[job.array]
    receipt = output.work / f"{job.array}-{job.shard}-{digest_of(asdict(grid))[:8]}.json"
    with suppress(DamagedError):
        if (output.path / job.array / grid.file_name(job.shard)).exists():
            return job.array, Written(*read_json(receipt))
    written = plan.write(job, output.path)
    write_json(receipt, written)
    return job.array, written


def _manifest(
    inventory: Inventory,
    schema: Schema,
    keep_salts: bool,
    plan: Plan,
    written: dict[str, list[Written]],
) -> Manifest:
    columns = tuple(plan.columns.values())
    content = {
        array: [grid.shape, [shard.digest for shard in written[array]]]
        for array, grid in plan.grids.items()
        if array != REJECTED
    }
    origin = inventory.survey.origin
    meaning = origin, schema.to_dict(), list(map(asdict, columns)), plan.metadata
    return Manifest(
        fingerprint=digest_of([meaning, content]),
        origin=origin,
        schema=schema,
        largest_order=inventory.largest_order,
        keep_salts=keep_salts,
        reduced=inventory.reduced,
        columns=columns,
        metadata=plan.metadata,
        grids=plan.grids,
        index_checksums={a: [shard.index_checksum for shard in s] for a, s in written.items()},
    )
