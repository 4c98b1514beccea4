import pickle
import secrets
import shutil

import networkx as nx
import numpy as np
import pytest
import zarr

import gq_dist as gq
from gq_dist.corpus import append as appending
from gq_dist.graphs.batch import GraphBatch
from gq_dist.graphs.infer import infer_schema
from gq_dist.locations import as_path
from gq_dist.runtime import storage
from tests.corpus.samples import files, job, networks, plain, write

TABLE = networks(40)  # its later graphs have columns that the first lack


def part(start, stop):
    return TABLE.take(np.arange(start, stop))


def append(table, path, **options):
    return appending.append(job(table, **options), path)


@pytest.mark.parametrize("remote", [False, True])
def test_a_corpus_in_segments_reads_as_one(remote, tmp_path, small_shards):
    path = as_path(f"memory://{secrets.token_hex(4)}/c.zarr") if remote else tmp_path / "c"
    first = write(part(0, 12), path)
    append(part(12, 13), path)
    corpus = append(part(13, 40), path)
    shuffled = np.random.default_rng(0).integers(0, 40, 60)
    for index in (np.s_[:], np.s_[2:5], np.s_[11:30], np.s_[13:13], [12], shuffled):
        assert plain(corpus.table(index)) == plain(TABLE.take(np.arange(40)[index]))
        assert corpus.orders(index).tolist() == np.diff(TABLE.vertex_offsets)[index].tolist()
        assert (
            corpus.metadata["split"][index].tolist()
            == TABLE.metadata["split"].texts()[index].tolist()
        )
    positions = np.array([0, 12, 13, 20, 40])
    cells = TABLE.vertex_offsets + TABLE.edge_offsets
    assert corpus.cells_before(positions).tolist() == cells[positions].tolist()
    assert (corpus.vertex_count, corpus.edge_count) == (80, 80)
    assert corpus.schema.agrees_with(first.schema) and not corpus.schema.agrees_with(
        infer_schema(TABLE)
    )
    expected = GraphBatch.from_table(TABLE, first.schema)[39].to_dense()
    np.testing.assert_array_equal(corpus[39].to_dense(), expected)
    corpus.verify()


def test_whoever_holds_the_old_corpus_keeps_it(tmp_path):
    old = write(part(0, 12), tmp_path / "c")
    sent, stored = pickle.dumps(old), files(old.path)
    new = append(part(12, 40), old.path)
    for each in (old, pickle.loads(sent), new.as_of(old.fingerprint)):
        assert plain(each.table(np.s_[:])) == plain(part(0, 12))
    assert len(pickle.loads(pickle.dumps(new))) == 40
    assert [str(k) for k, v in stored.items() if files(old.path)[k] != v] == ["zarr.json"]
    group = zarr.open_group(old.path, mode="r")
    [(name, _)] = group.attrs["appended"]
    assert group["appended"][name]["ids"][:].tolist() == TABLE.ids[12:].tolist()


def test_a_failure_at_any_write_leaves_the_old_corpus(tmp_path, monkeypatch):
    write(part(0, 3), tmp_path / "start")
    shutil.copytree(tmp_path / "start", tmp_path / "whole")
    publish, budget = storage.publish, [10**6]

    def failing(written, path):
        budget[0] -= 1
        if not budget[0]:
            raise KeyboardInterrupt
        publish(written, path)

    monkeypatch.setattr(storage, "publish", failing)
    append(part(3, 6), tmp_path / "whole")
    for count in range(10**6 - budget[0], 0, -7):
        path = shutil.copytree(tmp_path / "start", tmp_path / str(count))
        budget[0] = count
        with pytest.raises(KeyboardInterrupt):
            append(part(3, 6), path)
        assert len(gq.open_corpus(path)) == 3
        append(part(3, 6), path)
        assert files(path) == files(tmp_path / "whole")


def test_an_abandoned_append_gives_way_and_a_live_one_does_not(tmp_path):
    path = write(part(0, 3), tmp_path / "c").path

    def interrupt(event):
        with pytest.raises(gq.BusyError):
            append(part(6, 9), path)
        if getattr(event, "stage", "") == "Writing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        append(part(3, 6), path, listener=interrupt)
    assert append(part(6, 9), path).ids.tolist() == TABLE.ids[[0, 1, 2, 6, 7, 8]].tolist()
    assert len(list(path.glob("appended/*/"))) == 1


def test_a_lost_segment_is_an_error_and_overwriting_removes_them(tmp_path):
    path = write(part(0, 3), tmp_path / "c").path
    append(part(3, 6), path)
    shutil.rmtree(next(shutil.copytree(path, tmp_path / "copy").glob("appended/*/")))
    with pytest.raises(gq.DamagedError, match="missing"):
        gq.open_corpus(tmp_path / "copy")
    write(part(0, 4), path, overwrite=True)
    assert files(path) == files(write(part(0, 4), tmp_path / "fresh").path)


def test_files_are_added_once_and_read_as_the_first_were(tmp_path):
    pytest.importorskip("rdkit")
    a, b, c = (tmp_path / name for name in ("a.smi", "b.smi", "c.smi"))
    a.write_text("CC\noops\nCCO\n"), b.write_text("CCN.Cl\n"), c.write_text("CS 0\n")
    gq.ingest(a, tmp_path / "out", append=True, keep_salts=True)
    for paths in ([b], [b], [a], [a, b, c], [c]):
        corpus = gq.ingest(paths, tmp_path / "out", append=True)
    assert corpus.ids.tolist() == ["0", "2", "3", "0"]
    assert (corpus[2].order, corpus.id_counts.repeated, len(corpus.rejected)) == (4, 1, 1)
    assert corpus.schema.attributes[0].labels == ("C", "O", "Cl", "N", "S")


def test_unnamed_graphs_in_memory_go_on_counting(tmp_path):
    gq.ingest([nx.path_graph(2)], tmp_path / "c")
    for _ in range(2):
        corpus = gq.ingest(map(nx.path_graph, [3, 4]), tmp_path / "c", append=True)
    assert corpus.ids.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("graphs", "options", "message"),
    [
        ([nx.path_graph(2)], {}, "needs the vertex attribute 'kind'"),
        ([np.ones((2, 2, 2))], {}, "Cannot mix"),
        (None, {"ignore": "pos"}, "keeps the schema"),
        (None, {"keep_salts": True}, "without --keep-salts"),
        (None, {"overwrite": True}, "contradict"),
    ],
)
def test_what_does_not_fit_is_refused(graphs, options, message, tmp_path):
    corpus = write(part(0, 12), tmp_path / "c")
    before = files(corpus.path)
    with pytest.raises(gq.InputError, match=message):
        gq.ingest(graphs or corpus[:3], corpus.path, append=True, **options)
    assert files(corpus.path) == before
