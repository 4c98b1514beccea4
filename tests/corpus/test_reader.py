import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import zarr

from gq_dist.corpus import manifest
from gq_dist.corpus.reader import is_corpus, open_corpus
from gq_dist.corpus.shards import TEXT, Grid, StoredArray
from gq_dist.errors import DamagedError, InputError
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.infer import infer_schema
from tests.corpus.samples import networks, plain, write

TABLE = networks(40)


@pytest.fixture
def corpus(tmp_path, small_shards, small_pieces):
    return write(TABLE, tmp_path / "corpus.zarr")


def test_any_choice_of_graphs_reads_back(corpus):
    shuffled = np.random.default_rng(0).integers(-40, 40, 60)
    for index in (np.s_[:], np.s_[7:29], np.s_[5:5], np.s_[::-7], [], [0], [39, 39], shuffled):
        assert plain(corpus.table(index)) == plain(TABLE.take(np.arange(40)[index]))
        assert corpus.ids[index].tolist() == TABLE.ids[index].tolist()
        assert corpus.orders(index).tolist() == np.diff(TABLE.vertex_offsets)[index].tolist()
    with pytest.raises(IndexError):
        corpus[40]


def test_it_describes_itself(corpus):
    assert (len(corpus), corpus.vertex_count, corpus.edge_count) == (40, 80, 80)
    assert corpus.largest_order == 4
    assert corpus.schema == infer_schema(TABLE)
    assert corpus.metadata["split"][:3].tolist() == ["", "train", "test"]
    assert not corpus.rejected


def test_graphs_batches_and_iteration_agree(corpus):
    expected = GraphBatch.from_table(TABLE, corpus.schema)
    for i, graph in enumerate(corpus):
        np.testing.assert_array_equal(graph.to_dense(), expected[i].to_dense())
    np.testing.assert_array_equal(corpus[-1].to_dense(), expected[39].to_dense())
    np.testing.assert_array_equal(corpus[10:20][3].to_dense(), expected[13].to_dense())
    assert corpus[10:20].schema == corpus[3].schema == corpus.schema


def test_scattered_graphs_decode_each_chunk_once(corpus, monkeypatch):
    decoded, decode = [], StoredArray._decode
    monkeypatch.setattr(StoredArray, "_decode", lambda *a: decoded.append(1) or decode(*a))
    open_corpus(corpus.path).table(np.s_[:])
    in_order = len(decoded)
    open_corpus(corpus.path).table(np.random.default_rng(0).permutation(40))
    assert len(decoded) == 2 * in_order


def test_plain_zarr_reads_the_documented_layout(corpus):
    group = zarr.open_group(corpus.path, mode="r")
    assert (group.attrs["format"], group.attrs["version"]) == ("gq_dist corpus", 1)
    assert group["offsets"][:].T.tolist() == [*plain(TABLE)[0][:2]]
    assert group["edges"][:].tolist() == TABLE.edges.tolist()
    assert group["directed"][:].tolist() == TABLE.directed.tolist()
    assert group["ids"][:].tolist() == TABLE.ids.tolist()
    assert group["metadata"][1, group.attrs["metadata"].index("split")] == "train"
    assert group["rejected"].shape == (0, 2)
    columns = {column["name"]: column for column in group.attrs["columns"]}
    np.testing.assert_array_equal(group[columns["pos"]["array"]], TABLE.vertex_columns["pos"])
    codes, labels = (group[columns["kind"][key]][:] for key in ("array", "labels"))
    assert labels[codes].tolist() == TABLE.vertex_columns["kind"].tolist()


def test_every_lost_cut_or_flipped_file_is_an_error(corpus):
    rng = np.random.default_rng(0)
    for path in sorted(corpus.path.glob("*/c.*")):
        whole = path.read_bytes()
        flipped = bytearray(whole)
        flipped[rng.integers(len(whole))] ^= 1 << rng.integers(8)
        for damaged in (flipped, whole[:-1], b"", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(DamagedError, match=f"{path.parent.name}/{path.name}"):
                opened = open_corpus(corpus.path)
                opened.table(np.s_[:]), opened.sources[:], opened.file_keys[:]
        with pytest.raises(DamagedError):
            corpus.verify()
        path.write_bytes(whole)
    corpus.verify()


def test_a_shard_in_another_s_place_is_an_error(corpus):
    shutil.copy(corpus.path / "ids" / "c.0", corpus.path / "ids" / "c.1")
    with pytest.raises(DamagedError, match="not the file that was written"):
        corpus.ids[:]


def test_edited_attributes_are_an_error(corpus):
    path = corpus.path / "zarr.json"
    path.write_text(path.read_text().replace('"largest_order": 4', '"largest_order": 5'))
    with pytest.raises(DamagedError, match="checksum"):
        open_corpus(corpus.path)


def test_it_travels_as_a_path_and_refuses_other_content(corpus):
    sent = pickle.dumps(corpus)
    assert len(sent) < 400
    assert pickle.loads(sent).ids[3] == corpus.ids[3]
    write(TABLE, corpus.path, overwrite=True)
    assert pickle.loads(sent).ids[3] == corpus.ids[3]
    write(networks(39), corpus.path, overwrite=True)
    for use in (lambda: pickle.loads(sent), lambda: corpus[0], lambda: corpus.ids[3]):
        with pytest.raises(DamagedError, match="has changed"):
            use()


def test_what_is_not_a_corpus_of_this_version(tmp_path, monkeypatch):
    assert not is_corpus(tmp_path) and not is_corpus(__file__)
    with pytest.raises(InputError, match="not a corpus"):
        open_corpus(tmp_path)
    monkeypatch.setattr(manifest, "VERSION", 2)
    write(TABLE, tmp_path / "newer")
    monkeypatch.undo()
    assert is_corpus(tmp_path / "newer")
    with pytest.raises(InputError, match="upgrade"):
        open_corpus(tmp_path / "newer")


def test_five_million_molecules_are_few_files():
    graphs, atoms, bonds = 5_000_000, 130_000_000, 140_000_000
    grids = [Grid.of("int64", graphs + 1, 2), Grid.of("bool", graphs), Grid.of(TEXT, graphs)]
    grids += [Grid.of(TEXT, graphs, 20), Grid.of("int8", bonds, 2), Grid.of("int8", bonds)]
    grids += [Grid.of("int8", atoms)] * 3
    assert sum(grid.shards + 1 for grid in grids) < 1000


def test_a_corpus_of_version_1_still_opens(tmp_path):
    """The fixture is `write(networks(8), ...)`, and stays as it is once released."""
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path)
    corpus = open_corpus(tmp_path)
    assert plain(corpus.table(np.s_[:])) == plain(networks(8))
    assert corpus[4].order == 4
