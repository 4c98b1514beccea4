"""Locations as sources: list their files, recognise those, and hand them to readers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from importlib import import_module
from itertools import groupby
from pathlib import Path
from posixpath import dirname

from gq_dist.errors import InputError
from gq_dist.formats import ogb, tudataset
from gq_dist.formats.edges.roles import is_of_vertices, with_companions
from gq_dist.formats.files import File
from gq_dist.formats.listing import Listing, listings
from gq_dist.formats.matrices.layout import MATRIX_OR_EDGES
from gq_dist.formats.options import DEFAULTS, FORMATS, ReadOptions
from gq_dist.formats.pieces import FileSource
from gq_dist.formats.recognition import by_suffix, formats_of, is_note
from gq_dist.formats.unknown import unknown_format

# Each has `open_files(files, options)`, and is imported only when needed.
_READERS = {
    **{name: name for name in ("smiles", "sdf")},
    **{name: f"networks.{name}" for name in ("gxl", "gspan", "graph6", "graphml", "gml", "gexf")},
    **dict.fromkeys(("json", "jsonl"), "networks.nodelink"),
    **{name: f"matrices.{name}" for name in ("npy", "npz")},
    "matrix": "matrices.text",
    "edgelist": "edges.lists",
    "edges": "edges.tables",
}
_EASE = {"smiles": 1, "gml": 2, "sdf": 8}
_LOOKED_INTO = 4  # files, to refuse them at once; all are checked as they unpack
_ARRAYS = ("npy", "npz", "matrix")
Recognised = list[tuple[File, str]]


def open_sources(paths: Sequence[Path], options: ReadOptions = DEFAULTS) -> list[FileSource]:
    if not paths:
        raise InputError("No input was given.")
    return [source for listing in listings(paths) for source in _sources(listing, options)]


def _sources(listing: Listing, options: ReadOptions) -> list[FileSource]:
    for file in nlargest(_LOOKED_INTO, listing.files, key=lambda file: file.size):
        file.check_start()
    sources = _datasets(listing, options)
    used = {file.name for source in sources for file in source.inputs}
    if listing.named or not sources:
        others = replace(listing, files=[file for file in listing.files if file.name not in used])
        for name, run in groupby(_recognised(others, options), key=lambda entry: entry[1]):
            sources.append(_opened(name, [file for file, _ in run], options))
    if listing.named:
        return sources
    used = {file.name for source in sources for file in source.inputs}
    unread = [file.label for file in listing.files if file.name not in used and not is_note(file)]
    first = replace(sources[0], passed_over=unread)
    return [replace(first, label=listing.label)] if len(sources) == 1 else [first, *sources[1:]]


def _opened(name: str, files: list[File], options: ReadOptions) -> FileSource:
    if options.directed is not None and name not in (*_ARRAYS, "edgelist", "edges"):
        raise InputError(
            f"{files[0].label} says itself which edges are directed; leave out --directed and "
            "--undirected."
        )
    if (options.flat or options.padded) and name not in _ARRAYS:
        raise InputError(f"--flat and --padded are for matrices, and {files[0].label} holds none.")
    reader = partial(import_module(f"gq_dist.formats.{_READERS[name]}").open_files, options=options)
    together = name == "edges" or any(
        file.suffix == ".cxl" or (name == "edgelist" and is_of_vertices(file)) for file in files
    )
    return replace(reader(files), subset=None if together else reader, ease=_EASE.get(name, 16))


def _datasets(listing: Listing, options: ReadOptions) -> list[FileSource]:
    """The layouts in which several files make one collection."""
    for name, layout in (("tu", tudataset), ("ogb", ogb)):
        if options.format in (None, name) and (found := layout.open_listing(listing, options)):
            return [found]
        if options.format == name:
            raise InputError(f"{listing.label or listing.files[0].label} {layout.NOT_FOUND}.")
    return []


def _recognised(listing: Listing, options: ReadOptions) -> Recognised:
    files = listing.files
    if listing.named and options.format:
        return [(file, options.format) for file in files]
    found = with_companions(files, formats_of(files, options, listing.named), options)
    if options.format:
        found = _as_told(files, found, options.format)
    elif not listing.named and any(by_suffix(file) not in (None, *_ARRAYS) for file in files):
        # Beside files of graphs, bare numbers are distances, labels or the like.
        bare = (*_ARRAYS, MATRIX_OR_EDGES)
        found = [None if name in bare else name for name in found]
    for file, name in zip(files, found, strict=True):
        if name == MATRIX_OR_EDGES:
            raise InputError(
                f"{file.label} could be an adjacency matrix or an edge list; add --format matrix "
                "or --format edgelist."
            )
        if name not in FORMATS and listing.named:
            raise unknown_format(file, name, options)
    known = [(f, name) for f, name in zip(files, found, strict=True) if name and name in FORMATS]
    return known if listing.named else _collection(known, listing, options)


def _as_told(files: Sequence[File], found: list[str | None], told: str) -> list[str | None]:
    """The files that were recognised as that format, or else those of the commonest suffix."""
    if told in found:
        return [told if name in (told, MATRIX_OR_EDGES) else None for name in found]
    suffixes = [file.suffix for file in files if not is_note(file)]
    commonest = max(sorted(set(suffixes)), key=suffixes.count, default=None)
    return [told if file.suffix == commonest and not is_note(file) else None for file in files]


def _collection(known: Recognised, listing: Listing, options: ReadOptions) -> Recognised:
    """What to read of a folder, with the files of each format together."""
    if not known:
        if len(files := [file for file in listing.files if not is_note(file)]) == 1:
            raise unknown_format(files[0], None, options)
        shown = ", ".join(file.name for file in listing.files[:3]) or "no files"
        raise InputError(
            f"{listing.label} holds no graphs that gq recognises (it has {shown}"
            f"{', ...' * (len(listing.files) > 3)}). Name their format with --format."
        )
    first_as: dict[str, tuple[File, str]] = {}
    for file, name in known:
        other, its = first_as.setdefault(file.stem, (file, name))
        beside = other is not file and dirname(other.name) == dirname(file.name)
        if its != name or (beside and ".cxl" not in (file.suffix, other.suffix)):
            raise InputError(
                f"{other.label} and {file.label} may hold the same graphs. Name the files to "
                f"read, with a pattern such as '*{file.suffix}{file.compression}'."
            )
    order = list(dict.fromkeys(name for _, name in known))
    return sorted(known, key=lambda entry: order.index(entry[1]))
