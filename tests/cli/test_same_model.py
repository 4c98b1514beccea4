"""The same seed gives the same model, whatever runs it."""

import numpy as np
import psutil
import pytest

import gq_dist
from gq_dist.runtime.storage import read_arrays
from tests.cli.commands import FITS, PATIENCE, gq, snapshot, started, wait_for


@pytest.mark.parametrize(
    ("method", "workers"), [("lloyd", 1), ("lloyd", 3), ("sgg", 1), ("sgg", 3)]
)
def test_any_number_of_workers(method, workers):
    gq(f"fit some.zarr {FITS[method]} -o run --workers {workers} --no-dashboard")
    assert snapshot("run") == snapshot(method)


@pytest.mark.parametrize("method", FITS)
def test_two_workers_of_which_one_is_killed(method):
    with started(f"fit some.zarr {FITS[method]} -o run --workers 2 --no-dashboard") as process:
        wait_for(process, "run/.gq-pending/work/main-0.npz")
        (supervisor,) = psutil.Process(process.pid).children()
        max(supervisor.children(), key=lambda child: child.memory_info().rss).kill()
        errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 0, errors
    assert "Traceback" not in errors
    assert snapshot("run") == snapshot(method)


@pytest.mark.parametrize("method", FITS)
def test_a_fit_in_memory(method):
    stored, graphs = gq_dist.load(method), gq_dist.read("some.smi")
    type(stored)(**stored.get_params()).fit(graphs).save("run")
    (arrays, header), (expected, expected_header) = (
        read_arrays(f"{run}/model.npz") for run in ("run", method)
    )
    assert header == expected_header
    assert "screen" in arrays
    for name in expected.keys() - {"bounds"}:  # which says how the labels are split into files
        assert arrays[name].tobytes() == expected[name].tobytes(), name
    assert np.array_equal(gq_dist.load("run").labels_, stored.labels_)
    assert np.array_equal(stored.predict(graphs), stored.labels_)
