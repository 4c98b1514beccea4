"""The commands that need no codebook, and the options that say how graphs are compared."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import gq_dist
from tests.cli.commands import gq, refused

FUNCTIONS = """
import numpy as np
import gq_dist as gq

def element(old, new):
    return 0.25 * (old["element"] != new["element"])

costs = gq.EditCosts(vertex_substitute=element)
failing = gq.EditCosts(vertex_insert=lambda vertex: vertex["mass"])
negative = gq.EditCosts(vertex_insert=lambda vertex: -1)

def by_position(x, y):
    return [at if at < y.order else -1 for at in range(x.order)]

def polarity(element):
    return [1.0, {"O": 3.0, "N": 2.0}.get(element, 0.0)]
"""
FILES = {
    "pair.smi": "CCO ethanol\nNCC ethylamine\n",
    "mine.py": FUNCTIONS,
    "costs.yaml": "vertex_substitute:\n  table: {N: {O: 1e-1}}\n  attribute: element\n",
    "kernel.csv": "element;N;O\r\nN;1;0,75\r\nO;0,75;1\r\n",
    "vectors.csv": "element,a,b\nC,1,0\nN,1,1\nO,1,3\n",
}


@pytest.fixture(autouse=True)
def _files(_in_a_copy):
    for name, text in FILES.items():
        Path(name).write_text(text)


def figures(options):
    return json.loads(gq(f"distance pair.smi --json -q {options}"))


@pytest.mark.parametrize(
    ("options", "distance", "mapping"),
    [
        ("", 2**0.5, [2, 1, 0]),
        ("--weight element=4", 8**0.5, [2, 1, 0]),
        ("--kernel element=kernel.csv", 0.5**0.5, [2, 1, 0]),
        ("--feature-map element=vectors.csv", 2, [2, 1, 0]),
        ("--feature-map element=mine.py:polarity", 1, [2, 1, 0]),
        ("--aligner mine.py:by_position", 2, [0, 1, 2]),
        ("--costs unit --effort exact", 1, [2, 1, 0]),
        ("--costs costs.yaml", 0.1, [2, 1, 0]),
        ("--costs mine.py:costs", 0.25, [2, 1, 0]),
    ],
)
def test_each_way_to_compare_two_graphs(options, distance, mapping):
    found = figures(options)
    assert found["distance"] == pytest.approx(distance)
    assert found["mapping"] == mapping
    assert found["lower_bound"] <= found["distance"] + 1e-9


@pytest.mark.parametrize("text", ["ELEMENT,n,o\nN,1,.75\nO,.75,1", "N,O,element\n1,.75,N\n.75,1,O"])
def test_a_kernel_table_as_people_save_it(text):
    Path("kernel.csv").write_text(text)
    assert figures("--kernel element=kernel.csv")["distance"] == pytest.approx(0.5**0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("element,N,O,Total\nN,1,0,1\nO,0,1,1", "'Total'"), ("element,N,o\nN,1,.5\no,.5,1", "'O'")],
)
def test_a_kernel_table_with_a_stray_label_is_refused(text, cause):
    Path("kernel.csv").write_text(text)
    refused("distance pair.smi -q --kernel element=kernel.csv", 2, cause)


def test_a_pair_is_chosen_by_its_ids_and_shown_with_its_mapping():
    said = gq("distance few.zarr pair.smi --pair m3 ethanol")
    expected = gq_dist.align(gq_dist.open_corpus("few.zarr")[3], gq_dist.read("pair.smi")[0])
    assert f"{expected.distance:.6g}" in said and "goes to" in said and "lower bound" in said
    refused("distance few.zarr --pair m3 nobody -q", 2, "No graphs have the id 'nobody'")
    refused("distance few.zarr -q", 2, "60 × 60")


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ("mine.py:failing", ["KeyError", "mass"]),
        ("mine.py:negative", ["-1"]),
        ("mine.py:absent", ["does not define absent"]),
        ("letters", ["letter-high"]),
    ],
)
def test_bad_costs_name_the_cause(costs, words):
    refused(f"distance pair.smi -q --costs {costs}", 2, *words)


def test_a_matrix_in_every_form():
    expected = gq_dist.pairwise_distances("few.zarr")
    gq("distance few.zarr -o matrix.npy")
    np.testing.assert_array_equal(np.load("matrix.npy"), expected)
    gq("distance few.zarr few.smi -o matrix.csv")
    header, *rows = csv.reader(Path("matrix.csv").read_text().splitlines())
    assert header[1:] == [row[0] for row in rows] == [f"m{n}" for n in range(60)]
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], float), expected)
    gq("distance few.zarr -o matrix.parquet")
    assert pyarrow.parquet.read_table("matrix.parquet")["distance"].to_pylist() == [*expected.flat]
    assert "already complete" in gq("distance few.zarr -o matrix.npy")
    refused("distance few.zarr --costs unit -o matrix.npy -q", 2, "--overwrite")


def test_means_of_groups_with_weights():
    rows = ["smiles,series,dose", "CCO,a,1", "CCN,a,3", "OCC,a,1", "c1ccccc1,b,1", "CCCC,,1"]
    Path("series.csv").write_text("\n".join(rows))
    said = gq("mean series.csv --by series -o plain.smi")
    assert "Left out 1 graph" in said
    gq("mean series.csv --by series --weights dose -o weighted.smi")
    for name, first in ("plain", "CCO"), ("weighted", "CCN"):
        lines = [line.split()[:2] for line in Path(f"{name}.smi").read_text().splitlines()]
        assert lines[-2:] == [[first, "a"], ["c1ccccc1", "b"]]


def test_a_geodesic_has_equal_steps():
    gq("geodesic pair.smi --steps 4 --expected -o path.jsonl")
    points = [json.loads(line) for line in Path("path.jsonl").read_text().splitlines()]
    ends = [point["nodes"][2]["element_shares"] for point in points]
    assert ends == ["O: 1", "O: 0.75; N: 0.25", "N: 0.5; O: 0.5", "N: 0.75; O: 0.25", "N: 1"]


@pytest.mark.parametrize(
    ("kind", "lines", "options", "squared"),
    [
        ("vectors", "[1, 2, 3]\n[2, 1, 3]", "--group [[1,2,0]]", 2),
        ("vectors", "[1, 2, 3]\n[2, 3, 1]", "--group [[1,2,0]]", 0),
        ("points", "[[0, 0], [3, 0]]\n\n[[3, 1], [0, 0]]", "", 1),
        ("sequences", '"GATT"\n["G", "A", "C", "T"]', "", 2),
        ("trees", '["f", "x", "y"]\n["f", "y", "x"]', "", 0),
        ("hypergraphs", "[[1, 2, 3]]\n[[7, 8]]", "", 2),
    ],
)
def test_other_structures(kind, lines, options, squared):
    Path("items.jsonl").write_text(lines)
    gq(f"structures {kind} items.jsonl -o items.zarr")
    found = json.loads(gq(f"distance items.zarr --json -q {options}"))
    assert found["distance"] ** 2 == pytest.approx(squared)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [("GraphKMeans", "lloyd"), ("MiniBatchGraphKMeans", "sgg"), ("GraphKMedoids", "medoids")],
)
def test_workers_learn_under_a_users_costs_what_python_does(estimator, method):
    options = f"-k 3 --method {method} --n-init 1 --max-iter 3 --costs mine.py:costs"
    said = gq(f"fit few.zarr {options} --workers 2 -o run")
    assert "edit distance" in said and "bits" in said
    exec(FUNCTIONS, defined := {})
    model = getattr(gq_dist, estimator)(3, n_init=1, max_iter=3, random_state=0)
    model.set_params(costs=defined["costs"]).fit("few.zarr")
    stored = gq_dist.load("run")
    assert stored.distortion_ == model.distortion_
    np.testing.assert_array_equal(stored.labels_, model.labels_)


def test_a_run_asks_for_the_functions_that_it_cannot_store():
    gq("fit few.zarr -k 2 --n-init 1 --max-iter 2 --costs mine.py:costs -o run")
    gq("export run -o stored.csv")
    assert "element" in gq("encode run few.zarr -o labels.csv", 2)
    gq("encode run few.zarr --costs mine.py:costs -o labels.csv")
    assert Path("labels.csv").read_text() == Path("stored.csv").read_text()
    assert "nearer code graph" in gq("audit run --costs mine.py:costs")


def test_one_judge_scores_a_run_and_a_file_of_graphs():
    for codebook, given in ("small", gq_dist.load("small")), ("pair.smi", "pair.smi"):
        expected = gq_dist.distortion("few.zarr", given)
        assert f"Distortion: {expected:.6g} " in gq(f"score {codebook} few.zarr")
