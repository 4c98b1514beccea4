"""The paper's two consistency theorems, as experiments on a source whose optimum is known.

The source adds Gaussian noise to one of three weighted graphs, and shuffles its vertices. The noise
is so small beside the gaps between those, and between renumberings of one, that the three are the
optimal codebook. Its distortion is the noise's variance times the number of cells, and another
codebook near it has that plus its mean squared distance from the three.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import gq_dist as gq

K, ORDER, NOISE = 3, 5, 0.1
OPTIMUM = NOISE**2 * ORDER**2
SIZES, STEPS, BATCH = (30, 100, 300, 1_000, 3_000, 10_000), 300, 12
SCHEDULES = {  # the first step, and the power of t that divides it
    "0.8 / t, converges": (0.8, 1.0),
    "0.8 / t^0.7, converges": (0.8, 0.7),
    "0.3 / t², stalls: Ση < ∞": (0.3, 2.0),
    "0.5, wanders: Ση² = ∞": (0.5, 0.0),
}


def symmetric_noise(count: int, random: np.random.Generator) -> np.ndarray:
    cells = random.normal(size=(count, ORDER, ORDER))
    return np.triu(cells) + np.triu(cells, 1).transpose(0, 2, 1)


PROTOTYPES = symmetric_noise(K, np.random.default_rng(1))


def graphs_of(matrices: np.ndarray) -> gq.GraphBatch:
    return gq.GraphBatch(map(gq.Graph.from_dense, matrices))


def draw(count: int, random: np.random.Generator) -> gq.GraphBatch:
    matrices = PROTOTYPES[random.integers(K, size=count)] + NOISE * symmetric_noise(count, random)
    orders = random.permuted(np.tile(np.arange(ORDER), (count, 1)), axis=1)
    return graphs_of(matrices[np.arange(count)[:, None, None], orders[..., None], orders[:, None]])


def excess(codes: list[gq.Graph]) -> float:
    """The expected distortion of a codebook, less the optimum."""
    return gq.distortion(graphs_of(PROTOTYPES), codes, "exact", ORDER)


def empirical(count: int, random: np.random.Generator) -> tuple[float, float]:
    model = gq.GraphKMeans(K, order=ORDER, random_state=random).fit(draw(count, random))
    return abs(model.distortion_ - OPTIMUM), excess(model.cluster_centers_)


def trajectory(size: float, decay: float, random: np.random.Generator) -> list[float]:
    start = graphs_of(PROTOTYPES + 2 * NOISE * symmetric_noise(K, random))
    model = gq.MiniBatchGraphKMeans(
        K, init=start, order=ORDER, step_size=size, step_decay=decay, random_state=0
    )
    return [excess(model.partial_fit(draw(BATCH, random)).cluster_centers_) for _ in range(STEPS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path, help="the picture to write, such as theorems.png")
    parser.add_argument("--repeats", type=int, default=5)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    repeats, figure = range(arguments.repeats), Figure((10, 4), layout="constrained")
    first, second = figure.subplots(1, 2)

    errors = np.mean([[empirical(count, random) for count in SIZES] for _ in repeats], axis=0)
    names = "|empirical distortion − optimum|", "squared distance from the optimal codebook"
    for name, values in zip(names, errors.T, strict=True):
        slope = np.polyfit(np.log(SIZES), np.log(values), 1)[0]
        print(f"Theorem 1, {name}: {values[0]:.2g} to {values[-1]:.2g}, as N^{slope:.2f}")
        first.loglog(SIZES, values, "o-", label=name)
    first.set(title="Theorem 1: Lloyd", xlabel="training graphs N")

    for name, schedule in SCHEDULES.items():
        values = np.mean([trajectory(*schedule, random) for _ in repeats], axis=0)
        print(f"Theorem 2, {name}: {values[STEPS // 10]:.2g}, then {values[-1]:.2g}")
        second.loglog(np.arange(STEPS) + 1, values, label=f"η = {name}")
    second.set(title="Theorem 2: SGG", xlabel="step t", ylabel="expected distortion − optimum")
    for axes in first, second:
        axes.legend(loc="lower left", frameon=False)
    figure.savefig(arguments.plot, dpi=90)


if __name__ == "__main__":
    main()
