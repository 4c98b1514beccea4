import multiprocessing
import pickle
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from rdkit import Chem
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import gq_dist as gq
from gq_dist.runtime.storage import read_arrays, write_arrays
from tests.naive.tensors import batch, families

both_learners = pytest.mark.parametrize("estimator", [gq.GraphKMeans, gq.MiniBatchGraphKMeans])
CHAINS = [f"{'C' * n}{end}" for n in range(2, 8) for end in ("O", "N")]
RINGS = [f"c1ccc2ccccc2c1{'C' * n}{end}" for n in range(1, 4) for end in ("O", "N")]


def molecules(smiles):
    return [Chem.MolFromSmiles(text) for text in smiles]


@pytest.fixture
def smiles_file(tmp_path):
    path = tmp_path / "molecules.smi"
    path.write_text("".join(f"{text} {at:04d}\n" for at, text in enumerate(CHAINS + RINGS)))
    return path


@both_learners
def test_scikit_learns_habits(estimator):
    graphs = [make(n) for make in (nx.path_graph, nx.complete_graph) for n in (6, 7, 8) * 2]
    model = estimator(2, random_state=0)
    with pytest.raises(NotFittedError):
        model.predict(graphs)
    labels = model.fit_predict(graphs)
    assert labels.tolist() == [labels[0]] * 6 + [1 - labels[0]] * 6
    assert model.score(graphs) == -model.distortion_
    assert clone(model).fit(graphs).distortion_ == model.distortion_
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(graphs), labels)
    search = GridSearchCV(model, {"n_clusters": [1, 2]}, cv=3).fit(graphs)
    assert search.best_params_ == {"n_clusters": 2}
    assert len(model.set_params(n_clusters=3).fit(graphs).cluster_centers_) == 3
    assert not multiprocessing.active_children()


def test_a_path_a_corpus_and_objects_give_one_model(smiles_file, tmp_path):
    corpus = gq.ingest(smiles_file, tmp_path / "corpus.zarr")
    sources = [smiles_file, corpus, str(corpus.path), corpus[:], molecules(CHAINS + RINGS)]
    models = [gq.GraphKMeans(2, random_state=0).fit(source) for source in sources]
    assert len({model.distortion_ for model in models}) == 1
    lazy, eager = models[0].encode(corpus), models[0].encode(smiles_file)
    assert lazy.ids[7] == eager.ids[7] == "0007"
    assert [m.tolist() for m in lazy.mappings] == [m.tolist() for m in eager.mappings]


def test_an_unseen_label_counts_against_every_code_graph():
    model = gq.GraphKMeans(1, random_state=0).fit(molecules(["CCO", "OCC"]))
    assert model.encode(molecules(["CCO", "CCBr"])).distances.tolist() == [0, pytest.approx(2**0.5)]


def test_a_model_reads_new_files_as_it_read_its_own(tmp_path):
    path = tmp_path / "salts.smi"
    path.write_text("CC(=O)[O-].[Na+]\n")
    for keep_salts in (False, True):
        corpus = gq.ingest(path, tmp_path / f"{keep_salts}.zarr", keep_salts=keep_salts)
        model = gq.GraphKMeans(1).fit(corpus[:][:1])
        assert model.cluster_centers_[0].order == 4 + keep_salts
        assert model.score(path) == 0


def test_skipped_records_are_never_silent(tmp_path):
    path = tmp_path / "some.smi"
    path.write_text("CCO\nC1CC\nCCN\n")
    with pytest.warns(UserWarning, match="1 record"):
        assert len(gq.read(path).rejected) == 1
    with pytest.raises(gq.InputError, match="line 2"):
        gq.read(path, strict=True)


def test_partial_fit_follows_a_stream_and_survives_saving(random, tmp_path):
    tensors, truth = families(random, 120)
    first, *later = (batch(tensors[at : at + 30]) for at in range(0, 120, 30))
    model = gq.MiniBatchGraphKMeans(3, random_state=0).partial_fit(first)
    model.save(tmp_path / "run")
    loaded = gq.load(tmp_path / "run")
    for graphs in later:
        assert model.partial_fit(graphs).distortion_ == loaded.partial_fit(graphs).distortion_
    assert len(set(zip(truth, model.predict(batch(tensors)), strict=True))) == 3
    assert model.n_iter_ == 4


def test_partial_fit_takes_in_new_labels_and_names():
    model = gq.MiniBatchGraphKMeans(1, random_state=0).partial_fit(molecules(["CCO"]))
    model.partial_fit(molecules(["CCS"]))
    totals = model.cluster_centers_[0].to_dense().sum(axis=(0, 1))
    assert 0 < totals[model.schema_.channels.index("vertex:element=S")] < 1
    named = gq.MiniBatchGraphKMeans(1, aligned=True).partial_fit([nx.Graph([("a", "b")])])
    named.partial_fit([nx.Graph([("c", "a")])])
    assert list(named.cluster_centers_[0].to_networkx()) == ["a", "b", "c"]


@both_learners
def test_a_saved_model_is_the_same_model(estimator, smiles_file, tmp_path):
    model, run = estimator(2, random_state=0).fit(smiles_file), tmp_path / "run"
    model.save(run)
    model.save(run)
    loaded = gq.load(run)
    assert type(loaded) is estimator
    assert (loaded.distortion_, loaded.history_) == (model.distortion_, model.history_)
    np.testing.assert_array_equal(loaded.labels_, model.labels_)
    assert clone(loaded).fit(smiles_file).distortion_ == model.distortion_
    other = estimator(3, random_state=0).fit(smiles_file)
    with pytest.raises(gq.InputError, match="overwrite"):
        other.save(run)
    stale = gq.load(run)
    other.save(run, overwrite=True)
    with pytest.raises(gq.DamagedError, match="another run"):
        stale.labels_.tolist()


def test_a_run_of_a_newer_format_asks_for_an_upgrade(smiles_file, tmp_path):
    gq.GraphKMeans(2).fit(smiles_file).save(tmp_path / "run")
    arrays, header = read_arrays(tmp_path / "run/model.npz")
    write_arrays(tmp_path / "run/model.npz", arrays, {**header, "version": 2})
    with pytest.raises(gq.InputError, match="upgrade"):
        gq.load(tmp_path / "run")


def test_a_run_of_format_version_1_opens_whole(tmp_path):
    """The fixture is a screened SGG fit of chains and rings, whose first graphs are these."""
    with zipfile.ZipFile(Path(__file__).with_name("run-version-1.zip")) as archive:
        archive.extractall(tmp_path)
    model = gq.load(tmp_path)
    assert (len(model.labels_), len(model.cluster_centers_)) == (3006, 12)
    assert model._model.codebook.race.width < 12
    stored = np.asarray(model._model.labelling.column("distances"))
    assert model.distortion_ == pytest.approx((stored**2).mean())
    encoding = model.encode(molecules(CHAINS + RINGS))
    np.testing.assert_array_equal(encoding.labels, model.labels_[:18])
    np.testing.assert_allclose(encoding.distances, stored[:18])


@pytest.mark.parametrize(("name", "distortion"), [("medians", 0.718187), ("medoids", 0.306773)])
def test_runs_of_version_1_with_costs_or_a_kernel_open_whole(name, distortion, tmp_path):
    """`gq fit` made each from a file of 24 paths, which have 3 and 5 vertices in turn."""
    with zipfile.ZipFile(Path(__file__).with_name("runs-with-corpora-version-1.zip")) as archive:
        archive.extractall(tmp_path)
    model, corpus = gq.load(tmp_path / name), gq.open_corpus(tmp_path / name / "corpus.zarr")
    assert list(corpus.ids) == [f"{n:03d}" for n in range(24)]
    assert model.labels_.tolist() == model.predict(corpus).tolist() == [0, 1] * 12
    assert -model.score(corpus) == pytest.approx(distortion, abs=1e-6)
    assert gq.report(model).why_no_graphs is None
    if name == "medians":
        assert model.partial_fit(corpus).n_iter_ == 6
    else:
        assert model.medoid_ids_.tolist() == ["008", "023"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 4}, "4 clusters from 3"),
        ({"n_clusters": 0}, "clusters must be a whole number"),
        ({"n_clusters": 1.5}, "whole number"),
        ({"n_init": 0}, "n_init"),
        ({"tol": float("nan")}, "tol"),
        ({"init": "random"}, "k-means"),
        ({"init": [nx.path_graph(2)]}, "init has 1 graphs"),
        ({"order": 3}, "order is 3"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(gq.InputError, match=cause):
        gq.GraphKMeans(**{"n_clusters": 2, **options}).fit([nx.path_graph(n) for n in (2, 3, 4)])


@pytest.mark.parametrize("estimator", [gq.GraphKMeans, gq.MiniBatchGraphKMeans, gq.GraphKMedoids])
def test_distances_to_the_code_graphs_feed_a_pipeline(estimator):
    graphs = [make(n) for n in range(10, 16) for make in (nx.path_graph, nx.complete_graph)]
    classes = [0, 1] * 6
    pipeline = make_pipeline(estimator(4, random_state=0), LogisticRegression())
    search = GridSearchCV(pipeline, {f"{pipeline.steps[0][0]}__n_clusters": [2, 4]}, cv=2)
    assert search.fit(graphs, classes).score(graphs, classes) == 1
    model = estimator(3, random_state=0)
    distances = model.fit_transform(graphs)
    np.testing.assert_array_equal(distances.min(axis=1), model.encode(graphs).distances)
    for column, code in zip(distances.T, model.cluster_centers_, strict=True):
        assert (column >= gq.align_pairs(graphs, [code] * 12).lower_bounds - 1e-9).all()
    np.testing.assert_array_equal(distances.argmin(axis=1), model.labels_)
    assert len(model.get_feature_names_out()) == 3


def test_sample_weights_mean_what_they_do_in_scikit_learn(random):
    points, weights = random.normal(size=(200, 2)), random.exponential(size=200)
    graphs = gq.from_vectors(points[:, None])
    theirs = KMeans(4, init=points[:4], tol=0).fit(points, sample_weight=weights)
    ours = gq.GraphKMeans(4, init=graphs[:4], order=1, tol=0)
    np.testing.assert_array_equal(ours.fit_predict(graphs, sample_weight=weights), theirs.labels_)
    assert ours.distortion_ == pytest.approx(theirs.inertia_ / weights.sum())
    assert ours.score(graphs, sample_weight=weights) == -ours.distortion_


def test_decoding_and_the_rate():
    graphs = molecules(["CCO"] * 3 + ["CCN"] + ["c1ccccc1"] * 2 + ["C1CCCCCCCCC1"] * 2)
    model = gq.GraphKMeans(3, random_state=0).fit(graphs)
    encoding = model.encode(graphs)
    assert model.rate_ == encoding.rate == 1.5
    found = gq.align_pairs(model.decode(encoding, discrete=True), graphs).distances
    np.testing.assert_allclose(found**2, [0, 0, 0, 2, 0, 0, 0, 0])


def test_a_saved_model_finds_the_corpus_that_it_was_fitted_on(tmp_path):
    corpus = gq.ingest([nx.path_graph(n) for n in range(2, 12)], tmp_path / "corpus.zarr")
    model = gq.GraphKMeans(2, random_state=0).fit(corpus)
    model.save(tmp_path / "run")
    gq.load(tmp_path / "run").save(tmp_path / "copy")
    for each in (pickle.loads(pickle.dumps(model)), tmp_path / "run", tmp_path / "copy"):
        assert gq.report(each).why_no_graphs is None
