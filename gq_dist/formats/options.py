"""What a user may say about how to read files. It imports nothing heavy."""

import codecs
from dataclasses import dataclass

from gq_dist.errors import InputError

FORMATS = (
    *("smiles", "sdf", "tu", "ogb", "gxl", "gspan", "graph6", "graphml", "gml", "gexf"),
    *("json", "jsonl", "edgelist", "edges", "matrix", "npy", "npz"),
)
FLAT_LAYOUTS = ("upper", "lower", "upper-diagonal", "lower-diagonal", "full")


@dataclass(frozen=True)
class ReadOptions:
    """The defaults leave each choice to the file. docs/formats.md says what each field does."""

    keep_salts: bool = False
    id_field: str | None = None
    format: str | None = None
    smiles_field: str | None = None
    directed: bool | None = None
    flat: str | None = None
    padded: bool = False
    sheet: str | None = None
    encoding: str = "utf-8"
    decimal: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in (("format", FORMATS), ("flat", FLAT_LAYOUTS), ("decimal", (".", ","))):
            if (value := getattr(self, name)) is not None and value not in allowed:
                choices = ", ".join(map(repr, allowed))
                raise InputError(f"{name} must be one of {choices}, not {value!r}.")
        try:
            "".encode(self.encoding)
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        except (LookupError, TypeError):
            raise InputError(
                f"{self.encoding!r} is not a text encoding such as utf-8, cp1252 or utf-16."
            ) from None


DEFAULTS = ReadOptions()
