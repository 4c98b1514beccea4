import json

import networkx as nx
import pytest

from gq_dist.errors import InputError
from gq_dist.formats.networks import xml
from tests.formats import writers
from tests.formats.reading import expected, graphs, metadata, plain, read, write

GOOD = writers.sample(0)
MANY = writers.many_graphml([GOOD] * 4)


def test_iam_classes_and_splits(tmp_path):
    def listing(*entries):
        rows = "".join(f'<print file="{name}.gxl" class="{kind} "/>' for name, kind in entries)
        return f"<GraphCollection><set>{rows}</set></GraphCollection>"

    files = {f"data/{name}.gxl": writers.gxl(GOOD) for name in ("10", "9", "007", "spare")}
    files["data/test.cxl"] = listing(("10", "a"), ("9", "b"), ("007", "c"))
    files["data/train.cxl"] = listing(("9", "b"))
    files["data/validation.cxl"] = listing(("007", "c"))
    write(tmp_path, files | {"README.txt": b"caf\xe9"})
    table, _ = read(tmp_path)
    assert table.ids.tolist() == ["007", "9", "10", "spare"]
    assert metadata(table) == {
        "class": ["c", "b", "a", None],
        "split": ["valid", "train", "test", None],
    }
    assert read(tmp_path / "data/test.cxl")[0].ids.tolist() == ["10", "9", "007"]
    for name, message in (("absent", "not beside it"), ("../up", "outside its folder")):
        with pytest.raises(InputError, match=message):
            read(*write(tmp_path, {"data/other.cxl": listing((name, "a"))}))


def test_gxl_types(load):
    table, _ = load(
        "g.gxl",
        '<!DOCTYPE gxl SYSTEM "absent.dtd"><gxl><graph edgemode="undirected"><node id="a">'
        '<attr name="s"><String>C  </String></attr><attr name="i"><Integer>3</Integer></attr>'
        '<attr name="v"><seq><float>.5</float><int>2</int></seq></attr>'
        '<attr name="b"><bool>true</bool></attr><attr name="a"><String>\ufffd</String></attr>'
        "</node></graph></gxl>",
    )
    assert graphs(table) == [(False, {"a": {"s": "C", "i": "3", "v": "0.5,2", "b": "True"}}, [])]


def test_graphml_defaults_nesting_and_mixed_direction(load):
    table, _ = load(
        "g.xml",
        '<graphml xmlns:y="y"><key id="k" for="node" attr.name="kind"><default>usual</default>'
        '</key><key id="w" for="edge" attr.name="w" attr.type="float"/>'
        '<key id="c" attr.name="class"/>'
        '<key id="y" for="node" yfiles.type="nodegraphics"/><graph edgedefault="undirected">'
        '<data key="c">01</data><node id="a"><data key="k">rare</data><graph><node id="b">'
        '<data key="y"><y:S><y:Geometry x="1"/><y:NodeLabel>shown</y:NodeLabel></y:S></data>'
        '</node></graph></node><edge id="e" source="a" target="b"><data key="w">NaN</data></edge>'
        '<edge id="e" source="a" target="b" directed="true"/></graph></graphml>',
    )
    vertices = {"a": {"kind": "rare"}, "b": {"kind": "usual", "label": "shown"}}
    assert graphs(table) == [plain(True, vertices, [("a", "b", {})] * 2 + [("b", "a", {})])]
    assert metadata(table) == {"class": ["01"]}


def test_gml_as_other_programs_write_it(load):
    table, _ = load(
        "g.gml",
        'Creator "a graph [ maker"\ngraph\n[\n# a comment\n node [ id 4 note "two\n\nlines é" ]\n'
        " node [ id 7 ]\n edge [ source 4 target 7 w 1e-05 ]\n edge [ source 7 target 4 w 2 ]\n]",
    )
    edges = [("4", "7", {"w": "1e-05"}), ("4", "7", {"w": "2"})]
    assert graphs(table) == [plain(False, {"4": {"note": "two  lines é"}, "7": {}}, edges)]


@pytest.mark.parametrize(
    "data",
    [
        {"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": "b"}]},
        {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]},
        {"nodes": ["a", "b"], "edges": [["a", "b"], ["b", "a"]], "multigraph": False},
        {"graph": {"directed": False, "nodes": {"a": {}, "b": {}}, "edges": [["a", "b"]]}},
        {"graphs": [{"edges": [{"from": "a", "to": "b", "w": float("nan")}]}]},
    ],
)
def test_the_dialects_of_node_link(load, data):
    assert graphs(load("g.json", json.dumps(data))[0]) == [expected(nx.Graph([("a", "b")]))]


def test_json_structures(load):
    nodes = [{"id": n, "load": {"peak": n}, "pos": [n, 2], "seen": [0] * n} for n in range(2)]
    vertices = graphs(load("g.json", json.dumps({"nodes": nodes}))[0])[0][1]
    assert vertices["1"] == {"load.peak": "1", "pos": "1,2", "seen": "[0]"}


def test_ids_and_metadata(load, tmp_path):
    notes = [{"id": "007", "y": 1}, {"name": "b", "y": 0}, {"y": 1}]
    content = "\n".join(json.dumps({"graph": each, "nodes": []}) for each in notes)
    table, _ = load("g.jsonl", content)
    assert (table.ids.tolist(), metadata(table)) == (["007", "b", "2"], {"y": ["1", "0", "1"]})
    assert load("g.jsonl", content, id_field="Name")[0].ids.tolist() == ["", "b", ""]
    with pytest.raises(InputError, match=r"no field 'key'; it has .*'y'"):
        load("g.jsonl", content, id_field="key")
    write(tmp_path, {f"s/{s}/net.gml": writers.gml(GOOD) for s in ("sub-1", "sub-2")})
    assert read(tmp_path / "s")[0].ids.tolist() == ["sub-1/net", "sub-2/net"]


def test_gspan(load, any_pieces):
    content = "t # 07 1\nv 0 C\nv 1 O\ne 0 1 2\ne 1 0 2\n\nt # 8\nt # 9\nv 0 C\ne 0 5 1\nt # -1\n"
    table, [rejected] = load("no-suffix", content)
    first = plain(False, {"0": {"label": "C"}, "1": {"label": "O"}}, [("0", "1", {"label": "2"})])
    assert graphs(table) == [first, (False, {}, [])]
    assert (table.ids.tolist(), metadata(table)) == (["07", "8"], {"class": ["1", None]})
    assert str(rejected) == "no-suffix, line 8: an edge ends at '5', which is no vertex"


def test_graph6_and_its_relatives(load, any_pieces):
    samples = [nx.gnp_random_graph(n, 0.3, seed=n) for n in (0, 1, 2, 7, 63, 7, 70)]
    multi = nx.MultiGraph([(0, 1), (0, 1), (2, 2)])
    lines = [nx.to_graph6_bytes(graph, header=not graph) for graph in samples]
    content = b"".join([*lines, b"G??\n", nx.to_sparse6_bytes(multi, header=False), b"&BP?\n"])
    table, [rejected] = load("all.g6", content)
    assert graphs(table) == list(map(expected, [*samples, multi, nx.DiGraph([(0, 1), (1, 2)])]))
    assert table.ids.tolist() == list("012345689")
    assert str(rejected) == "all.g6, line 8: it has 3 characters, but 8 vertices need 6"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("graphml", writers.graphml(GOOD)[:-30], "seems to be truncated"),
        ("graphml", "<graphml>\n<graph></node></graphml>", "line 2: it is not well-formed"),
        ("graphml", writers.graphml(GOOD).replace('id="1"', 'id="0"'), "two vertices have the id"),
        ("graphml", writers.graphml(GOOD).replace('key="d0"', 'key="z"'), "not declared"),
        ("graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedge"),
        ("graphml", "<html/>", "root element is <html>"),
        ("gexf", writers.gexf(GOOD).replace('source="0"', 'source="x"'), "'x', which is no vertex"),
        ("gexf", writers.gexf(GOOD).replace('weight="', 'weight="x'), "declared a number"),
        ("gxl", writers.gxl(GOOD).replace("</float>", "e999</float>"), "'weight' holds inf"),
        (
            "gxl",
            "<gxl>" + "<graph><node id='a'>" * 200 + "</node></graph>" * 200 + "</gxl>",
            "nest",
        ),
        ("gml", writers.gml(GOOD)[:-30], "seems to be truncated"),
        ("gml", "graph [" + " a [" * 5000 + " ]" * 5001, "nested more than 100"),
        ("json", writers.node_link(GOOD)[:-30], "seems to be truncated"),
        ("json", '{"nodes": ' + "[" * 100_000, "nested more than 100"),
        ("json", json.dumps({"nodes": list(range(5000))}), "5,000 vertices; the limit is 4,096"),
        ("json", json.dumps({"nodes": [{"v": [0] * 70_000}]}), "70,000 numbers"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_among_good_ones_is_one_bad_record(tmp_path, name, content, reason):
    good = writers.DOCUMENTS[name](GOOD)
    write(tmp_path / "in", {f"1.{name}": good, f"2.{name}": content, f"3.{name}": good})
    table, [rejected] = read(tmp_path / "in")
    assert table.ids.tolist() == ["1", "3"]
    assert rejected.place.startswith(f"in/2.{name}") and reason in str(rejected)


def test_a_bad_graph_in_a_long_file_has_its_line(load, any_pieces):
    lines = MANY.split("\n")
    lines[5] = lines[5].replace('source="', 'source="x')
    table, [rejected] = load("all.graphml", "\n".join(lines))
    assert (table.ids.tolist(), rejected.place) == (["000", "001", "003"], "all.graphml, line 6")
    line = writers.node_link(GOOD)
    table, [rejected] = load("all.jsonl", f"{line}\n\n{line[:50]}\n{line}\n")
    assert (table.ids.tolist(), rejected.place) == (["0", "2"], "all.jsonl, line 3")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("all.graphml", MANY[:-40]),
        ("all.graphml", MANY.removesuffix("</graphml>\n")),
        ("all.gml", (writers.gml(GOOD) * 3)[:-40]),
        ("all.gml", (writers.gml(GOOD) * 3)[:-2]),
        ("all.jsonl", "\n".join([writers.node_link(GOOD)] * 3)[:-40]),
        ("all.json", "[" + ",".join([writers.node_link(GOOD)] * 3)),
        ("all.json", "[" + ",".join([writers.node_link(GOOD)] * 3)[:-2]),
        ("all.lg", "t # 0\nv 0 a\nv 1 a\ne 0 1 b\ne 1 1"),
        ("all.g6", "G???F{\nG???F{\nG??"),
    ],
    ids=lambda value: value[:12],
)
def test_a_truncated_file_of_many_graphs_is_refused(load, any_pieces, name, content):
    with pytest.raises(InputError, match="truncated"):
        load(name, content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("value", ['"text"', 'SYSTEM "own.txt"'])
def test_no_entity_is_expanded(load, encoding, value):
    content = f'<!DOCTYPE gxl [<!ENTITY e {value}>]><gxl><graph><node id="&e;"/></graph></gxl>'
    with pytest.raises(InputError, match="declares XML entities"):
        load("g.gxl", content.encode(encoding))


def test_a_giant_is_refused_without_being_parsed(load, monkeypatch):
    monkeypatch.setattr(xml, "_WORTH_COUNTING", 10_000)
    giant = "<graph>" + "<node id=unquoted/>" * 5000 + "</graph></graphml>"
    table, [rejected] = load("all.graphml", MANY.replace("</graphml>", giant))
    assert len(table) == 4 and "line 8: the graph has 5,000 vertices" in str(rejected)


def test_json_with_the_labels_beside_the_edges(load):
    table, _ = load("g.json", '{"edges": [[1, 0]], "features": {"0": "a", "1": "b"}}')
    assert graphs(table)[0][1] == {"0": {"features": "a"}, "1": {"features": "b"}}
