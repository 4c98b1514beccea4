"""The options of every command that reads files of graphs."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gq_dist.cli.options import option

if TYPE_CHECKING:
    from gq_dist.api.sources import Source
    from gq_dist.learn.model import Model


@dataclass(frozen=True)
class Reading:
    strict: Annotated[bool, option("--strict", text="Stop at a record that cannot be read.")] = (
        False
    )
    keep_salts: Annotated[
        bool, option("--keep-salts", text="Do not reduce molecules to their parent.")
    ] = False

    def source(self, inputs: list[Path], model: "Model | None" = None) -> "Source":
        """Graphs for a model are read as its training graphs were."""
        from gq_dist.api.sources import Source

        return Source.of(inputs, self.strict, model.keep_salts if model else self.keep_salts)
