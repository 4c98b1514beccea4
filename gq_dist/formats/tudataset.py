"""The TUDataset layout: files of numbers whose lines correspond."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.lines import LineFile, Mismatch, cut_together
from gq_dist.formats.listing import Listing
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.pieces import FileSource, ids_from
from gq_dist.formats.spans import scaled
from gq_dist.formats.tudataset_piece import ARCS, INDICATOR, ROLES, TUPiece
from gq_dist.graphs.ragged import Integers

NOT_FOUND = f"is not a TUDataset: it has no NAME_{ARCS}.txt and NAME_{INDICATOR}.txt"
_PIECE_VERTICES = 50_000
_FILE_NAME = re.compile(rf"(.+?)_({'|'.join(ROLES)})\.txt", re.IGNORECASE)


def open_listing(listing: Listing, options: ReadOptions) -> FileSource | None:
    if not (members := _find_members(listing)):
        return None
    files = {role: LineFile(f, options.encoding, ROLES[role]) for role, f in members.items()}
    how = f"TUDataset with {', '.join(members)}; {ids_from(options.id_field, 'graph numbers')}"
    return FileSource(
        list(members.values()), how, _Dataset(files, options.directed).jobs, options.id_field
    )


def _find_members(listing: Listing) -> dict[str, File]:
    """The file for each role."""
    roles = {role.lower(): role for role in ROLES}
    datasets: dict[str, dict[str, File]] = {}
    for file in listing.files:
        if found := _FILE_NAME.fullmatch(file.plain_name):
            datasets.setdefault(found[1], {})[roles[found[2].lower()]] = file
    complete = {name: d for name, d in datasets.items() if ARCS in d and INDICATOR in d}
    if len(complete) > 1:
        raise InputError(f"There are several datasets ({', '.join(complete)}); name one.")
    for members in complete.values():
        return {role: members[role] for role in ROLES if role in members}
    for name, members in datasets.items():
        path = next(iter(members.values())).path
        if listing.named and any(path.parent.glob(f"*_{INDICATOR}.txt*")):
            raise InputError(f"{path} is one file of a TUDataset; name its folder, {path.parent}.")
        if INDICATOR in members or len(members) > 1:
            lacking = INDICATOR if ARCS in members else ARCS
            raise InputError(f"This looks like a TUDataset, but {name}_{lacking}.txt is missing.")
    return {}


class _Dataset:
    def __init__(self, files: Mapping[str, LineFile], directed: bool | None) -> None:
        self._files, self._directed = files, directed

    def jobs(self) -> Iterator[TUPiece]:
        """Each file is cut at the same graphs. The workers parse and check the lines."""
        graph_cuts, vertex_cuts = self._cuts()
        arc_counts = self._arc_counts(vertex_cuts)
        if arc_counts is None:  # the arcs of a graph are scattered, so nothing can be cut
            graph_cuts, vertex_cuts = graph_cuts[[0, -1]], vertex_cuts[[0, -1]]
            arc_counts = np.array([self._files[ARCS].count()])
        counts = {"graph": np.diff(graph_cuts), "vertex": np.diff(vertex_cuts), "arc": arc_counts}
        try:
            for piece, lines in enumerate(cut_together(self._files, counts)):
                graphs = range(graph_cuts[piece], graph_cuts[piece + 1])
                yield TUPiece(graphs, int(vertex_cuts[piece]), lines, self._directed)
        except Mismatch:
            self._refuse_headings()
            raise

    def _cuts(self) -> tuple[Integers, Integers]:
        """The graphs and the vertices before each piece, and at the end."""
        graph_cuts, vertex_cuts = [0], [0]
        vertices, last, ordered = 0, 1, True
        for lines in self._files[INDICATOR].blocks():
            owners = lines.integers(width=1, least=1)[:, 0]
            steps = np.diff(owners, prepend=last)
            ordered = ordered and bool((steps >= 0).all())
            starts = np.flatnonzero(steps > 0)
            while len(
                starts := starts[starts + vertices >= vertex_cuts[-1] + scaled(_PIECE_VERTICES)]
            ):
                graph_cuts.append(int(owners[starts[0]]) - 1)
                vertex_cuts.append(vertices + int(starts[0]))
            vertices, last = vertices + len(owners), max(last, int(owners.max()))
        if not ordered:
            graph_cuts, vertex_cuts = [0], [0]
        # Empty graphs at the end show only in the files that have a line for each graph.
        listed = [file.count() for file in self._files.values() if file.each == "graph"]
        if not listed and last > 2 * vertices + 1:
            raise InputError(
                f"{self._files[INDICATOR].file.label} numbers its graphs up to {last:,} but has "
                f"only {vertices:,} vertices; graphs are numbered 1, 2, 3 and so on."
            )
        graphs = max([last if vertices else 0, *listed])
        if graphs > last:
            self._refuse_headings()
        return np.array([*graph_cuts, graphs]), np.array([*vertex_cuts, vertices])

    def _arc_counts(self, vertex_cuts: Integers) -> Integers | None:
        counts, last = np.zeros(len(vertex_cuts) - 1, np.int64), 0
        if len(counts) == 1:
            return None
        for lines in self._files[ARCS].blocks():
            sources = lines.integers(width=2, least=1)[:, 0] - 1
            pieces = np.searchsorted(vertex_cuts[1:-1], sources, side="right")
            if (np.diff(pieces, prepend=last) < 0).any():
                return None
            counts += np.bincount(pieces, minlength=len(counts))
            last = pieces[-1]
        return counts

    def _refuse_headings(self) -> None:
        """Where the files disagree in length, a heading is the likeliest cause."""
        for file in self._files.values():
            file.refuse_heading()
