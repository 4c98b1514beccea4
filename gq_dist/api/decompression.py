"""The graphs that a run's labels stand for: the members of a cluster, or their code graphs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gq_dist.api.exports import is_folder
from gq_dist.api.writing import GRAPHS_AT_ONCE, decoded_table, with_metadata
from gq_dist.corpus.reader import Corpus
from gq_dist.errors import InputError
from gq_dist.formats.tables.whole import read_text_table
from gq_dist.formats.writing.cells import from_text
from gq_dist.graphs.convert.checks import as_ids
from gq_dist.graphs.ragged import Integers
from gq_dist.graphs.table import GraphTable, Texts
from gq_dist.learn.model import Model
from gq_dist.locations import zarr_store


def members(model: Model, corpus: Corpus, clusters: Sequence[int]) -> Iterator[GraphTable]:
    """In the order of the corpus, each with its cluster and its distance."""
    wanted = _checked(list(map(str, clusters)), model, "--members")
    labels, distances = map(model.labelling.column, ("labels", "distances"))
    for start in range(0, len(corpus), GRAPHS_AT_ONCE):
        chosen = start + np.flatnonzero(np.isin(labels[start : start + GRAPHS_AT_ONCE], wanted))
        if len(chosen):
            yield with_metadata(
                corpus.table(chosen), cluster=labels[chosen], distance=distances[chosen]
            )


def reconstructions(model: Model, labels: Path, expected: bool) -> Iterator[GraphTable]:
    """For each row of a table of labels, its cluster's code graph under the row's id."""
    ids, clusters = _read_labels(labels)
    numbers = _checked(clusters, model, str(labels))
    codes = decoded_table(list(model.codebook.codes), expected)
    for start in range(0, len(ids), GRAPHS_AT_ONCE):
        rows = slice(start, start + GRAPHS_AT_ONCE)
        yield with_metadata(
            replace(codes.take(numbers[rows]), ids=ids[rows]), cluster=numbers[rows]
        )


def _read_labels(path: Path) -> tuple[Texts, list[str]]:
    if not is_folder(path):
        table = read_text_table(path)
        clusters, at = table.columns[table.column("cluster")], table.id_column()
        ids = range(len(table)) if at is None else table.columns[at]
        escaped = at is not None and path.suffix.lower() == ".csv"
        return as_ids(map(from_text, as_ids(ids)) if escaped else ids), clusters
    import zarr

    try:
        group = zarr.open_group(zarr_store(path), mode="r")
        return as_ids(np.asarray(group["id"])), list(
            map(str, np.asarray(group["cluster"]).tolist())
        )
    except (KeyError, ValueError, FileNotFoundError):
        raise InputError(f"{path} is not a table of labels with an id and a cluster.") from None


def _checked(clusters: list[str], model: Model, given_in: str) -> Integers:
    numbers = {str(label): label for label in range(len(model.codebook))}
    try:
        return np.array([numbers[cluster] for cluster in clusters], np.int64)
    except KeyError as error:
        raise InputError(
            f"{given_in} names the cluster {error}, and this run has 0 to {len(numbers) - 1}."
        ) from None
