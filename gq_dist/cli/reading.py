"""The options of every command that reads files of graphs."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gq_dist.cli.options import option, path_option
from gq_dist.formats.options import FLAT_LAYOUTS, FORMATS

if TYPE_CHECKING:
    from gq_dist.api.request import Request
    from gq_dist.api.sources import Source
    from gq_dist.learn.model import Model

_NAME_LISTS = "count", "ignore", "categories", "numbers"


def _names(flag: str, text: str) -> Any:
    return option(flag, metavar="NAME,...", text=text)


Metadata = Annotated[
    Path | None,
    path_option("--metadata", metavar="TABLE", text="Join a table by id or unique prefix."),
]
MetadataId = Annotated[
    str | None, option(metavar="COLUMN", text="The column of that table that holds the ids.")
]


@dataclass(frozen=True)
class Reading:
    strict: Annotated[bool, option("--strict", text="Stop at a record that cannot be read.")] = (
        False
    )
    keep_salts: Annotated[
        bool, option("--keep-salts", text="Do not reduce molecules to their parent.")
    ] = False
    id_field: Annotated[
        str | None,
        option(
            "--id",
            metavar="FIELD",
            text="The column, SDF property or graph attribute that holds the ids.",
        ),
    ] = None
    metadata: Metadata = None
    metadata_id: MetadataId = None
    schema: Annotated[
        Path | None,
        path_option("--schema", text="A schema file, or a corpus or run whose schema to use."),
    ] = None
    count: Annotated[list[str] | None, _names("--count", "Count these attributes.")] = None
    ignore: Annotated[list[str] | None, _names("--ignore", "Leave these attributes out.")] = None
    categories: Annotated[list[str] | None, _names("--category", "Count these as categories.")] = (
        None
    )
    numbers: Annotated[
        list[str] | None, _names("--number", "Count these as numbers, centred and scaled.")
    ] = None
    format: Annotated[
        str | None, option(metavar="NAME", text=f"Read the files as one of: {', '.join(FORMATS)}.")
    ] = None
    smiles_field: Annotated[
        str | None,
        option("--smiles", metavar="COLUMN", text="The column that holds the molecules."),
    ] = None
    directed: Annotated[
        bool | None,
        option(
            "--directed/--undirected",
            text="Whether edge lists and edge tables are directed.",
            show_default=False,
        ),
    ] = None
    flat: Annotated[
        str | None,
        option(
            metavar="LAYOUT", text=f"Each row is one flattened matrix: {', '.join(FLAT_LAYOUTS)}."
        ),
    ] = None
    padded: Annotated[
        bool, option("--padded", text="Rows of zeros at the end of a matrix are not vertices.")
    ] = False
    sheet: Annotated[str | None, option(metavar="NAME", text="The sheet of a workbook.")] = None
    encoding: Annotated[str, option(metavar="NAME", text="The encoding of text files.")] = "utf-8"
    decimal: Annotated[str | None, option(metavar=".|,", text="The decimal mark in tables.")] = None

    def request(self) -> "Request":
        from gq_dist.api.request import Request

        values = dict(vars(self))
        for each in _NAME_LISTS:
            values[each] = [
                name.strip() for given in values[each] or () for name in given.split(",")
            ]
        return Request.of(**values)

    def source(self, inputs: list[Path], model: "Model | None" = None) -> "Source":
        """Graphs for a model are read as its training graphs were."""
        from gq_dist.api.sources import Source

        return Source.of(inputs, self.request(), model)
