import csv

import numpy as np
import pyarrow.parquet as pq
import pytest
import zarr
from scipy.stats import percentileofscore

import gq_dist as gq
from gq_dist.learn.percentiles import Percentiles
from tests.api.results.conftest import NOTES
from tests.naive.tensors import batch

EVERYTHING = {"metadata": True, "runner_up": True, "percentile": True}


def plain(columns):
    return {name: column.tolist() for name, column in columns.items()}


def test_a_table_is_the_same_from_a_run_from_memory_and_from_workers(library):
    expected = plain(gq.label_table(library.run, **EVERYTHING))
    assert expected["cluster"] == library.model.labels_.tolist()
    assert expected["metadata_cluster"][:2] == ["theirs0", "theirs1"]
    assert plain(gq.label_table(library.model, library.batch, **EVERYTHING)) == expected
    assert plain(gq.label_table(library.model, library.corpus, workers=2, **EVERYTHING)) == expected
    assert list(gq.label_table(library.model)) == ["id", "cluster", "distance"]


def test_the_runner_up_is_the_second_nearest_code_graph(random):
    points = batch(random.normal(size=(80, 1, 1, 3)))
    model = gq.GraphKMeans(5, order=1, random_state=0).fit(points)
    distances = gq.pairwise_distances(points, model.cluster_centers_, order=1)
    table = gq.label_table(model, points, runner_up=True)
    np.testing.assert_array_equal(table["runner_up"], np.argsort(distances)[:, 1])
    np.testing.assert_allclose(table["runner_up_distance"], np.sort(distances)[:, 1])
    with pytest.raises(gq.InputError, match="no runner-up"):
        gq.label_table(gq.GraphKMeans(1, order=1).fit(points), points, runner_up=True)


def test_percentiles_count_the_training_members_that_are_nearer(library):
    from rdkit import Chem

    table = gq.label_table(library.run, percentile=True)
    for at in range(0, 900, 37):
        own = table["distance"][table["cluster"] == table["cluster"][at]]
        expected = percentileofscore(own, table["distance"][at], "strict")
        assert table["percentile"][at] == pytest.approx(expected)
    new = [library.batch[7], Chem.MolFromSmiles("C1CCCCC1" * 9)]
    found = gq.label_table(library.run, new, percentile=True)["percentile"]
    assert found.tolist() == [table["percentile"][7], 100]


def test_a_large_run_s_percentiles_come_from_a_sample(random, small_partitions):
    points = batch(random.normal(size=(3000, 1, 1, 1)))
    model = gq.GraphKMeans(2, order=1, n_init=1, random_state=0).fit(points)
    exact = gq.label_table(model, percentile=True)
    sampled = Percentiles.among(model._model.labelling, model.cluster_sizes_, most=1000)
    assert len(sampled.keys) <= 1002
    assert np.abs(sampled.of(exact["cluster"], exact["distance"]) - exact["percentile"]).max() < 8


def test_representatives_are_the_nearest_different_members(library):
    everyone = gq.label_table(library.run, **EVERYTHING)
    table = gq.label_table(library.run, representatives=3, runner_up=True, percentile=True)
    assert table.pop("rank").tolist() == [1, 2, 3] * 8
    positions = [int(name[1:]) for name in table["id"]]
    assert plain(table) == plain({name: each[positions] for name, each in everyone.items()})
    assert not table["percentile"][::3].any()
    assert len(set(library.batch.prepared.certificates[positions])) == 24


def test_users_text_stays_text_in_every_format(library, tmp_path):
    for suffix in "csv", "parquet", "zarr":
        gq.export(library.run, tmp_path / f"labels.{suffix}", metadata=True)
        gq.export(library.run, tmp_path / f"labels.{suffix}", metadata=True)
        with pytest.raises(gq.InputError, match="overwrite"):
            gq.export(library.run, tmp_path / f"labels.{suffix}")
    with (tmp_path / "labels.csv").open(newline="") as file:
        assert [row["../note"] for row in csv.DictReader(file)][:5] == ["'=1+1", *NOTES[1:]]
    assert pq.read_table(tmp_path / "labels.parquet")["../note"].to_pylist()[:5] == NOTES
    assert zarr.open_group(tmp_path / "labels.zarr")["%2e%2e%2fnote"][:5].tolist() == NOTES
    assert len(list(tmp_path.iterdir())) == 3
