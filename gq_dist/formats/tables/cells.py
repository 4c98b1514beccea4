"""What the text of a cell means: a name, a number as some country writes it, or nothing."""

import re
from collections.abc import Iterable, Sequence

from gq_dist.errors import InputError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "<na>"})
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
TOTALS = "it is a row of totals"
ID_NAMES = (
    r"id|identifier",
    r"(mol|molecule|compound|cmpd|cpd|chembl|zinc|catalog|molecule chembl|graph|subject"
    r"|participant) ?id|(pubchem )?cid",
    r"((mol|molecule|compound|graph) ?)?name|title|subject|participant",
    r".* id",
    r"index",
)

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_GROUPS = r"[1-9]\d{0,2}(?:%s\d{3})+"
_SPACE = "[ '\u2019\xa0\u202f]"
_WRITTEN = {  # a number with this decimal mark, perhaps with its thousands set off
    ",": re.compile(rf"[-+−]?(?:{_GROUPS % '[.]'}|{_GROUPS % _SPACE}|\d+)(?:,\d+)?{_EXPONENT}"),
    ".": re.compile(
        rf"[-+−]?(?:{_GROUPS % ','}|{_GROUPS % _SPACE}|\d+|(?=\.\d))(?:\.\d*)?{_EXPONENT}"
    ),
}
_AS_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(".,' \u2019\xa0\u202f"), mark: ".", "−": "-"})
    for mark in _WRITTEN
}
_IS_PLAIN = re.compile(NUMBER).fullmatch
_MAY_BE_WHOLE = re.compile(r"\d+|(0|[1-9]\d{0,14})\.0|\d\.\d{18}e\+0\d").fullmatch
_UNUSUAL = re.compile("[,' \u2019\xa0\u202f−]").search


def is_number(cell: str) -> bool:
    return bool(_WRITTEN["."].fullmatch(cell) or _WRITTEN[","].fullmatch(cell))


def whole_number(cell: str) -> str | None:
    """The digits of 12, also if pandas wrote it as 12.0, or NumPy as 1.200000000000000000e+01."""
    if not _MAY_BE_WHOLE(cell):
        return None
    return cell if cell.isdecimal() else str(int(float(cell))) if float(cell) % 1 == 0 else None


def starts_with_error(text: str) -> bool:
    """A spreadsheet's #DIV/0! or #N/A, which must not pass for a comment."""
    return bool(re.match(r"#(N/A|[A-Z][A-Z/0]+[!?])", text))


def is_total(cell: str) -> bool:
    return cell.strip(" :").lower() in ("total", "totals", "grand total", "sum")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def decimal_mark(cells: Iterable[str], semicolons: bool) -> str | None:
    """The mark that the cells prove. Alone, 1,234 proves nothing, except among semicolons."""
    distinct = set(cells)
    if not _UNUSUAL("".join(distinct)):
        return None
    proven = [mark for mark in ".," if any(_proves(mark, cell) for cell in distinct)]
    if not proven and semicolons and any("," in c and is_number(c) for c in distinct):
        return ","
    if not any("," in cell for cell in distinct):
        return "."
    return proven[0] if len(proven) == 1 else None


def _proves(mark: str, cell: str) -> bool:
    other = "," if mark == "." else "."
    return bool(_WRITTEN[mark].fullmatch(cell) and not _WRITTEN[other].fullmatch(cell))


def plain_numbers(cells: Sequence[str], mark: str | None) -> Sequence[str]:
    """The numbers among the cells, with a decimal point and no other mark."""
    if mark is None or (mark == "." and not _UNUSUAL("".join(cells))):
        return cells
    written, as_plain = _WRITTEN[mark].fullmatch, _AS_PLAIN[mark]
    return [cell.translate(as_plain) if written(cell) else cell for cell in cells]


def unclear_number(place: str, cell: str) -> InputError:
    return InputError(
        f"{place}: it is not clear which number {cell!r} is. Name the decimal mark, with "
        "--decimal , or --decimal ."
    )


def is_unclear(cell: str) -> bool:
    """Whether it is a number that `plain_numbers` had to leave as it was."""
    return is_number(cell) and not _IS_PLAIN(cell)


def words(name: str) -> str:
    """A column's name without regard to letter case and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def best_columns(names: Sequence[str], patterns: Sequence[str]) -> tuple[int, list[int]]:
    """The first pattern that any name matches, and the columns that do."""
    plain = list(map(words, names))
    for rank, pattern in enumerate(patterns):
        matches = re.compile(pattern).fullmatch
        if columns := [i for i, name in enumerate(plain) if matches(name)]:
            return rank, columns
    return len(patterns), []


def best_column(names: Sequence[str], patterns: Sequence[str]) -> int | None:
    return next(iter(best_columns(names, patterns)[1]), None)


def find_name(names: Sequence[str], wanted: str) -> int | None:
    """The name that is spelled so, or else the one that differs only in case and punctuation."""
    if wanted in names:
        return names.index(wanted)
    return next((i for i, name in enumerate(names) if name and words(name) == words(wanted)), None)


def named_column(names: Sequence[str], wanted: str, label: str) -> int:
    if (found := find_name(names, wanted)) is None:
        shown = ", ".join(map(repr, names[:30])) + (", ..." if len(names) > 30 else "")
        raise InputError(f"{label} has no field {wanted!r}; it has {shown or 'no named fields'}.")
    return found


def distinct_names(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """A blank or repeated name gets its column's number."""
    seen, distinct = {"", *taken}, []
    for number, name in enumerate(names, 1):
        distinct.append(f"{name} column {number}".strip() if name in seen else name)
        seen.add(distinct[-1])
    return distinct
