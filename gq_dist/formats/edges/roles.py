"""What the columns of a table of edges or vertices are, judged from their names."""

import re
from collections.abc import Sequence

from gq_dist.formats.files import File
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.tables.cells import best_column, distinct_names, find_name, is_number, words
from gq_dist.formats.tables.dialect import Record, top_rows, trimmed
from gq_dist.formats.tables.table import SUFFIXES, Table
from gq_dist.graphs.convert.checks import check_attributes

_OF = r" ?(id|idx|index|name|(node|vertex|atom)( ?(id|idx|index))?)"
_END = r"(node|vertex|v|n|id|atom|roi|region|protein|gene)( ?(id|idx|index))? ?"
_END_NAMES = (
    (rf"(source|src)({_OF})?", rf"(target|tgt|dst|dest|destination)({_OF})?"),
    (rf"from({_OF})?", rf"to({_OF})?"),
    (rf"(start|begin){_OF}", rf"end{_OF}"),
    (r"origin|sender", r"destination|receiver|recipient"),
    (r"u", r"v"),
    (rf"{_END}[1aiu]", rf"{_END}[2bjv]"),
    (rf"{_END}0", rf"{_END}1"),
)
_KEY = r"( ?(id|idx|index|no|number|name|key))?"
_GRAPH_NAMES = (
    rf"graph{_KEY}|gid|g",
    rf"(network|net|molecule|mol|compound|subject|participant|sample){_KEY}",
)
_VERTEX_NAMES = (rf"(node|vertex){_KEY}|nid|vid|atom ?(id|idx|index)", r"id", r"name|v|index|idx")
_OF_VERTICES = re.compile(r"(?<![a-z])(nodes?|vertices|vertex)(_?list)?(?![a-z])")
_OF_EDGES = re.compile(r"(?<![a-z])(edges?|links?)(_?list)?(?![a-z])")
_JUDGED_ROWS = 20


def end_columns(names: Sequence[str]) -> tuple[int, int] | None:
    plain = [words(name) for name in names[:200]]
    for patterns in _END_NAMES:
        source, target = ([n for n, w in enumerate(plain) if re.fullmatch(p, w)] for p in patterns)
        if source and target:
            return source[0], target[0]
    if {"i", "j"} <= set(plain) and (
        len(plain) <= 3 or best_column(names, _GRAPH_NAMES[:1]) is not None
    ):
        return plain.index("i"), plain.index("j")
    return None


def graph_column(names: Sequence[str], id_field: str | None) -> int | None:
    return find_name(names, id_field) if id_field else best_column(names, _GRAPH_NAMES)


def vertex_column(names: Sequence[str], graph: int | None, plainly: bool = False) -> int | None:
    others = ["" if number == graph else name for number, name in enumerate(names)]
    return best_column(others, _VERTEX_NAMES[:1] if plainly else _VERTEX_NAMES)


def other_id_columns(names: Sequence[str]) -> list[str]:
    """Columns that might say which graph an edge belongs to."""
    ends = end_columns(names) or ()
    named = (name for number, name in enumerate(names) if number not in ends)
    return [n for n in named if re.fullmatch(r"(?!edge|link|type|label).+ id", words(n))]


def header_kind(table: Table, rows: Sequence[Record]) -> str | None:
    for _, names in rows[:_JUDGED_ROWS]:
        if any(map(is_number, names[:4])):
            continue
        names = [names[0].lstrip("#% "), *names[1:]]
        if end_columns(names) and not _names_a_matrix(names, rows):
            found = graph_column(names, None) is not None
            return "edges" if found or table.options.id_field else "edgelist"
        if len(names) > 1 and vertex_column(names, None, plainly=True) is not None:
            return None if _names_a_matrix(names, rows) else "vertices"
    return "vertices" if is_of_vertices(table.file) else None


def _names_a_matrix(names: Sequence[str], rows: Sequence[Record]) -> bool:
    """V1, V2, V3 head the columns of a matrix, as do the names that start its rows."""
    series = {re.sub(r"\d+", "", name) for name in names if name}
    side = {cells[0] for _, cells in rows[1:]}
    return len(names) > 2 and (len(series) == 1 or set() < side <= set(names[1:]))


def surely_edges(rows: Sequence[Record]) -> bool:
    """Whether a column is named after graphs, since molecules have a source and a target too."""
    headers = (names for _, names in rows[:_JUDGED_ROWS] if end_columns(names))
    return any(best_column(names, _GRAPH_NAMES[:1]) is not None for names in headers)


def attribute_names(names: Sequence[str]) -> list[str]:
    """In lower case, since a table's Weight is another's weight."""
    check_attributes(len(names) - 3)
    return distinct_names([name.lower() for name in names])


def looks_like_edges(rows: Sequence[Record]) -> bool:
    """Two columns that share their names, and perhaps a weight."""
    body = [cells for _, cells in rows if cells[0][:1] not in ("#", "%")][1:]
    if not body or not all(len(cells) > 1 for cells in body):
        return False
    rests = [trimmed(cells)[2:] for cells in body]
    if not all(not r or r[0][:1] == "{" or (len(r) == 1 and is_number(r[0])) for r in rests):
        return False
    sources, targets = {cells[0] for cells in body}, {cells[1] for cells in body}
    has_header = is_number(body[-1][0]) and not is_number(rows[0][1][0].lstrip("#%") or "0")
    return bool(sources & targets) and not has_header


def is_of_vertices(file: File) -> bool:
    return bool(_OF_VERTICES.search(file.stem.lower()))


def pair_key(file: File) -> str:
    """The same for g1_nodes.csv and g1_edges.csv."""
    folder = file.name.rpartition("/")[0]
    return f"{folder}/{_OF_EDGES.sub('', _OF_VERTICES.sub('', file.stem.lower()))}"


def without_edges_word(name: str) -> str:
    return re.sub(_OF_EDGES.pattern, "", name, flags=re.IGNORECASE).strip("_-. /") or name


def with_companions(
    files: Sequence[File], formats: list[str | None], options: ReadOptions
) -> list[str | None]:
    """Tables of vertices and of graphs are read with the edges that they belong to."""
    if "edges" in formats:
        return [
            "edges" if name != "edges" and _belongs_to_tables(file, options) else name
            for file, name in zip(files, formats, strict=True)
        ]
    if "edgelist" not in formats:
        return formats
    named = zip(files, formats, strict=True)
    keys = {pair_key(f) for f, name in named if name == "edgelist" and not is_of_vertices(f)}
    return [
        "edgelist" if is_of_vertices(file) and pair_key(file) in keys else name
        for file, name in zip(files, formats, strict=True)
    ]


def _belongs_to_tables(file: File, options: ReadOptions) -> bool:
    if file.suffix not in SUFFIXES:
        return False
    if is_of_vertices(file):  # even if it is damaged, which must not cost the attributes silently
        return True
    table = Table(file, options)
    rows = top_rows(table.head[:_JUDGED_ROWS], table.separator)
    return any(own_graph_column(file, names, options.id_field) is not None for _, names in rows)


def own_graph_column(file: File, names: Sequence[str], id_field: str | None) -> int | None:
    """In a table of graphs, the key may be a mere `id`."""
    found = graph_column(names, id_field)
    if found is None and words(file.stem) in ("graph", "graphs") and not end_columns(names):
        return find_name(names, "id")
    return found
