import numpy as np
import pytest

import gq_dist as gq
from gq_dist.api import matrices
from gq_dist.api.resources import Resources
from gq_dist.api.tables import KIND, claim_table
from gq_dist.learn.settings import Settings


def test_an_interrupted_matrix_goes_on_from_the_rows_that_it_had(tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "_PER_TASK", 20)
    numbers, path, seen = np.arange(10.0), tmp_path / "matrix.npy", []
    graphs = gq.from_vectors(numbers[:, None])

    def aligner(x, y):
        seen.append(x.to_dense().item())
        if len(seen) == 45:
            raise KeyboardInterrupt
        return [0]

    def write():
        with claim_table(path, {"kind": KIND}, False) as table:
            settings = Settings(1, 0, mapper=aligner)
            matrices.write_matrix(Resources(), graphs, graphs, settings, None, path, table)

    with pytest.raises(KeyboardInterrupt):
        write()
    write()
    assert seen[45:] == numbers[4:].repeat(10).tolist()
    np.testing.assert_allclose(np.load(path), np.abs(numbers[:, None] - numbers))
