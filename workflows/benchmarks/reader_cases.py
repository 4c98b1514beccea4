"""For each reader: how to write an input of some size, and its library's bare parse of that."""

import csv
import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import openpyxl
import public_data
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from rdkit import Chem
from scipy.spatial.distance import squareform

DISTINCT = 2000  # graphs, which a larger input repeats


@dataclass(frozen=True)
class Case:
    """`parse` returns the graphs as objects, unless its library makes none and `objects` does."""

    file: str
    large: int
    write: Callable[[Path, Iterable[Any]], None]
    parse: Callable[[Path], Any]
    graphs: Callable[[Path], list[Any]]
    objects: bool = False
    options: dict[str, str] = field(default_factory=dict)

    def some(self, data: Path, count: int) -> Iterator[Any]:
        return islice(cycle(self.graphs(data)), count)


@cache
def smiles(data: Path) -> list[str]:
    return public_data.smiles(data, "test")[:DISTINCT]


@cache
def networks(data: Path) -> list[nx.Graph]:
    """The molecules, with a category on each vertex and a weight on each edge."""
    random, graphs = np.random.default_rng(0), []
    for molecule in map(Chem.MolFromSmiles, smiles(data)):
        graphs.append(graph := nx.Graph())
        graph.add_nodes_from((a.GetIdx(), {"type": a.GetAtomicNum()}) for a in molecule.GetAtoms())
        for bond in molecule.GetBonds():
            weight = round(random.random(), 4) + 0.5
            graph.add_edge(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), weight=round(weight, 4))
    return graphs


def matrices(data: Path) -> list[np.ndarray]:
    return [tensor[..., 0] for tensor in public_data.correlations(data)]


def lines(spell: Callable[[int, Any], str], first: str = "", last: str = "") -> Callable[..., None]:
    def write(path: Path, graphs: Iterable[Any]) -> None:
        with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
            file.write(first)
            file.writelines(spell(number, graph) for number, graph in enumerate(graphs))
            file.write(last)

    return write


def folder(suffix: str, spell: Callable[[Any], str]) -> Callable[..., None]:
    def write(path: Path, graphs: Iterable[Any]) -> None:
        path.mkdir()
        spelled: dict[int, str] = {}
        for number, graph in enumerate(graphs):
            if id(graph) not in spelled:
                spelled[id(graph)] = spell(graph)
            (path / f"g{number}.{suffix}").write_text(spelled[id(graph)])

    return write


def each(parse: Callable[[Path], Any]) -> Callable[[Path], list[Any]]:
    return lambda path: [parse(file) for file in path.iterdir()]


def joined(generate: Callable[..., Iterable[str]], **options: Any) -> Callable[[Any], str]:
    return lambda graph: "\n".join(generate(graph, **options)) + "\n"


def molecules(texts: Iterable[str]) -> list[Any]:
    return list(map(Chem.MolFromSmiles, texts))


def parse_csv(path: Path) -> list[Any]:
    with gzip.open(path, "rt") as file:
        return molecules(row["smiles"] for row in csv.DictReader(file))


def write_workbook(path: Path, texts: Iterable[str]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (("id", "smiles"), *enumerate(texts)):
        sheet.append(row)
    book.save(path)


def parse_workbook(path: Path) -> list[Any]:
    sheet = openpyxl.load_workbook(path, read_only=True).active
    return molecules(row[1] for row in sheet.iter_rows(min_row=2, values_only=True))


@cache
def sd_record(text: str) -> str:
    return f"{Chem.MolToMolBlock(Chem.MolFromSmiles(text))}> <note>\nsome text\n\n$$$$\n"


def gxl(graph: nx.Graph) -> str:
    nodes = (
        f'<node id="{n}"><attr name="type"><int>{t}</int></attr></node>'
        for n, t in graph.nodes("type")
    )
    edges = (
        f'<edge from="{s}" to="{t}"><attr name="weight"><float>{w}</float></attr></edge>'
        for s, t, w in graph.edges(data="weight")
    )
    return f'<gxl><graph edgemode="undirected">{"".join([*nodes, *edges])}</graph></gxl>'


def graphml_element(number: int, graph: nx.Graph) -> str:
    nodes = (f'<node id="{n}"><data key="t">{t}</data></node>\n' for n, t in graph.nodes("type"))
    edges = (
        f'<edge source="{s}" target="{t}"><data key="w">{w}</data></edge>\n'
        for s, t, w in graph.edges(data="weight")
    )
    return f'<graph id="{number}" edgedefault="undirected">{"".join([*nodes, *edges])}</graph>\n'


GRAPHML_START = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    '<key id="t" for="node" attr.name="type" attr.type="int"/>'
    '<key id="w" for="edge" attr.name="weight" attr.type="double"/>'
)


@cache
def node_link(graph: nx.Graph) -> str:
    return json.dumps(nx.node_link_data(graph, edges="edges"))


def parse_json_lines(path: Path) -> list[nx.Graph]:
    with path.open() as file:
        return [nx.node_link_graph(json.loads(line), edges="edges") for line in file]


def gspan(number: int, graph: nx.Graph) -> str:
    nodes = (f"v {n} {t}\n" for n, t in graph.nodes("type"))
    edges = (f"e {s} {t} {int(2 * w)}\n" for s, t, w in graph.edges(data="weight"))
    return "".join([f"t # {number}\n", *nodes, *edges])


def columns(graphs: Iterable[nx.Graph]) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The vertices and the edges of all the graphs."""
    arrays = cache(lambda g: (np.array([*g.nodes("type")]), np.array([*g.edges(data="weight")])))
    found = []
    for parts in zip(*map(arrays, graphs), strict=True):
        owner = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        found.append([owner, *np.concatenate(parts).T])
    vertices = dict(zip(("graph", "node", "type"), found[0], strict=True))
    edges = dict(zip(("graph", "source", "target", "weight"), found[1], strict=True))
    return vertices, edges | {end: edges[end].astype(int) for end in ("source", "target")}


def save(path: Path, *arrays: np.ndarray) -> None:
    table = pa.table(arrays, names=list(map(str, range(len(arrays)))))
    with pa.output_stream(path) as file:
        pa.csv.write_csv(table, file, pa.csv.WriteOptions(include_header=False))


def edge_tables(suffix: str, shuffled: bool = False) -> Callable[..., None]:
    def write(path: Path, graphs: Iterable[nx.Graph]) -> None:
        path.mkdir()
        for name, table in zip(("nodes", "edges"), map(pa.table, columns(graphs)), strict=True):
            if shuffled:
                table = table.take(np.random.default_rng(0).permutation(len(table)))
            (pa.csv.write_csv if suffix == "csv" else pq.write_table)(
                table, path / f"{name}.{suffix}"
            )

    return write


def write_tudataset(path: Path, graphs: Iterable[nx.Graph]) -> None:
    path.mkdir()
    vertices, edges = columns(graphs)
    first = np.searchsorted(vertices["graph"], edges["graph"]) + 1
    ends = np.stack([edges["source"] + first, edges["target"] + first], axis=1)
    save(path / "S_A.txt", ends.ravel(), ends[:, ::-1].ravel())
    save(path / "S_edge_attributes.txt", edges["weight"].repeat(2))
    save(path / "S_graph_indicator.txt", vertices["graph"] + 1)
    save(path / "S_node_labels.txt", vertices["type"])


def write_ogb(path: Path, graphs: Iterable[nx.Graph]) -> None:
    path.mkdir()
    vertices, edges = columns(graphs)
    save(path / "edge.csv.gz", edges["source"], edges["target"])
    save(path / "edge-feat.csv.gz", edges["weight"])
    save(path / "node-feat.csv.gz", vertices["type"])
    save(path / "num-node-list.csv.gz", np.bincount(vertices["graph"]))
    save(path / "num-edge-list.csv.gz", np.bincount(edges["graph"]))


def numbers(row: np.ndarray) -> str:
    return ",".join(map(str, row.tolist())) + "\n"


def dense_list(matrix: np.ndarray) -> str:
    return "".join(f"{i} {j} {matrix[i, j]}\n" for i, j in np.argwhere(np.triu(matrix)))


def load_csv(path: Path) -> np.ndarray:
    return np.loadtxt(path, delimiter=",")


CASES = {
    "SMILES": Case(
        "in.smi",
        20_000,
        lines("{1} m{0}\n".format),
        lambda p: molecules(p.read_text().splitlines()),
        smiles,
    ),
    "CSV, gzip": Case(
        "in.csv.gz", 20_000, lines("m{},{}\n".format, "id,smiles\n"), parse_csv, smiles
    ),
    "Parquet": Case(
        "in.parquet",
        20_000,
        lambda p, texts: pq.write_table(pa.table({"smiles": list(texts)}), p),
        lambda p: molecules(pq.read_table(p)["smiles"].to_pylist()),
        smiles,
    ),
    "Excel": Case("in.xlsx", 20_000, write_workbook, parse_workbook, smiles),
    "SDF": Case(
        "in.sdf",
        10_000,
        lines(lambda _, text: sd_record(text)),
        lambda p: list(Chem.ForwardSDMolSupplier(str(p))),
        smiles,
    ),
    "TUDataset": Case("in", 50_000, write_tudataset, each(load_csv), networks, True),
    "OGB": Case("in", 50_000, write_ogb, each(load_csv), networks, True),
    "GXL files": Case("in", 5_000, folder("gxl", gxl), each(ElementTree.parse), networks, True),
    "gSpan": Case(
        "in.lg",
        20_000,
        lines(gspan),
        lambda p: list(map(str.split, p.read_text().splitlines())),
        networks,
        True,
    ),
    "graph6": Case(
        "in.g6",
        20_000,
        lines(lambda _, g: nx.to_graph6_bytes(g, header=False).decode()),
        nx.read_graph6,
        networks,
    ),
    "GraphML files": Case(
        "in", 5_000, folder("graphml", joined(nx.generate_graphml)), each(nx.read_graphml), networks
    ),
    "GraphML, one file": Case(
        "in.graphml",
        5_000,
        lines(graphml_element, GRAPHML_START, "</graphml>"),
        lambda p: list(nx.GraphMLReader()(p)),
        networks,
    ),
    "GML files": Case(
        "in", 2_000, folder("gml", joined(nx.generate_gml)), each(nx.read_gml), networks
    ),
    "GEXF files": Case(
        "in", 5_000, folder("gexf", joined(nx.generate_gexf)), each(nx.read_gexf), networks
    ),
    "JSON files": Case(
        "in", 5_000, folder("json", node_link), each(lambda p: parse_json_lines(p)[0]), networks
    ),
    "JSON Lines": Case(
        "in.jsonl", 20_000, lines(lambda _, g: node_link(g) + "\n"), parse_json_lines, networks
    ),
    "Edge lists": Case(
        "in",
        5_000,
        folder("edgelist", joined(nx.generate_edgelist, data=["weight"])),
        each(nx.read_weighted_edgelist),
        networks,
    ),
    "Edge lists, dense": Case(
        "in",
        2_000,
        folder("edgelist", dense_list),
        each(np.loadtxt),
        matrices,
        True,
    ),
    "Edge tables, CSV": Case(
        "in", 50_000, edge_tables("csv"), each(pa.csv.read_csv), networks, True
    ),
    "Edge tables, shuffled": Case(
        "in", 50_000, edge_tables("csv", True), each(pa.csv.read_csv), networks, True
    ),
    "Edge tables, Parquet": Case(
        "in", 50_000, edge_tables("parquet"), each(pq.read_table), networks, True
    ),
    ".npy": Case("in.npy", 10_000, lambda p, ms: np.save(p, list(ms)), np.load, matrices),
    ".npz": Case(
        "in.npz",
        10_000,
        lambda p, ms: np.savez_compressed(p, list(ms)),
        lambda p: np.load(p)["arr_0"],
        matrices,
    ),
    "Matrix CSVs": Case(
        "in", 5_000, folder("csv", lambda m: "".join(map(numbers, m))), each(load_csv), matrices
    ),
    "Flattened triangles": Case(
        "in.csv",
        10_000,
        lines(lambda _, m: numbers(squareform(m))),
        load_csv,
        matrices,
        True,
        {"flat": "upper"},
    ),
}
