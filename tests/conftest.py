import numpy as np
import pytest
from hypothesis import settings

# The first example may have to wait for the compiler.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def random():
    return np.random.default_rng(0)
