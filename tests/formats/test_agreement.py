"""The same graphs give the same distances, whatever their format and wherever they lie."""

import bz2
import gzip
import lzma
import pickle
import shutil

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.formats import spans
from gq_dist.formats.sources import open_sources
from gq_dist.locations import as_path
from tests.formats import writers
from tests.formats.reading import expected, graphs, read, write

SAMPLES = [writers.sample(seed) for seed in range(6)]
COLLECTIONS = {
    **{
        suffix: {f"g{n}.{suffix}": spell(graph) for n, graph in enumerate(SAMPLES)}
        for suffix, spell in writers.DOCUMENTS.items()
    },
    "one graphml": {"all.graphml": writers.many_graphml(SAMPLES)},
    "one gml": {"all.gml": "".join(map(writers.gml, SAMPLES))},
    "array": {"all.json": "[" + ",\n".join(map(writers.node_link, SAMPLES)) + "]\n"},
    "lines": {"all.jsonl": "\n".join(map(writers.node_link, SAMPLES))},
    "tables": writers.tables(SAMPLES),
    "tu": writers.tudataset(SAMPLES),
}


@pytest.mark.parametrize("name", COLLECTIONS)
def test_attributed_graphs(tmp_path, name):
    write(tmp_path, COLLECTIONS[name])
    found = gq.pairwise_distances(gq.read(tmp_path), effort="exact")
    np.testing.assert_allclose(found, gq.pairwise_distances(SAMPLES, effort="exact"))


def test_weighted_and_plain_graphs(tmp_path):
    plain = [nx.connected_watts_strogatz_graph(6, 2, 0.5, seed=seed) for seed in range(4)]
    stack = np.stack([nx.to_numpy_array(graph) for graph in plain])
    np.save(tmp_path / "stack.npy", stack)
    np.savez_compressed(tmp_path / "each.npz", *stack)
    files = {"all.g6": b"".join(map(nx.to_graph6_bytes, plain))}
    files["all.s6"] = b"".join(map(nx.to_sparse6_bytes, plain))
    for n, graph in enumerate(plain):
        files[f"lists/{n}.txt"] = "\n".join(nx.generate_edgelist(graph))
        files[f"matrices/{n}.csv"] = "\n".join(",".join(map(str, row)) for row in stack[n])
    write(tmp_path, files)
    for name in ("stack.npy", "each.npz", "all.g6", "all.s6", "lists", "matrices"):
        found = gq.pairwise_distances(gq.read(tmp_path / name))
        np.testing.assert_array_equal(found, gq.pairwise_distances(plain), err_msg=name)


@pytest.mark.parametrize("name", COLLECTIONS)
def test_containers_and_pieces_change_nothing(tmp_path, name, monkeypatch):
    files = COLLECTIONS[name]
    whole, _ = read(*write(tmp_path / "plain", files))
    packers = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
    for end, pack in packers.items():
        write(tmp_path / end, {f"{n}.{end}": pack(text.encode()) for n, text in files.items()})
    write(tmp_path / "windows", {n: "\ufeff" + t.replace("\n", "\r\n") for n, t in files.items()})
    write(remote := as_path(f"memory://formats/{tmp_path.name}"), files)
    places = [tmp_path / folder for folder in ("plain", "windows", "plain/*", *packers)]
    places += [remote, remote / "*.*", shutil.make_archive(tmp_path / "z", "zip", tmp_path / "gz")]
    for scale in (1, 1e-4, 0):
        monkeypatch.setattr(spans, "SCALE", scale)
        for place in places:
            table, rejected = read(place)
            assert (graphs(table), rejected) == (graphs(whole), []), (scale, place)
            assert table.ids.tolist() == whole.ids.tolist()


@pytest.mark.parametrize(
    "name", ["one graphml", "one gml", "array", "lines", "tables", "tu", "gxl"]
)
def test_a_piece_names_its_bytes_and_does_not_carry_them(tmp_path, name, monkeypatch):
    monkeypatch.setattr(spans, "SCALE", 5e-5)
    write(tmp_path, COLLECTIONS[name])
    [source] = open_sources([tmp_path])
    pieces = list(source.pieces())
    assert len({piece.key for piece in pieces}) == len(pieces) > 1
    packed = [pickle.dumps(piece) for piece in pieces]
    weight = str(next(w for *_, w in SAMPLES[-1].edges(data="weight") if w % 0.25)).encode()
    assert not any(weight in data for data in packed)
    assert sum(len(pickle.loads(data).parse().table) for data in packed) == len(SAMPLES)


@pytest.mark.parametrize("suffix", writers.DOCUMENTS)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_direction_loops_parallel_edges_and_missing_values(tmp_path, suffix, kind):
    samples = [writers.sample(seed, kind) for seed in range(4)] + [kind()]
    del samples[0].nodes[1]["type"]
    spell = writers.DOCUMENTS[suffix]
    table, _ = read(*write(tmp_path, {f"{n}.{suffix}": spell(g) for n, g in enumerate(samples)}))
    table.vertex_columns.pop("label", None)  # which networkx adds to GML and GEXF
    assert graphs(table) == list(map(expected, samples))
