"""Input past a limit is refused before the costly step, which each test forbids."""

import gzip
import json

import pytest

import gq_dist as gq
from gq_dist.formats import files, spans
from gq_dist.formats.edges import building, lists
from gq_dist.formats.networks import gspan, nodelink
from tests.formats.reading import read, write

MANY = range(300_000)


def json_lines(graphs):
    return "".join(json.dumps(graph) + "\n" for graph in graphs)


@pytest.mark.parametrize(
    ("name", "content", "costly"),
    [
        ("g.json", lambda: json.dumps({"nodes": [{"id": n} for n in MANY]}), (nodelink, "_graph")),
        (
            "g.jsonl",
            lambda: json.dumps({"links": [[0, -n] for n in MANY]}).ljust(5 << 20),
            (nodelink, "_graph"),
        ),
        ("g.lg", lambda: "t # 0\n" + "".join(f"v {n} a\n" for n in MANY), (gspan, "_graph")),
        ("g.edges", lambda: "".join(f"0 {n}\n" for n in MANY), (lists, "_whole_records")),
    ],
)
def test_a_giant_is_not_parsed(load, monkeypatch, name, content, costly):
    monkeypatch.delattr(*costly)
    with pytest.raises(gq.InputError, match=r"the graph has .*4,096"):
        load(name, content())


def test_a_giant_among_the_rows_of_a_table_is_one_bad_record(load, monkeypatch):
    sizes, in_order = [], building._in_order
    monkeypatch.setattr(building, "_in_order", lambda n: sizes.append(len(n)) or in_order(n))
    rows = "".join(f"big,0,{n}\n" for n in MANY)
    table, [rejected] = load("g.csv", f"graph,source,target\na,1,2\n{rows}b,1,2\n")
    assert table.ids.tolist() == ["a", "b"] and "over 4,096 vertices" in rejected.reason
    assert sum(sizes) == 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.smi", lambda: "C" * 300_000, "300,000 characters"),
        ("g.smi", lambda: "CC\tname" + "\t1" * 2000, "2,002 cells"),
        ("g.csv", lambda: "smiles" + ",c" * 20_000 + "\nCC\n", "20,001 columns of metadata"),
        ("g.csv", lambda: "graph,source,target" + ",c" * 2000 + "\na,1,2\n", "2,000 named"),
        ("g.jsonl", lambda: json_lines({"nodes": [{f"k{n}": 1}]} for n in range(1100)), "named"),
        ("g.json", lambda: json.dumps({"nodes": [{"v": str([0] * 70_000)}]}), "70,000 numbers"),
        (
            "g.gxl",
            lambda: (
                f'<gxl><graph><node id="a"><attr name="x">{"<seq>" * 200}{"</seq>" * 200}'
                "</attr></node></graph></gxl>"
            ),
            "nested more than 100",
        ),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-3])
def test_widths_and_nesting(tmp_path, monkeypatch, name, content, cause, scale):
    monkeypatch.setattr(spans, "SCALE", scale)
    [path] = write(tmp_path, {name: content()})
    for reading in (gq.read, lambda path: gq.ingest(path, tmp_path / "corpus.zarr")):
        with pytest.raises(gq.InputError, match=cause):
            reading(path)


def test_a_file_that_unpacks_too_far_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 1 << 23)
    monkeypatch.delattr(spans, "blocks")
    with pytest.raises(gq.InputError, match="over 500 times"):
        read(*write(tmp_path, {"g.smi.gz": gzip.compress(b"CCO\n" * 2**18) * 200}))
