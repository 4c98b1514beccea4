"""The options of the commands that write labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from gq_dist.cli.options import option

if TYPE_CHECKING:
    from gq_dist.api.labels import Layout


@dataclass(frozen=True)
class Labelling:
    with_metadata: Annotated[bool, option("--with-metadata", text="Add the graphs' metadata.")] = (
        False
    )
    runner_up: Annotated[
        bool, option("--runner-up", text="Add the second nearest cluster and its distance.")
    ] = False
    percentile: Annotated[
        bool, option("--percentile", text="Add each distance's percentile in its cluster.")
    ] = False
    representatives: Annotated[
        int | None,
        option(min=1, metavar="N", text="List only each cluster's N most typical members."),
    ] = None

    def layout(self) -> "Layout":
        from gq_dist.api.labels import Layout

        return Layout(self.with_metadata, self.runner_up, self.percentile, self.representatives)
