import pytest

from gq_dist.formats import spans
from tests.formats.reading import read, write


@pytest.fixture
def load(tmp_path):
    """Write one file and read it."""

    def load(name, content, **options):
        return read(*write(tmp_path, {name: content}), **options)

    return load


@pytest.fixture(params=[1.0, 1e-4, 0.0], ids=["whole", "cut", "shredded"])
def any_pieces(request, monkeypatch):
    monkeypatch.setattr(spans, "SCALE", request.param)
