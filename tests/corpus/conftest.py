import pytest

from gq_dist.corpus import memory, shards
from gq_dist.formats import spans


@pytest.fixture
def small_shards(monkeypatch):
    """So that a few graphs cross the borders of chunks and shards."""
    monkeypatch.setattr(shards, "CHUNK_BYTES", 96)
    monkeypatch.setattr(shards, "SHARD_CHUNKS", 3)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(memory, "PIECE_ROWS", 30)
    monkeypatch.setattr(spans, "SCALE", 1 / 4096)
