import gzip

import pytest

from gq_dist.errors import InputError
from tests.formats.reading import graphs, metadata, plain, read, write

FILES = {
    "raw/num-node-list": "2\n0\n3\n",
    "raw/num-edge-list": "1\n0\n2\n",
    "raw/edge": "0,1\n2,1\n0,1\n",
    "raw/node-feat": "5,0\n7,1\n5,0\n5,0\n6,0\n",
    "raw/edge-feat": "0.5\n1\n2\n",
    "raw/graph-label": "1,0\n,\n0,nan\n",
    "mapping/mol": "mol_id,note\n007,a\n008,\n009,c\n",
    "split/scaffold/train": "2\n0\n",
    "split/scaffold/test": "1\n",
}


@pytest.fixture
def dataset(tmp_path):
    def make(**changes):
        files = FILES | {f"raw/{name.replace('_', '-')}": text for name, text in changes.items()}
        write(tmp_path, {f"set/{n}.csv.gz": gzip.compress(t.encode()) for n, t in files.items()})
        return tmp_path

    return make


def test_a_dataset(dataset, any_pieces):
    table, _ = read(dataset(), id_field="mol_id")
    vertices = {
        "0": {"feat_0_code": "5", "feat_1_code": "0"},
        "1": {"feat_0_code": "7", "feat_1_code": "1"},
    }
    assert graphs(table)[:2] == [
        plain(False, vertices, [("0", "1", {"feat": "0.5"})]),
        (False, {}, []),
    ]
    assert (table.ids.tolist(), table.edges.tolist()) == (
        ["007", "008", "009"],
        [[0, 1], [2, 1], [0, 1]],
    )
    assert metadata(table) == {
        "split": ["train", "test", "train"],
        "class_0": ["1", None, "0"],
        "class_1": ["0", None, None],
        "note": ["a", None, "c"],
    }
    assert read(dataset(), directed=True)[0].directed.all()


def test_faults(dataset, any_pieces):
    table, [rejected] = read(dataset(edge="0,1\n2,1\n0,3\n"))
    assert table.ids.tolist() == ["0", "1"]
    assert str(rejected).endswith("edge.csv.gz, row 3: its graph has 3 vertices, numbered from 0")
    with pytest.raises(InputError, match=r"has 2 lines, but needs 5.*truncated"):
        read(dataset(node_feat="5,0\n7,1\n"))


def test_files_as_a_spreadsheet_saves_them(dataset, tmp_path):
    clean = read(dataset())[0]
    folder = dataset(graph_label="1;0\n;\n0; nan\n") / "set/raw"
    (folder / "node-feat.csv.gz").rename(folder / "node-feat.CSV.gz")
    saved = read(tmp_path)[0]
    assert (graphs(saved), metadata(saved)) == (graphs(clean), metadata(clean))
