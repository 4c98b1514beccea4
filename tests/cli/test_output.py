"""What the commands write and print."""

import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import zarr

import gq_dist
from tests.cli.commands import gq, rows, snapshot

COLUMNS = "id", "cluster", "distance"


def table(path):
    if path.endswith(".csv"):
        return [(name, int(cluster), float(distance)) for name, cluster, distance in rows(path)]
    if path.endswith(".parquet"):
        return [tuple(row.values()) for row in pq.read_table(path).to_pylist()]
    group = zarr.open_group(path, mode="r")
    return list(zip(*(group[column][:].tolist() for column in COLUMNS), strict=True))


def test_every_format_agrees_with_the_run():
    tables = []
    for suffix in "csv", "parquet", "zarr":
        gq(f"export lloyd -o exported.{suffix}")
        gq(f"encode lloyd some.zarr -o encoded.{suffix}")
        tables += [table(f"exported.{suffix}"), table(f"encoded.{suffix}")]
    assert all(each == tables[0] for each in tables)
    ids, labels, distances = zip(*tables[0], strict=True)
    model = gq_dist.load("lloyd")
    assert ids == tuple(f"m{n}" for n in range(3000))
    assert np.array_equal(labels, model.labels_)
    assert np.isclose(np.mean(np.square(distances)), model.distortion_)
    assert "already complete" in gq("export lloyd -o exported.parquet")
    assert "already complete" in gq("encode lloyd some.zarr -o encoded.zarr")


def test_ids_keep_their_spelling_unless_a_spreadsheet_would_run_them():
    plain, formulas = ["007", "1e5", "-3", "NA", "a,b", "β"], ["=1+1", "@A1", "+A1", "-A1"]
    lines = "".join(f'CCO,"{name}"\n' for name in plain + formulas)
    Path("ids.csv").write_text(f"smiles,id\n{lines}", encoding="utf-8")
    gq("encode small ids.csv -o new.csv")
    gq("encode small ids.csv -o new.parquet")
    assert [row[0] for row in table("new.csv")] == plain + [f"'{name}" for name in formulas]
    assert [row[0] for row in table("new.parquet")] == plain + formulas


def test_unreadable_records_are_always_mentioned_and_cannot_command_the_terminal():
    name = "β\x1b[2J.smi"
    Path(name).write_text("CCO a\nC\x1b[2J( b\nCCN c\n")
    for command in (
        f"ingest {name} -o new.zarr",
        "fit new.zarr -k 2 -o run",
        "encode small new.zarr -o corpus.csv",
        f"encode small {name} -o file.csv",
    ):
        shown = gq(command, PYTHONIOENCODING="ascii")
        assert re.search(r"1 record\S* could not be read", shown)
        assert "\x1b" not in shown
    assert len(rows("file.csv.rejected.csv")) == 1
    gq("encode small few.smi -o file.csv --overwrite")
    assert not Path("file.csv.rejected.csv").exists()


def test_labels_that_are_numbers_are_told_from_their_counts():
    Path("tu").mkdir()
    files = {"A": "1,2 2,1 3,4 4,3", "graph_indicator": "1 1 2 2", "node_labels": "7 7 7 3"}
    for name, lines in files.items():
        Path(f"tu/T_{name}.txt").write_text(lines.replace(" ", "\n") + "\n")
    assert re.search(r"1\.5 label=7, 0\.5 label=3 +1\.0\n", gq("fit tu -k 1 -o run"))


def test_a_dry_run_writes_nothing(tmp_path):
    before = snapshot(tmp_path)
    assert "Estimate" in gq("fit few.smi -k 3 -o run --dry-run", TMPDIR=str(tmp_path))
    assert snapshot(tmp_path) == before


def test_help_imports_nothing_heavy():
    shown = gq("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "encode" in shown
    assert not re.search(r"\| +(numba|numpy|dask)\b", shown)
