"""A mangled file is read into a sound table, or refused with a message. Nothing else may happen."""

import io
import os

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gq_dist.errors import InputError
from gq_dist.formats import spans
from gq_dist.formats.edges import lists
from gq_dist.graphs.infer import infer_schema
from gq_dist.graphs.kinds import typed
from gq_dist.graphs.ragged import owners
from tests.formats import writers
from tests.formats.reading import read, write
from tests.formats.test_edges import LIST, TABLE
from tests.formats.test_matrices import BARE, MATRIX, margins
from tests.formats.test_ogb import FILES as OGB

GRAPHS = [writers.sample(seed) for seed in (11, 14, 21)]
TOKENS = [
    *"\n\r\t ,;\"'#<>/[]{}:&~-.019e\\é\0²",
    *("", "nan", "1e999", "null", "[]", "{}", "9" * 25, "-1", "<graph>", "</graph>", "$$$$\n"),
]
MOLFILE = (
    "m\n\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n" + "    0.0000" * 3 + " C   0  0\nM  END\n"
)


def saved(save, **arrays):
    save(stored := io.BytesIO(), **arrays)
    return stored.getvalue()


SEEDS = {
    **{name: {f"g.{name}": spell(GRAPHS[0])} for name, spell in writers.DOCUMENTS.items()},
    "many graphml": {"g.graphml": writers.many_graphml(GRAPHS)},
    "many gml": {"g.gml": "".join(map(writers.gml, GRAPHS))},
    "array": {"g.json": f"[{','.join(map(writers.node_link, GRAPHS))}]"},
    "jsonl": {"g.jsonl": "\n".join(map(writers.node_link, GRAPHS))},
    "cxl": {"g.cxl": '<a><print file="g.gxl" class="1"/></a>', "g.gxl": writers.gxl(GRAPHS[0])},
    "gspan": {"g.lg": "t # 0\nv 0 a\nv 1 b\ne 0 1 c\n" * 3},
    "graph6": {"g.g6": b"G???F{\n&BP?\n" + nx.to_sparse6_bytes(nx.path_graph(70))},
    "list": {"g.txt": LIST * 2, "g.el": "a b {'w': 1}\nb c {}\n"},
    "pair": {"g_edges.csv": "source,target\na,b\n", "g_nodes.csv": "id,x\na,1\nb,2\n"},
    "table": {"g.csv": TABLE},
    "tables": writers.tables(GRAPHS),
    "matrix": {"a.csv": BARE, "b.csv": margins(",", "abcd", "abcd")},
    "flat": {"g.csv": "id,c1,c2,c3\na,1,2,3\nb,4,5,6\n"},
    "npy": {"g.npy": saved(np.save, arr=np.stack([MATRIX] * 2).astype("f2"))},
    "npz": {"g.npz": saved(np.savez, a=MATRIX[None].astype("f2"), ids=["x"])},
    "tu": writers.tudataset(GRAPHS) | {"S_graph_labels.txt": "1\n2\n1\n"},
    "ogb": {f"{name}.csv": text for name, text in OGB.items()},
    "smiles": {"g.csv": 'id;smiles;x\n1;CC;0,5\n"a b";C.[Na+];2\n', "h.smi": "CC a\nCO b\n"},
    "sdf": {"g.sdf": f"{MOLFILE}> <id>\n7\n\n$$$$\n" * 3},
}
EDITS = st.tuples(
    st.integers(0, 99), st.integers(0, 9999), st.integers(0, 12), st.sampled_from(TOKENS)
)


def written_and_read(folder, name, files):
    paths = write(folder, files)
    return read(*([folder] if name == "ogb" else paths), flat="upper" if name == "flat" else None)


def check_sound(table):
    orders, owner = np.diff(table.vertex_offsets), owners(table.edge_offsets)
    assert len(orders) == len(table.ids) == len(table.directed) and len(owner) == len(table.edges)
    assert ((table.edges >= 0) & (table.edges < orders[owner, None])).all()
    sized = (table.vertex_columns, orders.sum()), (table.edge_columns, len(owner))
    for columns, rows in (*sized, (table.metadata, len(table))):
        for column in columns.values():
            assert len(column) == rows
            assert not isinstance(column, np.ndarray) or not np.isinf(column).any()


@pytest.mark.parametrize("name", SEEDS)
def test_what_is_mangled_was_good(tmp_path, name):
    assert not written_and_read(tmp_path, name, SEEDS[name])[1]


@pytest.mark.filterwarnings("error", "ignore:Reading `.npy`")
@pytest.mark.parametrize("name", SEEDS)
@settings(
    max_examples=int(os.environ.get("GQ_FUZZ_EXAMPLES", 40)),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(edits=st.lists(EDITS, min_size=1, max_size=3), scale=st.sampled_from([1, 1e-5]))
def test_mangled_files(tmp_path, monkeypatch, name, edits, scale):
    monkeypatch.setattr(spans, "SCALE", scale)
    monkeypatch.setattr(lists, "_FEW_LINES", 200 * scale)
    files = {n: c.encode() if isinstance(c, str) else c for n, c in SEEDS[name].items()}
    for which, at, lost, token in edits:
        data = files[file := list(files)[which % len(files)]]
        at = at * 7919 % (len(data) + 1)
        files[file] = data[:at] + token.encode() + (data[at + lost :] if lost < 12 else b"")
    try:
        table, _ = written_and_read(tmp_path, name, files)
        check_sound(table)
        infer_schema(typed(table))
    except InputError:
        return
