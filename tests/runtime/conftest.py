import pytest

from gq_dist.runtime.cluster import connect


@pytest.fixture(scope="module")
def dask_executor():
    with connect(workers=2, dashboard=False) as executor:
        yield executor
