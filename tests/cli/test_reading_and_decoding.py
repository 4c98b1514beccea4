import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gq_dist
from gq_dist.api.sources import training_corpus
from tests.cli.commands import gq, refused, rows


def test_ingest_says_what_it_read_and_a_schema_file_can_be_edited():
    Path("set.csv").write_text("code,name,smiles\n007,a,CCO\n007,b,CCN.Cl\n,c,CS\n")
    Path("info.tsv").write_text("code\tsite\n007\tnorth\n9\tsouth\n")
    said = gq("ingest set.csv -o set.zarr --id code --metadata info.tsv --ignore charge,bond")
    for words in ("'code'", "1 blank, 1 repeated", "no graph matches '9'", "left out: as asked"):
        assert words in said
    assert gq_dist.open_corpus("set.zarr").metadata["site"].tolist() == ["north", "north", ""]
    Path("s.yaml").write_text(
        gq("schema set.zarr").replace("name: element", "name: element\n  weight: 4")
    )
    gq("fit few.smi -k 2 --schema s.yaml -o run")
    assert gq_dist.load("run").schema_.attributes[0].weight == 4
    gq("encode run set.csv --id name -o labels.csv")
    assert [row[0] for row in rows("labels.csv")] == ["a", "b", "c"]
    refused("fit few.zarr -k 2 --ignore bond -o other", 2, "gq ingest few.zarr")


def test_a_run_outlives_an_append_and_a_move():
    Path("more.smi").write_text("CCBr new\n")
    for _ in range(2):
        assert "61 graphs" in gq("ingest more.smi -o few.zarr --append")
    assert len(training_corpus(Path("small"))) == 60
    gq("decode small --members 0 --members 2 -o members.csv")
    labels, source = np.asarray(gq_dist.load("small").labels_), Path("few.smi").read_text()
    members = [
        line.split()[::-1]
        for line, label in zip(source.splitlines(), labels, strict=True)
        if label != 1
    ]
    assert [row[:2] for row in rows("members.csv")] == members
    with pytest.raises(gq_dist.InputError, match="not the corpus"):
        training_corpus(Path("small"), Path("some.zarr"))


def test_a_moved_corpus_must_be_named():
    gq("fit few.zarr -k 2 -o run")
    shutil.move("few.zarr", "moved.zarr")
    refused("decode run --members 0 -o out.smi", 2, "--corpus")
    assert len(training_corpus(Path("run"), Path("moved.zarr"))) == 60


def test_code_graphs_and_labels_decode():
    gq("decode small -o codes.json")
    codes = gq_dist.read("codes.json")
    assert gq_dist.load("small").predict(codes).tolist() == [0, 1, 2]
    assert sum(map(int, codes.metadata["size"])) == 60
    Path("labels.csv").write_text("id,cluster\n'=a,2\n007,0\n")
    gq("decode small --labels labels.csv --expected -o rows.jsonl")
    graphs = list(map(json.loads, Path("rows.jsonl").read_text().splitlines()))
    assert [(g["graph"]["id"], g["graph"]["cluster"]) for g in graphs] == [
        ("=a", "2"),
        ("007", "0"),
    ]
    assert all(0 < node["share"] <= 1 for node in graphs[0]["nodes"])
    refused("decode small --members 3 -o out.smi", 2, "0 to 2")
