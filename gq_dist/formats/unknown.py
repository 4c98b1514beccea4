"""What to tell the user about a file that was not recognised."""

from gq_dist.errors import InputError
from gq_dist.formats.files import File
from gq_dist.formats.matrices.layout import flat_hint
from gq_dist.formats.options import FORMATS, ReadOptions
from gq_dist.formats.tables.cells import is_number
from gq_dist.formats.tables.dialect import top_rows
from gq_dist.formats.tables.table import SUFFIXES, Table

_PICKLES = (".pkl", ".pickle", ".gpickle", ".p", ".pt", ".pth", ".joblib")


def unknown_format(file: File, kind: str | None, options: ReadOptions) -> InputError:
    return InputError(f"{file.label} {_cause(file, kind, options)}")


def _cause(file: File, kind: str | None, options: ReadOptions) -> str:
    if kind == "vertices":
        return "is a table of vertices; give the table of their edges with it."
    if file.suffix in _PICKLES:
        return (
            "is a pickle, which gq never loads, because loading one can run code. If you trust "
            "it, load it in Python and pass the graphs to gq.ingest."
        )
    if file.suffix in (".xls", ".ods", ".numbers"):
        return "is a kind of workbook that gq does not read; save it as .xlsx or .csv."
    if file.suffix in (".tar", ".tgz", ".7z", ".rar", ".zip"):
        return "is an archive that gq does not open; unpack it, and name the folder."
    if file.suffix not in SUFFIXES:
        return f"has an unknown format. Name it with --format: {', '.join(FORMATS)}."
    table = Table(file, options)
    if not (rows := top_rows(table.head[:20], table.separator)):
        return "is empty."
    numbers = sum(is_number(cell.strip("()-")) for cell in rows[-1][1])
    if numbers > 9 and (hint := flat_hint(numbers) or flat_hint(numbers - 1)):
        return f"is a table of numbers, but no square matrix. {hint}"
    if numbers > max(3, len(rows[-1][1]) - 3):
        return "is a table of numbers, but seems no square matrix; --format matrix shows why."
    return (
        "has no column named SMILES, and none named source and target; it starts with "
        f"{table.head[rows[0][0] - 1].strip()[:80]!r}. Name the column of molecules with --smiles, "
        "or the format with --format."
    )
