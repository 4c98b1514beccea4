import random

import networkx as nx
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import gq_dist as gq
from gq_dist.errors import InputError
from gq_dist.formats import spans
from gq_dist.formats.edges import grouping, headers, lists
from tests.formats import writers
from tests.formats.reading import expected, graphs, metadata, plain, read, write

PATH = nx.Graph([(1, 2, {"weight": 0.5}), (2, 10, {"weight": 1234.5}), (10, 10, {"weight": 3.0})])
LIST = "1 2 0.5\n2 10 1234.5\n10 10 3\n"
TABLE = "graph_id,source,target,weight\n" + "".join(
    f"{graph},{line.replace(' ', ',')}\n" for graph in ("007", "7") for line in LIST.splitlines()
)


@pytest.mark.parametrize(
    "content",
    [
        LIST,
        "# a comment\n% and another\n" + LIST.replace(" ", "\t") + "\n\n",
        LIST.replace(" ", "   ").replace("3\n", "3 # a loop\n"),
        LIST + "2 1 0.5\n10 2 1234.5\n",
        LIST.replace(".", ","),
        "Source;Target;WEIGHT\n" + LIST.replace(" ", ";").replace(".", ","),
        "My network\n\nweight,to,from\n0.5,2,1\n1234.5,10,2\n3,10,10\n",
        "source,target,weight\n1,2.0,0.5\n2,10.0,1234.5\n10,10.0,3\n(3 rows)\n",
        "".join(f"{s:.18e} {t:.18e} {w:.18e}\n" for s, t, w in PATH.edges(data="weight")),
        "My network,,\n,,\n" + LIST.replace(" ", ","),
        "a,b,weight\n" + LIST.replace(" ", ", "),
        ",source,target,weight\n0,1,2,0.5\n1,2,10,1234.5\n2,10,10,3\n",
        "\n".join(nx.generate_edgelist(PATH)).replace("0.5", "np.float64(0.5)"),
    ],
)
@pytest.mark.parametrize("few_lines", [0, 200])
def test_an_edge_list_as_people_save_it(load, content, few_lines, monkeypatch):
    monkeypatch.setattr(lists, "_FEW_LINES", few_lines)
    table, _ = load("sub-01.edgelist", content)
    assert (graphs(table), table.ids.tolist()) == ([expected(PATH)], ["sub-01"])
    assert table.vertex_names.tolist() == ["1", "2", "10"]


def test_direction_is_asked_for_where_the_list_suggests_it(load):
    content = "a b\nb a\nb c\nd\n"
    with pytest.raises(InputError, match="--directed, or --undirected"):
        load("g.edges", content)
    vertices, edges = {n: {} for n in "abcd"}, [("a", "b", {}), ("b", "a", {}), ("b", "c", {})]
    for directed in (True, False):
        found = graphs(load("g.edges", content, directed=directed)[0])
        assert found == [plain(directed, vertices, edges)]


def test_a_list_with_its_table_of_vertices(tmp_path):
    files = {"g1_edges.csv": "Source,Target\na,b\n", "g1_nodes.csv": "Id,kind\nc,p\nb,q\na,p\n"}
    write(tmp_path, files | {"g2_edges.csv": "Source,Target\n", "g2_nodes.csv": "Id,kind\nz,q\n"})
    table, _ = read(tmp_path)
    assert (table.ids.tolist(), table.vertex_names.tolist()) == (["g1", "g2"], list("cbaz"))
    assert (table.edges.tolist(), table.vertex_columns["kind"].tolist()) == ([[2, 1]], list("pqpq"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (LIST.replace("0.5", "O.5"), "line 1: the weight 'O.5' is not a number"),
        (LIST.replace("0.5", "inf"), "line 1: 'weight' holds inf"),
        ("", "it is empty"),
        (LIST + "Total 22 1238\n", "line 4: it is a row of totals"),
        (LIST[:-4], "line 3: the file seems to be truncated"),
        ("1 2 {'w': print(1)}\n", "not a dictionary of plain values"),
        ("".join(f"{n} {n + 1} 1\n" for n in range(4096)), "4,097 vertices"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_list_is_one_bad_record(tmp_path, content, reason):
    table, [rejected] = read(*write(tmp_path, {"a.el": LIST, "b.el": content, "c.el": "# none\n"}))
    assert graphs(table) == [expected(PATH), (False, {}, [])]
    assert str(rejected).startswith("b.el") and reason in str(rejected)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        TABLE.replace("1234.5", '"1,234.5"'),
        "Export, today\n\n" + TABLE.replace(",", " , ").replace("\n", "\n,,,\n"),
        TABLE.replace("graph_id,source,target", "Graph ID,SRC,DST").replace(",", "\t"),
        TABLE.replace("\n", ",\n"),
    ],
)
def test_an_edge_table_as_people_save_it(load, content, any_pieces):
    table, rejected = load("export.csv", content)
    assert (graphs(table), table.ids.tolist(), rejected) == ([expected(PATH)] * 2, ["007", "7"], [])


def test_rows_in_any_order_and_in_parquet(tmp_path, monkeypatch):
    samples = [writers.sample(seed, nx.MultiDiGraph) for seed in range(30)]
    for name, content in writers.tables(samples).items():
        header, *rows = content.splitlines(keepends=True)
        random.Random(0).shuffle(rows)
        [path] = write(tmp_path / "csv", {name: "".join([header, *rows])})
        as_text = pa.csv.ConvertOptions(column_types={"graph_id": pa.string()})
        pq.write_table(pa.csv.read_csv(path, convert_options=as_text), tmp_path / f"{name[:-4]}.pq")
    monkeypatch.setattr(grouping, "_FEWEST_PENDING", 3)
    for scale in (1, 1e-4):
        monkeypatch.setattr(spans, "SCALE", scale)
        for place in (tmp_path / "csv", tmp_path / "*.pq"):
            table, _ = read(place, directed=True)
            found = dict(zip(table.ids, graphs(table), strict=True))
            assert found == {f"{n:03}": expected(graph) for n, graph in enumerate(samples)}


def test_what_describes_a_graph_is_metadata(tmp_path, any_pieces):
    edges = "g,u,v,outcome,kind\na,1,2,x,p\na,2,3,x,q\na,3,4,x,q\nb,1,2,y,p\nb,2,3,,p\nc,,,y,\n"
    write(tmp_path, {"edges.csv": edges, "graphs.csv": "id,smiles\nd,CC\nb,CO\n"})
    table, _ = read(tmp_path)
    assert table.ids.tolist() == list("dbac")
    assert table.vertex_offsets.tolist() == [0, 0, 3, 7, 7]
    assert metadata(table) == {"smiles": ["CC", "CO", None, None], "outcome": [None, "y", "x", "y"]}
    assert list(table.edge_columns) == ["kind"]


def test_vectors_in_parquet(tmp_path):
    vertices = {"graph": [5, 5], "node": [0, 1], "pos": [[0.5, 1.0], None]}
    pq.write_table(pa.table(vertices), tmp_path / "v.parquet")
    pq.write_table(pa.table({"graph": [5], "src": [1], "dst": [0]}), tmp_path / "e.parquet")
    found = graphs(read(tmp_path)[0])
    assert found == [plain(False, {"0": {"pos": "0.5,1"}, "1": {}}, [("0", "1", {})])]


def test_bad_rows_cost_their_graph(tmp_path, any_pieces):
    nodes = "graph,node\n" + "".join(f"{g},1\n{g},2\n" for g in "abcdefg") + "c,1\n"
    edges = "graph,from,to\na,1,2\nb,1,9\nd,1,2,3\n,1,2\ne,1,2\n"
    table, rejected = read(*write(tmp_path, {"e.csv": edges, "v.csv": nodes}))
    assert table.ids.tolist() == list("aefg")
    assert list(map(str, rejected)) == [
        "e.csv, line 3: an edge ends at '9', which is no vertex",
        "v.csv, line 16: two vertices have the id '1'",
        "e.csv, line 4: it has 4 cells, and the header has 3",
        "e.csv, line 5: the row has no graph id",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.replace("graph_id", "case_id"), "--id 'case_id'"),
        (TABLE[:-6], "truncated"),
        ("graph\tu\tv\tweight\na\t1\t2\t1,234\n", "which number '1,234' is.*--decimal"),
        ("graph,node,kind\na,1,p\n", "table of vertices"),
    ],
)
def test_a_doubt_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load("export.csv", content)


def test_what_stands_under_a_table_is_no_graph(load):
    table, rejected = load("export.csv", TABLE + "Total,,,2476\nMade by a query\n")
    assert (table.ids.tolist(), [r.place[-1] for r in rejected]) == (["007", "7"], ["8", "9"])


def test_the_graph_column_can_be_named(load):
    table, _ = load("export.csv", TABLE.replace("graph_id", "trial"), id_field="Trial")
    assert table.ids.tolist() == ["007", "7"]


def test_a_hash_sign_in_a_cell_starts_no_comment(load):
    table, _ = load("tags.csv", "source,target\n# as of May, 2020\n#cats,#dogs\nbirds,#cats\n")
    assert table.vertex_names.tolist() == ["#cats", "#dogs", "birds"]
    assert len(table.edges) == 2
    with pytest.raises(InputError, match="line 1: the weight '#DIV/0!' is not a number"):
        load("g.edges", "0,1,#DIV/0!\n1,2,0.5\n2,3,0.5\n")


def test_an_empty_table_of_vertices_is_not_passed_over(tmp_path):
    write(tmp_path, {"edges.csv": TABLE, "nodes.csv": ""})
    with pytest.raises(InputError, match=r"nodes\.csv is empty"):
        read(tmp_path)


def test_a_class_that_shows_late_does_not_leak(load, monkeypatch):
    monkeypatch.setattr(headers, "_JUDGED_BYTES", 100)
    rows = [f"{g},{n},{n + 1},{'pq'[g > 30]},{'abc'[n]}" for n in range(3) for g in range(40)]
    by_graph = sorted(rows, key=lambda row: int(row.split(",")[0]))
    table, _ = load("g.csv", "\n".join(["graph,source,target,outcome,kind", *by_graph]))
    assert (list(table.metadata), list(table.edge_columns)) == (["outcome"], ["kind"])
    table, _ = load("g.csv", "\n".join(["graph,source,target,outcome,kind", *rows]))
    assert "kind" in table.edge_columns


def test_an_unnamed_column_does_not_displace_the_weight(tmp_path):
    batch = gq.read(write(tmp_path, {"g.edges": "1 2 1 1200000\n2 3 1 1200005\n"}))
    assert batch[0].to_dense()[0, 1].sum() == 1
