"""The IAM sets under their edit costs: nearest neighbours, and codebooks in their place.

Costs, the number of neighbours and the number of code graphs are chosen on the validation split.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markdown_tables import Row, run_parts
from peers import timed

import gq_dist as gq
from gq_dist.learn.seeding import swapped
from gq_dist.matching.edits.presets import PRESETS

# Accuracy in per cent, from Riesen and Bunke, "IAM Graph Database Repository", 2008.
PUBLISHED = {
    "Letter-low": 99.6,
    "Letter-high": 90.0,
    "GREC": 95.5,
    "Fingerprint": 76.6,
    "AIDS": 97.3,
}
NEIGHBOURS, PER_CLASS = (1, 3, 5), (1, 2, 4, 8, 16, 32)


class Split(NamedTuple):
    graphs: gq.GraphBatch
    classes: np.ndarray

    def accuracy(self, distances: np.ndarray, known: np.ndarray, k: int = 1) -> float:
        """By a vote of the k nearest; of classes that tie, the one that has the nearest wins."""
        nearest = known[np.argsort(distances, axis=1, kind="stable")[:, :k]]
        votes = [Counter(row).most_common(1)[0][0] for row in nearest.tolist()]
        return 100 * np.mean(votes == self.classes)


def splits(data: Path, name: str) -> list[Split]:
    graphs = gq.read(data / f"iam/{name}.zip")
    classes = graphs.metadata["class"]
    if name == "Fingerprint":  # four classes: the first label given, with tented arches as arches
        classes = np.array([label[:1].replace("T", "A") for label in classes])
    chosen = (np.flatnonzero(graphs.metadata["split"] == s) for s in ("train", "valid", "test"))
    return [Split(graphs[rows], classes[rows].astype(str)) for rows in chosen]


def candidates(name: str) -> Iterator[tuple[float, float, float]]:
    """The preset's parameters, and then each of them moved both ways."""
    _, vertex, edge, alpha = PRESETS[name.lower()]
    yield vertex, edge, alpha
    for factor in 0.5, 2:
        yield vertex * factor, edge, alpha
        yield vertex, edge * factor, alpha
    yield from ((vertex, edge, other) for other in (0.25, 0.5, 0.75) if other != alpha)


def class_codebook(train: Split, count: int, costs: gq.EditCosts) -> Split:
    codes, classes = [], []
    for label in np.unique(train.classes):
        members = train.graphs[np.flatnonzero(train.classes == label)]
        model = gq.GraphKMeans(min(count, len(members)), costs=costs, n_init=1, random_state=0)
        codes += model.fit(members).cluster_centers_
        classes += [label] * model.n_clusters
    return Split(gq.GraphBatch(codes), np.array(classes))


def classified(data: Path, name: str) -> Row:
    train, valid, test = splits(data, name)

    def accuracies(of: Split, known: Split, costs: gq.EditCosts, effort: str) -> Callable:
        distances = gq.pairwise_distances(of.graphs, known.graphs, effort, costs=costs)
        return partial(of.accuracy, distances, known.classes)

    trials = []
    for parameters in candidates(name):
        with_k = accuracies(valid, train, gq.EditCosts.preset(name, *parameters), "fast")
        trials += [(with_k(k), parameters, k) for k in NEIGHBOURS]
    validated, parameters, k = max(trials, key=lambda trial: trial[0])
    costs = gq.EditCosts.preset(name, *parameters)
    for count in PER_CLASS:
        codebook = class_codebook(train, count, costs)
        if enough := accuracies(valid, codebook, costs, "default")() >= validated - 1:
            break
    return (
        name,
        "{:g}, {:g}, {:g}; k = {}".format(*parameters, k),
        f"{PUBLISHED[name]}",
        f"{accuracies(test, train, costs, 'default')(k):.1f}",
        f"{count} of {len(train.classes) / len(set(train.classes)):.0f}"
        + ", too few" * (not enough),
        f"{accuracies(test, codebook, costs, 'default')():.1f}",
    )


def neighbours(data: Path) -> Iterator[Row]:
    yield "Set", "Vertex, edge, alpha", "Published", "Ours", "Code graphs a class", "With those"
    yield from map(partial(classified, data), PUBLISHED)


def medians(data: Path, seeds: int = 3) -> Iterator[Row]:
    """The mean edit distance of the test split to codebooks from the training split."""
    yield "Set", "Method", "Held-out distortion", "Range over seeds", "Seconds a fit"
    for name, k in ("Letter-high", 15), ("GREC", 22):
        (train, _, test), costs = splits(data, name), gq.EditCosts.preset(name)
        judge = partial(gq.distortion, test.graphs, effort="default", costs=costs)
        matrix, seconds = timed(partial(gq.pairwise_distances, train.graphs, costs=costs))
        best = judge(train.graphs[swapped(matrix, k)])
        yield f"{name}, k = {k}", "PAM, on the whole matrix", f"{best:.4g}", "", f"{seconds:.1f}"
        for kind in gq.GraphKMedoids, gq.GraphKMeans, gq.MiniBatchGraphKMeans:
            models = [kind(k, costs=costs, random_state=seed) for seed in range(seeds)]
            spent = [timed(partial(model.fit, train.graphs))[1] for model in models]
            found = list(map(judge, models))
            figures = f"{np.mean(found):.4g}", f"{min(found):.4g}–{max(found):.4g}"
            yield "", f"`{kind.__name__}`", *figures, f"{np.median(spent):.1f}"


if __name__ == "__main__":
    run_parts(__doc__, neighbours, medians)
