"""Which format a file has: by its suffix where that is enough, and else by its first lines."""

import re
from collections import defaultdict
from collections.abc import Sequence

from gq_dist.errors import InputError
from gq_dist.formats import smiles_layout, spans
from gq_dist.formats.edges.roles import header_kind, looks_like_edges, surely_edges
from gq_dist.formats.files import File
from gq_dist.formats.matrices import npy
from gq_dist.formats.matrices.layout import MATRIX_OR_EDGES, numbers_kind
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.tables import table as tables
from gq_dist.formats.tables.dialect import top_rows

SUFFIXES = {
    "smiles": smiles_layout.LIST_SUFFIXES,
    "sdf": (".sdf", ".sd", ".mol"),
    "gxl": (".gxl", ".cxl"),
    "gspan": (".gspan", ".gsp", ".lg"),
    "graph6": (".g6", ".s6", ".d6", ".graph6", ".sparse6", ".digraph6"),
    "graphml": (".graphml",),
    "gml": (".gml",),
    "gexf": (".gexf",),
    "jsonl": (".jsonl", ".ndjson"),
    "edgelist": (".edgelist", ".edges", ".el", ".ncol"),
    "npy": (".npy",),
    "npz": (".npz",),
}
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_TABLES = (*tables.SUFFIXES, ".ssv", ".dat", ".data", "")
_OPEN = (*tables.TEXT_SUFFIXES, ".dat", ".data", ".xml", ".json", "")  # which settle nothing
_SIGNS = {
    "graphml": rb"\s*<(?s:.*?)<?(\w+:)?graphml[\s>]",
    "gexf": rb"\s*<(?s:.*?)<?gexf[\s>]",
    "gxl": rb"\s*<(?s:.*?)<?gxl[\s>]",
    "json": rb'[\s\[]*\{(?s:.*?)"(nodes|links|edges|multigraph)"\s*:',
    "gspan": rb"([^\n]*\n){0,20}?[ \t]*t\s+#\s*\S[^\n]*\s+[vt]\s",
    "gml": rb"([^\n]*\n){0,20}?\s*+graph\s*\[",
    "sdf": rb"([^\n]*\n){1,5}[ \d]{6,}V[23]000",
    "graph6": rb">>(graph|sparse|digraph)6<<",
}
_NOTES = re.compile(
    r"(readme|licen[cs]e|copying|changelog|citation)\b.*|.*_(licen[cs]e|readme)", re.I
)
_AGREEING = 3
_DIGITS = re.compile(r"\d+")


def formats_of(files: Sequence[File], options: ReadOptions, named: bool) -> list[str | None]:
    """Each file's format. Besides those of `--format`, there is "vertices" for a vertex table."""
    seen: defaultdict[str, list[str | None]] = defaultdict(list)
    patterns, found = [], []
    lenient = not named and any(map(by_suffix, files))
    for file in files:
        # Files whose names differ only in their digits need not all be opened.
        alike = seen[pattern := _DIGITS.sub("0", file.name)]
        if len(alike) < _AGREEING or len(set(alike)) > 1 or alike[0] is None:
            alike.append(_format_of(file, options, named, lenient))
        patterns.append(pattern)
        found.append(alike[-1])
    for at, pattern in enumerate(patterns):
        if found[at] in (None, MATRIX_OR_EDGES) and _is_among_its_like(seen[pattern]):
            found[at] = next(name for name in seen[pattern] if name not in (None, MATRIX_OR_EDGES))
    settled = {"matrix", "edgelist"}.intersection(found)
    choice = settled.pop() if len(settled) == 1 else MATRIX_OR_EDGES
    return [choice if name == MATRIX_OR_EDGES else name for name in found]


def _is_among_its_like(formats: list[str | None]) -> bool:
    """A damaged file of a numbered series is a bad record, and no stray file."""
    return any(name not in (None, MATRIX_OR_EDGES) for name in formats[:50])


def by_suffix(file: File) -> str | None:
    return _BY_SUFFIX.get(file.suffix)


def is_note(file: File) -> bool:
    return bool(_NOTES.fullmatch(file.stem)) or file.suffix == ".md"


def _format_of(file: File, options: ReadOptions, named: bool, lenient: bool) -> str | None:
    """`lenient` passes over a file that cannot be read as text."""
    if name := by_suffix(file):
        return name if named or name != "npy" or npy.holds_graphs(file, options) else None
    try:
        return _by_content(file, options, named)
    except InputError:
        if lenient:
            return None
        raise


def _by_content(file: File, options: ReadOptions, named: bool) -> str | None:
    if file.suffix == ".json" and named:
        return "json"
    if is_note(file) and not named:
        return None
    if file.suffix in _OPEN or (named and file.suffix not in _TABLES):
        stream = spans.blocks(file, options.encoding, 1 << 14)
        start = next(stream, b"").removeprefix(b"\xef\xbb\xbf")
        stream.close()
        if name := next((name for name, sign in _SIGNS.items() if re.match(sign, start)), None):
            return name
        if b"\0" in start and file.suffix not in tables.TEXT_SUFFIXES:
            return None
    return _table_format(tables.Table(file, options)) if file.suffix in _TABLES else None


def _table_format(table: tables.Table) -> str | None:
    if table.options.flat:
        return "matrix"
    rows = top_rows(table.head[:60], table.separator)
    if table.options.smiles_field or (smiles_layout.names_smiles(rows) and not surely_edges(rows)):
        return "smiles"
    if name := header_kind(table, rows) or numbers_kind(table, rows):
        return name
    if smiles_layout.holds_molecules(table):
        return "smiles"
    return "edgelist" if looks_like_edges(rows) else None
