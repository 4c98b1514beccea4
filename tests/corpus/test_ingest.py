import gc
import signal
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.corpus import ids, inventory, memory, objects
from gq_dist.corpus.assembly import Plan
from gq_dist.corpus.manifest import IdCounts
from gq_dist.corpus.quality import read_whole
from gq_dist.corpus.reader import open_corpus
from gq_dist.errors import BusyError, DamagedError, InputError
from gq_dist.formats.smiles import SmilesPiece
from gq_dist.formats.sources import open_sources
from gq_dist.graphs import tallies
from gq_dist.graphs.convert.objects import to_table
from gq_dist.graphs.infer import infer_schema
from gq_dist.runtime.cluster import connect
from gq_dist.runtime.events import Advanced
from tests.corpus.samples import files, networks, plain, write

pytest.importorskip("rdkit")


@pytest.fixture
def library(tmp_path, small_pieces):
    lines = [f"{'C' * i}O" for i in range(12)] + ["oops"] * 9
    lines += ["CCN.Cl a salt", "[2H]CO", "c1ccccc1"]
    (tmp_path / "library.smi").write_text("\n".join(lines))
    return [tmp_path / "library.smi"]


def stop_at(count):
    """A listener that is interrupted once `count` tasks have finished."""
    seen = []

    def listener(event):
        seen.extend([event] if isinstance(event, Advanced) else [])
        if len(seen) == count:
            raise KeyboardInterrupt

    return listener


def test_a_corpus_holds_what_reading_gives(library, tmp_path, small_shards):
    corpus = write(library, tmp_path / "out")
    table, rejected = read_whole(open_sources(library), False)
    assert plain(corpus.table(np.s_[:])) == plain(table)
    assert corpus.ids[-3:].tolist() == ["a salt", "22", "23"]
    assert list(corpus.rejected) == rejected and len(rejected) == 9
    assert corpus.schema == infer_schema(table)
    assert (corpus.keep_salts, corpus.reduced, corpus[-3].order) == (False, 1, 3)
    kept = write(library, tmp_path / "kept", keep_salts=True)
    assert (kept.keep_salts, kept.reduced, kept[-3].order) == (True, 0, 4)
    assert kept.fingerprint != corpus.fingerprint


@pytest.mark.parametrize(
    "graphs",
    [[nx.Graph()], [nx.path_graph(300)], np.arange(54.0).reshape(3, 3, 3, 2), np.ones((2, 0, 0))],
)
def test_unusual_tables(graphs, tmp_path):
    table = to_table(graphs)
    assert plain(write(table, tmp_path / "out").table(np.s_[:])) == plain(table)


def test_the_files_do_not_depend_on_the_pieces(tmp_path, small_shards, monkeypatch):
    write(networks(30), tmp_path / "whole")
    monkeypatch.setattr(memory, "PIECE_ROWS", 7)
    write(networks(30), tmp_path / "cut")
    assert files(tmp_path / "whole") == files(tmp_path / "cut")


def test_workers_write_the_same_files(library, tmp_path):
    write(library, tmp_path / "inline")
    write(library, tmp_path / "dask", executor=lambda: connect(workers=2, dashboard=False))
    assert files(tmp_path / "inline") == files(tmp_path / "dask")


def test_an_interruption_anywhere_loses_and_changes_nothing(library, tmp_path, monkeypatch):
    tasks = []
    for owner, name in ((SmilesPiece, "parse"), (Plan, "write")):
        task = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, task=task: tasks.append(1) or task(*a))
    write(library, tmp_path / "whole")
    needed = len(tasks)
    for count in range(1, needed + 2, 2):
        tasks.clear()
        with pytest.raises(KeyboardInterrupt):
            write(library, tmp_path / f"{count}", listener=stop_at(count))
        with pytest.raises(DamagedError, match="incomplete"):
            open_corpus(tmp_path / f"{count}")
        write(library, tmp_path / f"{count}")
        assert files(tmp_path / f"{count}") == files(tmp_path / "whole")
        assert len(tasks) == needed


def test_a_kill_in_the_middle_of_a_file(library, tmp_path):
    script = """if True:
        import os, signal, sys
        from gq_dist.runtime import storage
        from tests.corpus.samples import write

        def publish(written, path, publish=storage.publish):
            if path.parent.name == "ids":
                os.kill(os.getpid(), signal.SIGKILL)
            publish(written, path)

        storage.publish = publish
        write([sys.argv[1]], sys.argv[2])
    """
    command = [sys.executable, "-c", script, library[0], tmp_path / "out"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    [part] = (tmp_path / "out").rglob("part-*")
    part.write_bytes(b"damaged")
    write(library, tmp_path / "out")
    write(library, tmp_path / "whole")
    assert files(tmp_path / "out") == files(tmp_path / "whole")


def test_a_finished_ingest_is_left_alone(library, tmp_path):
    first = write(library, tmp_path / "out")
    library[0].touch()
    assert write(library, tmp_path / "out", executor=pytest.fail).fingerprint == first.fingerprint
    with pytest.raises(InputError, match="line 13"):
        write(library, tmp_path / "out", strict=True)
    library[0].write_text("CC\n")
    with pytest.raises(InputError, match="--overwrite"):
        write(library, tmp_path / "out")
    assert len(write(library, tmp_path / "out", overwrite=True)) == 1


def test_bad_input_leaves_nothing_and_spares_the_old_corpus(library, tmp_path):
    (tmp_path / "junk.smi").write_text("junk\n")
    np.save(tmp_path / "nan.npy", np.full((1, 2, 2), np.nan))
    np.save(tmp_path / "good.npy", np.ones((1, 2, 2)))
    old = files(write(networks(3), tmp_path / "old").path)
    for source, strict, message in [
        (library, True, "line 13"),
        ([tmp_path / "junk.smi"], False, "No record"),
        ([tmp_path / "nan.npy"], False, "NaN"),
        ([*library, tmp_path / "good.npy"], False, "Cannot mix"),
        ([tmp_path / "absent.smi"], False, "does not exist"),
        (to_table([]), False, "no graphs"),
    ]:
        for name in ("new", "old"):
            with pytest.raises(InputError, match=message):
                write(source, tmp_path / name, strict=strict, overwrite=True)
        assert not (tmp_path / "new").exists()
        assert files(tmp_path / "old") == old


def test_a_source_that_changes_meanwhile_is_refused(library, tmp_path):
    with pytest.raises(InputError, match="changed while"):
        write(library, tmp_path / "out", listener=lambda event: library[0].write_text("CC\n"))


def test_a_second_job_is_refused(library, tmp_path):
    with pytest.raises(BusyError):
        write(library, tmp_path / "out", listener=lambda event: write(library, tmp_path / "out"))


def test_a_given_schema_keeps_its_scaling_and_gains_the_new_labels(tmp_path, small_pieces):
    inferred = infer_schema(networks(12))
    given = replace(
        inferred,
        attributes=tuple(
            replace(a, labels=("c",)) if a.name == "kind" else a for a in inferred.attributes
        ),
    )
    schema = write(networks(30), tmp_path / "out", schema=given).schema
    assert schema.agrees_with(given)
    assert [a.labels for a in schema.attributes if a.name == "kind"] == [("c", "a", "b")]
    with pytest.raises(InputError, match="needs the vertex attribute"):
        write(to_table([nx.path_graph(2)]), tmp_path / "other", schema=given)


def marked(*values):
    """One graph for each value, which its only vertex holds as `mark`."""
    graphs = [nx.empty_graph(1) for _ in values]
    for graph, value in zip(graphs, values, strict=True):
        graph.nodes[0]["mark"] = value
    return graphs


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.5", "NA", 2, " 3 "], [[1.5], [None], [2], [3]]),
        (["NA", "NA", "[1, 2]", (3, 4)], [[None, None]] * 2 + [[1, 2], [3, 4]]),
        ([6, "6.0", "NA", "C "], ["6", "6", "NA", "C"]),
        (["7", "007", ""], ["7", "007", None]),
    ],
)
def test_a_column_has_one_kind_however_it_is_cut(values, expected, tmp_path, monkeypatch):
    whole = gq.ingest(marked(*values), tmp_path / "whole")
    monkeypatch.setattr(objects, "PIECE_GRAPHS", 1)
    cut = gq.ingest(marked(*values), tmp_path / "cut")
    assert cut.fingerprint == whole.fingerprint
    assert plain(cut.table(np.s_[:]))[1][0]["mark"] == expected
    assert cut.schema == gq.read(marked(*values)).schema


def test_tensors_of_several_widths_in_several_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "PIECE_GRAPHS", 1)
    tensors = [np.ones((2, 2, 1)), np.ones((2, 2, 3))]
    corpus = gq.ingest(tensors, tmp_path / "out")
    assert plain(corpus.table(np.s_[:])) == plain(to_table(tensors))


def test_more_labels_than_a_category_may_have_are_stored_as_text(tmp_path, monkeypatch):
    for module in (inventory, tallies):
        monkeypatch.setattr(module, "MAX_LABELS", 3)
    table = networks(30)
    corpus = write(table, tmp_path / "out")
    assert plain(corpus.table(np.s_[:])) == plain(table)
    assert not (corpus.path / "vertex_names_labels").exists()
    assert "group" in [name for _, name, _ in corpus.schema.left_out]
    with pytest.raises(InputError, match="limit for a category"):
        gq.ingest(corpus, tmp_path / "other", count="group")


def test_a_generator_is_not_held_and_may_be_given_again(tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "PIECE_GRAPHS", 4)
    alive = weakref.WeakSet()

    def generated():
        for number in range(40):
            alive.add(graph := nx.path_graph(number % 7))
            yield None if number == 5 else graph
            if number == 39:
                gc.collect()
                assert len(alive) <= 8

    corpus = gq.ingest(generated(), tmp_path / "out")
    assert corpus.ids[3:7].tolist() == ["3", "4", "6", "7"]
    assert [record.place for record in corpus.rejected] == ["Graph 5"]
    assert gq.ingest(generated(), tmp_path / "out").fingerprint == corpus.fingerprint
    with pytest.raises(InputError, match="Graph 5"):
        gq.ingest(generated(), tmp_path / "strict", strict=True)


def test_blank_and_repeated_ids_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(ids, "_IDS_IN_A_BUCKET", 2)
    names = ["7", "007", "", "7", "a", "", "7", "a"]
    rows = "".join(f"{name},{n},C\n" for n, name in enumerate(names))
    (tmp_path / "set.csv").write_text("id,row,smiles\n" + rows)
    corpus = gq.ingest(tmp_path / "set.csv", tmp_path / "out")
    assert (corpus.ids.tolist(), corpus.id_counts) == (names, IdCounts(0, 2, 3))
    assert (
        gq.ingest(tmp_path / "set.csv", tmp_path / "rows", id_field="row").id_counts == IdCounts()
    )


def test_a_mostly_bad_file_fails_and_says_how_it_was_read(tmp_path):
    (tmp_path / "bad.smi").write_text("CC\n" + "oops\n" * 30)
    paths = [tmp_path / "bad.smi"]
    for attempt in (lambda: gq.ingest(paths, tmp_path / "out"), lambda: gq.read(paths)):
        with pytest.raises(InputError, match=r"Most records.*30 of 31.*read as bad\.smi"):
            attempt()


def test_a_corpus_can_be_ingested_under_another_schema(tmp_path, small_pieces):
    corpus = write(networks(30), tmp_path / "first")
    other = gq.ingest(corpus.path, tmp_path / "other", ignore="pos")
    assert plain(other.table(np.s_[:])) == plain(networks(30))
    assert other.schema.left_out == (("vertex", "pos", "as asked"),)


def test_files_that_were_not_read_are_listed(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "ann.csv").write_text("0,0.5,1\n0.5,0,2\n1,2,0\n")
    (folder / "bob.csv").write_text("The export failed.\n")
    assert gq.ingest(folder, tmp_path / "c.zarr").passed_over.tolist() == ["in/bob.csv"]
    with pytest.warns(UserWarning, match=r"bob\.csv was not read"):
        assert gq.read(folder).passed_over == ["in/bob.csv"]
