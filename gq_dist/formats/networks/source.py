"""Files of networks, whatever their syntax, as a source."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gq_dist.formats.files import File
from gq_dist.formats.interface import BadRecord, Parsed, Rejected
from gq_dist.formats.networks.records import TOO_DEEP, Network, usable_table
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, file_ids, ids_from
from gq_dist.formats.spans import Boundary, Span, bundled, contents, cut

PIECE_BYTES = 1 << 22
Entry = tuple[int | None, Network | BadRecord]  # with its line, unless it fills its file


@dataclass(frozen=True)
class Syntax:
    name: str
    entries: Callable[[Span, bytes], list[Entry]]
    boundary: Boundary
    declares_encoding: bool = False
    piece_bytes: int = PIECE_BYTES

    def source(
        self,
        files: Sequence[File],
        options: ReadOptions,
        notes: Sequence[Mapping[str, str]] | None = None,
    ) -> FileSource:
        """`notes` holds metadata for the graphs of each file."""
        encoding = "utf-8" if self.declares_encoding else options.encoding

        def jobs() -> Iterator[NetworkJob]:
            ids = file_ids(files)
            parts = (
                Part(span, ids[file.name], notes[number] if notes else {})
                for number, file in enumerate(files)
                for span in cut(file, encoding, self.piece_bytes, self.boundary)
            )
            for run in bundled(parts, lambda part: part.span.size, self.piece_bytes):
                yield NetworkJob(run, self.entries, options.id_field is not None)

        ids = ids_from(options.id_field, "file names, or from the graphs where a file has several")
        return FileSource(files, f"{self.name}, {ids}", jobs, options.id_field)


@dataclass(frozen=True)
class Part:
    span: Span
    file_id: str
    notes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class NetworkJob:
    parts: Sequence[Part]
    entries: Callable[[Span, bytes], list[Entry]]
    ids_as_metadata: bool  # so that --id can name them

    @property
    def size(self) -> int:
        return sum(part.span.size for part in self.parts)

    def parse(self) -> Parsed:
        places: list[str] = []
        graphs, faults = {}, {}
        for place, found in self._records():
            if isinstance(found, BadRecord):
                faults[len(places)] = str(found)
            else:
                graphs[len(places)] = found
            places.append(place)
        positions = list(graphs)
        table, unusable = usable_table(list(graphs.values()))
        faults |= {positions[at]: reason for at, reason in unusable.items()}
        rejected = [Rejected(places[at], faults[at]) for at in sorted(faults)]
        return Parsed.of(table, [at for at in positions if at not in faults], rejected)

    def _records(self) -> Iterator[tuple[str, Network | BadRecord]]:
        spans = contents(part.span for part in self.parts)
        for part, (span, data) in zip(self.parts, spans, strict=True):
            entries = self.entries(span, data)
            for line, found in entries:
                if isinstance(found, Network):
                    self._identify(found, part, line is None)
                yield span.file.label if line is None else span.place(line), found

    def _identify(self, graph: Network, part: Part, fills_file: bool) -> None:
        """A lone graph's own name is often a mere "G", so its file names it."""
        metadata = graph.metadata
        if self.ids_as_metadata:
            metadata.setdefault("id", graph.id)
        elif "id" in metadata:
            graph.id = metadata.pop("id")
        elif fills_file:
            if graph.id not in ("", "G", part.file_id):
                metadata.setdefault("name", graph.id)
            graph.id = part.file_id
        elif not graph.id:
            graph.id = metadata.pop("name", "")
        metadata |= part.notes


def attempt(read: Callable[..., Network], *arguments: object) -> Network | BadRecord:
    try:
        return read(*arguments)
    except BadRecord as fault:
        return fault
    except RecursionError:
        return BadRecord(TOO_DEEP)
