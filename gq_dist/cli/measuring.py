"""The options that say how graphs are compared, and how a codebook is learned."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gq_dist.cli.options import Effort, option

if TYPE_CHECKING:
    from gq_dist.learn.model import Model
    from gq_dist.learn.settings import Settings


class Method(StrEnum):
    auto = "auto"
    lloyd = "lloyd"
    sgg = "sgg"
    medoids = "medoids"


Power = Annotated[
    int | None, option(min=1, max=2, text="1 averages the distance, in place of its square.")
]
Seed = Annotated[int, option(text="The same seed gives the same result.")]


@dataclass(frozen=True)
class Functions:
    """The options that can name a user's code, which a run does not store."""

    costs: Annotated[
        str | None,
        option(metavar="COSTS", text="Edit costs: unit, a preset, FILE.yaml or FILE.py:NAME."),
    ] = None
    aligner: Annotated[
        str | None, option(metavar="FILE.py:NAME", text="A function that aligns two graphs.")
    ] = None
    feature_map: Annotated[
        list[str] | None,
        option(metavar="NAME=MAP", text="An attribute's vectors: a table, or FILE.py:NAME."),
    ] = None

    def model(self, run: Path) -> "Model":
        """The run's model, with these functions back in."""
        from dataclasses import replace

        from gq_dist.cli.definitions import Definitions
        from gq_dist.learn.model import Model

        model = Model.load(run)
        if not (self.costs or self.aligner or self.feature_map):
            return model
        given, geometry = Definitions(), model.settings.geometry
        maps = given.geometry(None, self.feature_map, None)
        if geometry and maps:
            maps = replace(geometry, feature_maps={**geometry.feature_maps, **maps.feature_maps})
        functions = given.costs(self.costs), given.mapper(self.aligner, None)
        return Model.load(run, costs=functions[0], mapper=functions[1], geometry=maps)


@dataclass(frozen=True)
class Measuring(Functions):
    effort: Annotated[Effort, option(text="How hard to search for mappings.")] = Effort.default
    order: Annotated[int | None, option(text="Pad all graphs to this many vertices.")] = None
    aligned: Annotated[
        bool | None,
        option(
            "--aligned/--no-aligned",
            text="Whether vertices correspond already.",
            show_default=False,
        ),
    ] = None
    weight: Annotated[
        list[str] | None,
        option(metavar="NAME=NUMBER", text="Multiply an attribute's part of the squared distance."),
    ] = None
    kernel: Annotated[
        list[str] | None,
        option(metavar="NAME=TABLE", text="The inner products of a category's labels."),
    ] = None
    group: Annotated[
        str | None,
        option(metavar="GENERATORS", text="Allow only this group's permutations: [[1,2,0]]."),
    ] = None

    def settings(self, k: int = 1, seed: int = 0, **others: Any) -> "Settings":
        from gq_dist.cli.definitions import Definitions
        from gq_dist.learn.settings import Settings

        given = Definitions()
        return Settings(
            k,
            seed,
            effort=self.effort.value,
            order=self.order,
            aligned=self.aligned,
            costs=given.costs(self.costs),
            mapper=given.mapper(self.aligner, self.group),
            geometry=given.geometry(self.weight, self.feature_map, self.kernel),
            code_digest=given.code_digest,
            **others,
        )


@dataclass(frozen=True)
class Learning(Measuring):
    seed: Seed = 0
    method: Annotated[Method, option(text="auto chooses by the size of the job.")] = Method.auto
    power: Power = None
    n_init: Annotated[
        int | None, option(min=1, text="Starts; by default several for a small job.")
    ] = None
    max_iter: Annotated[int | None, option(min=1, text="The most iterations or minibatches.")] = (
        None
    )
    tol: Annotated[float | None, option(text="Stop when a step changes less than this.")] = None
    batch_size: Annotated[int | None, option(min=1, text="Graphs in a minibatch.")] = None
    step_size: Annotated[
        float | None, option(text="SGG's step t is this over t to the power of --step-decay.")
    ] = None
    step_decay: Annotated[float | None, option(text="SGG converges for 0.5 < decay <= 1.")] = None

    def for_clusters(self, k: int) -> "Settings":
        names = "power", "max_iter", "tol", "batch_size", "step_size", "step_decay"
        others = {name: getattr(self, name) for name in names}
        return self.settings(k, self.seed, method=self.method.value, starts=self.n_init, **others)
