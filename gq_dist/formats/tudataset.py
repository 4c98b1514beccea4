"""The TUDataset layout, as a folder or a zip: files of numbers whose lines correspond."""

import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.text import open_text
from gq_dist.formats.tudataset_piece import ARCS, BLANK, INDICATOR, ROLES, Lines, TUPiece
from gq_dist.graphs.ragged import Integers

PIECE_VERTICES = 50_000
_BLOCK_LINES = 1 << 16
_STARTS_WITH_NUMBER = re.compile(r'"?[-+]?(\.?\d|nan|inf)', re.IGNORECASE)
_FILE_NAME = re.compile(rf"(.+?)_({'|'.join(ROLES)})\.txt(?:\.gz)?", re.IGNORECASE)


class TUSource:
    def __init__(self, path: Path, label: str) -> None:
        self._path, self._label = path, label
        self._members = _find_members(path, label)
        self.files = [path / name for name in self._members.values()] if path.is_dir() else [path]
        self.description = f"{label}: TUDataset with {', '.join(self._members)}"

    def pieces(self) -> Iterator[TUPiece]:
        """Each file is cut at the same graphs. The workers parse and check the lines."""
        graph_cuts, vertex_cuts = self._cuts()
        arc_counts = self._arc_counts(vertex_cuts)
        if arc_counts is None:  # the arcs of a graph are scattered, so nothing can be cut
            graph_cuts, vertex_cuts = graph_cuts[[0, -1]], vertex_cuts[[0, -1]]
            arc_counts = np.array([self._line_count(ARCS)])
        counts = {"graph": np.diff(graph_cuts), "vertex": np.diff(vertex_cuts), "arc": arc_counts}
        with ExitStack() as stack:
            streams = {
                role: stack.enter_context(closing(self._cut(role, counts[ROLES[role]])))
                for role in self._members
            }
            for piece, lines in enumerate(zip(*streams.values(), strict=True)):
                graphs = range(graph_cuts[piece], graph_cuts[piece + 1])
                yield TUPiece(
                    graphs, int(vertex_cuts[piece]), dict(zip(streams, lines, strict=True))
                )

    def _cuts(self) -> tuple[Integers, Integers]:
        """The graphs and the vertices before each piece, and at the end."""
        graph_cuts, vertex_cuts = [0], [0]
        vertices, last, ordered = 0, 1, True
        for lines in self._blocks(INDICATOR):
            owners = lines.integers(width=1, least=1)[:, 0]
            steps = np.diff(owners, prepend=last)
            ordered = ordered and bool((steps >= 0).all())
            starts = np.flatnonzero(steps > 0)
            while len(starts := starts[starts + vertices >= vertex_cuts[-1] + PIECE_VERTICES]):
                graph_cuts.append(int(owners[starts[0]]) - 1)
                vertex_cuts.append(vertices + int(starts[0]))
            vertices, last = vertices + len(owners), max(last, int(owners.max()))
        if not ordered:
            graph_cuts, vertex_cuts = [0], [0]
        # Empty graphs at the end show only in the files that have a line for each graph.
        listed = [self._line_count(role) for role in self._members if ROLES[role] == "graph"]
        if not listed and last > 2 * vertices + 1:
            raise InputError(
                f"{self._name(INDICATOR)} numbers its graphs up to {last:,} but has only "
                f"{vertices:,} vertices; graphs are numbered 1, 2, 3 and so on."
            )
        graphs = max([last if vertices else 0, *listed])
        if graphs > last:
            self._refuse_headings()
        return np.array([*graph_cuts, graphs]), np.array([*vertex_cuts, vertices])

    def _arc_counts(self, vertex_cuts: Integers) -> Integers | None:
        counts, last = np.zeros(len(vertex_cuts) - 1, np.int64), 0
        if len(counts) == 1:
            return None
        for lines in self._blocks(ARCS):
            sources = lines.integers(width=2, least=1)[:, 0] - 1
            pieces = np.searchsorted(vertex_cuts[1:-1], sources, side="right")
            if (np.diff(pieces, prepend=last) < 0).any():
                return None
            counts += np.bincount(pieces, minlength=len(counts))
            last = pieces[-1]
        return counts

    def _blocks(self, role: str) -> Iterator[Lines]:
        with self._open(role) as rows:
            done = 0
            while block := list(islice(rows, _BLOCK_LINES)):
                yield Lines(self._name(role), done, "".join(block))
                done += len(block)

    def _cut(self, role: str, counts: Integers) -> Generator[Lines, None, None]:
        with self._open(role) as rows:
            done = 0
            for piece, count in enumerate(counts.tolist(), 1):
                block = list(islice(rows, count))
                surplus = sum(1 for _ in rows) if piece == len(counts) else 0
                if len(block) < count or surplus:
                    self._refuse_headings()
                    raise InputError(
                        f"{self._name(role)} has {done + len(block) + surplus:,} lines, but needs "
                        f"{counts.sum():,}, one for each {ROLES[role]}. Is a file truncated?"
                    )
                yield Lines(self._name(role), done, "".join(block))
                done += count

    def _refuse_headings(self) -> None:
        """Where the files disagree in length, a heading is the likeliest cause."""
        for role in self._members:
            with self._open(role) as rows:
                first = next(rows, "0").strip()
            if not _STARTS_WITH_NUMBER.match(first):
                raise InputError(
                    f"{self._name(role)} starts with {first[:40]!r}, but a TUDataset's files hold "
                    "only numbers; remove the heading."
                )

    def _line_count(self, role: str) -> int:
        with self._open(role) as rows:
            return sum(1 for _ in rows)

    @contextmanager
    def _open(self, role: str) -> Iterator[Iterator[str]]:
        """The lines that are not blank."""
        with ExitStack() as stack:
            root: Path | zipfile.Path = self._path
            if not self._path.is_dir():
                root = zipfile.Path(stack.enter_context(zipfile.ZipFile(self._path)))
            text = stack.enter_context(open_text(root / self._members[role], self._name(role)))
            yield (line for line in text if line.strip(BLANK))

    def _name(self, role: str) -> str:
        return f"{self._label}/{self._members[role]}"


def _find_members(path: Path, label: str) -> dict[str, str]:
    """The file for each role, within the folder or the zip."""
    roles = {role.lower(): role for role in ROLES}
    datasets: dict[str, dict[str, str]] = {}
    for name in sorted(_listing(path, label)):
        if (found := _FILE_NAME.fullmatch(name)) and not Path(name).name.startswith("._"):
            datasets.setdefault(found[1], {})[roles[found[2].lower()]] = name
    complete = {name: d for name, d in datasets.items() if ARCS in d and INDICATOR in d}
    if len(complete) > 1:
        raise InputError(f"{label} holds several datasets ({', '.join(complete)}); name one.")
    if complete:
        [members] = complete.values()
        return {role: members[role] for role in ROLES if role in members}
    for name, members in datasets.items():
        lacking = INDICATOR if ARCS in members else ARCS
        raise InputError(f"{label} looks like a TUDataset, but {name}_{lacking}.txt is missing.")
    raise InputError(
        f"{label} is not a TUDataset: it has no NAME_{ARCS}.txt and NAME_{INDICATOR}.txt. To read "
        "other files in it, name the files themselves."
    )


def _listing(path: Path, label: str) -> list[str]:
    try:
        if path.is_dir():  # unzipping adds one level, and PyTorch Geometric adds raw/
            files = [file for depth in range(3) for file in path.glob("*/" * depth + "*")]
            return [file.relative_to(path).as_posix() for file in files]
        with zipfile.ZipFile(path) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise InputError(f"{label} is encrypted; unzip it first.")
            return archive.namelist()
    except zipfile.BadZipFile:
        raise InputError(f"{label} is not a whole zip file. Is it truncated?") from None
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror or error}.") from None
