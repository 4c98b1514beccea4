"""Telling a matrix from an edge list or any other table of numbers, by its first rows."""

from collections.abc import Sequence
from itertools import dropwhile

from gq_dist.formats.matrices.stacks import flat_order
from gq_dist.formats.tables.cells import is_missing, is_number, whole_number
from gq_dist.formats.tables.dialect import Record, trimmed
from gq_dist.formats.tables.table import Table

MATRIX_OR_EDGES = "matrix or edgelist"
_WIDEST_EDGE_LIST = 4


def numbers_kind(table: Table, rows: Sequence[Record]) -> str | None:
    """`rows` are the first of the table's head."""
    body = [trimmed(cells) for _, cells in rows if cells[0][:1] not in ("#", "%")]
    if not body or not _are_numbers([c for cells in body[1:][-3:] or body for c in cells[1:50]]):
        return None
    width = max(map(len, body[-20:]))
    body = list(dropwhile(lambda cells: 2 * len(cells) <= width and not is_number(cells[0]), body))
    later = table.head[rows[-1][0] :]
    height = len(body) + sum(bool(line.strip(f" \t{table.separator}")) for line in later)
    if not table.head_is_all and width >= height - 2:  # too long to count its rows
        return "matrix" if not flat_hint(width - 1) or _has_square_look(body) else None
    if all(map(is_number, body[0])) and all(is_number(cells[0]) for cells in body):
        return _bare_kind(body, height, width)
    return "matrix" if _is_matrix_with_names(body, height, width) else None


def _bare_kind(body: list[list[str]], height: int, width: int) -> str | None:
    pairs = all(len(cells) > 1 and all(map(whole_number, cells[:2])) for cells in body)
    if width > _WIDEST_EDGE_LIST or not pairs:
        return "matrix" if abs(height - width) <= 1 else None
    if height == width + 1 and body[0] == list(map(str, range(width))):
        return MATRIX_OR_EDGES
    if height != width:
        return "edgelist"
    return "matrix" if width > 2 and _has_square_look(body) else MATRIX_OR_EDGES


def _is_matrix_with_names(body: list[list[str]], height: int, width: int) -> bool:
    """A table of subjects may be square too, but its rows and columns have other names."""
    top, side = body[0], [cells[0] for cells in body[1:]]
    if _are_numbers(top[1:]) and top[0]:  # names at the side alone, or a stray word
        return abs(height - width) <= 1
    if height == width:
        return not top[0] or set(map(str.lower, side)) <= set(map(str.lower, top))
    return height == width + 1 and (top[0] == "V1" or _has_square_look(body))


def _has_square_look(body: list[list[str]]) -> bool:
    """The diagonal is constant, or the first rows and columns mirror each other."""
    shift = int(not is_number(body[-1][0]))
    rows = [cells[shift:] for cells in body[not _are_numbers(body[0][1:]) or not body[0][0] :]][:8]
    if any(len(cells) < len(rows) for cells in rows):
        return True
    span = range(len(rows))
    return len({rows[i][i] for i in span}) == 1 or all(
        rows[i][j] == rows[j][i] for i in span for j in span
    )


def _are_numbers(cells: Sequence[str]) -> bool:
    return bool(cells) and 5 * sum(is_number(c) or is_missing(c) for c in cells) >= 3 * len(cells)


def flat_hint(count: int) -> str:
    if count > 2 and (order := flat_order(count, "upper")):
        return (
            f"If each row is the upper triangle of a matrix of order {order}, row by row, add "
            "--flat upper; the other layouts are lower, upper-diagonal, lower-diagonal and full."
        )
    if count > 3 and (order := flat_order(count, "full")):
        return f"If each row is a matrix of order {order}, add --flat full."
    return ""
