import shutil

import numpy as np
import pytest

from gq_dist.errors import InputError
from gq_dist.formats import pieces, spans
from gq_dist.formats.sources import open_sources
from tests.formats.reading import read_table

FILES = {  # graphs 2 and 4 are empty; graph 3 is directed, and has a loop
    "A": "1, 2\n2, 1\n2, 3\n3, 2\n1, 2\n4, 5\n5, 5\n",
    "graph_indicator": "1\n1\n1\n3\n3\n",
    "graph_labels": "01\n-1\n1\n1\n",
    "node_labels": "6\n7\n6\n8\n6\n",
    "node_attributes": "0.5, 1\n1.5, 2\n2.5, 3\n3.5, 4\n4.5, 5\n",
    "edge_labels": "0\n0\n1\n1\n0\n2\n0\n",
}


@pytest.fixture
def folder(tmp_path):
    def write(spell=lambda text: text, **changes):
        (tmp_path / "SET").mkdir(exist_ok=True)
        for role, content in (FILES | changes).items():
            if content is not None:
                (tmp_path / "SET" / f"SET_{role}.txt").write_bytes(spell(content).encode())
        return tmp_path / "SET"

    return write


def check(path):
    table, rejected = read_table([path], True)
    assert not rejected
    assert table.ids.tolist() == ["1", "2", "3", "4"]
    assert table.vertex_offsets.tolist() == [0, 3, 3, 5, 5]
    assert table.edge_offsets.tolist() == [0, 2, 2, 4, 4]
    assert table.edges.tolist() == [[0, 1], [1, 2], [0, 1], [1, 1]]
    assert table.directed.tolist() == [False, False, True, False]
    assert table.vertex_columns["label"].tolist() == ["6", "7", "6", "8", "6"]
    assert table.vertex_columns["attribute"][:, 0].tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert table.edge_columns["label"].tolist() == ["0", "1", "2", "0"]
    assert {n: c.tolist() for n, c in table.metadata.items()} == {"class": ["01", "-1", "1", "1"]}


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(", ", "\t").rstrip(),
        lambda text: text.replace(",", ""),
        lambda text: text.replace(", ", ";").replace("\n", ";\n;;\n"),
    ],
)
def test_a_folder(folder, spell):
    check(folder(spell))


def test_a_zip_and_the_folder_above(folder, tmp_path):
    folder()
    check(tmp_path)
    check(shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "SET"))


def test_it_is_cut_between_graphs_unless_their_lines_are_mixed(folder, monkeypatch):
    monkeypatch.setattr(spans, "SCALE", 0)
    assert len(list(open_sources([folder()])[0].pieces())) == 2
    check(folder())
    check(folder(A="4, 5\n1, 2\n2, 1\n5, 5\n2, 3\n3, 2\n", edge_labels="2\n0\n0\n0\n1\n1\n"))
    check(
        folder(
            graph_indicator="1\n3\n1\n1\n3\n",
            node_labels="6\n8\n7\n6\n6\n",
            node_attributes="0.5, 1\n3.5, 4\n1.5, 2\n2.5, 3\n4.5, 5\n",
            A="1, 3\n3, 1\n3, 4\n4, 3\n1, 3\n2, 5\n5, 5\n",
        )
    )


def test_arcs_that_differ_in_their_values_make_a_graph_directed(folder):
    table, _ = read_table([folder(edge_labels="0\n1\n1\n1\n0\n2\n0\n")], True)
    assert table.directed[0] and table.edge_offsets[1] == 4


def test_more_than_three_numbers_are_separate_attributes(folder):
    table, _ = read_table([folder(node_attributes="1, 2, 3, 4\n" * 5)], True)
    assert list(table.vertex_columns) == ["label", *(f"attribute_{i}" for i in range(4))]
    np.testing.assert_array_equal(table.vertex_columns["attribute_3"], [[4]] * 5)


def test_a_graph_past_the_limit_is_listed(folder, monkeypatch):
    monkeypatch.setattr(pieces, "MAX_ORDER", 2)
    table, [rejected] = read_table([folder()], False)
    assert table.ids.tolist() == ["2", "3", "4"]
    assert "graph 1: the graph has 3 vertices" in str(rejected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": None}, "SET_A.txt is missing"),
        ({"node_labels": "6\n7\n"}, "node_labels.txt has 2 lines, but needs 5"),
        ({"graph_labels": "1\n"}, "graph_labels.txt has 1 lines, but needs 3"),
        ({"graph_labels": "class\n1\n1\n1\n"}, "remove the heading"),
        ({"node_attributes": "1\n2\nnan\n4\n5\n"}, "row 3: it holds NaN"),
        ({"node_attributes": "1\n2\nn/a\n4\n5\n"}, "row 3: 'n/a' is not a number"),
        ({"node_attributes": "1\n2\n3, 3\n4\n5\n"}, "row 3: it has 2 number"),
        ({"A": "1, 4\n", "edge_labels": None}, "1 and 4 are not vertices of one graph"),
        ({"A": "1, 9\n", "edge_labels": None}, "1 and 9 are not vertices of one graph"),
        ({"A": "0, 1\n", "edge_labels": None}, "numbered from 1, not 0"),
        ({"graph_indicator": "1\n1\n1\n1\n99999999999\n", "graph_labels": None}, "up to 99,"),
    ],
)
def test_a_fault_is_named(folder, changes, message):
    with pytest.raises(InputError, match=message):
        read_table([folder(**changes)], False)


def test_what_is_not_a_dataset(folder, tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="truncated"):
        read_table([tmp_path / "cut.zip"], False)
    with pytest.raises(InputError, match="truncated"):
        read_table([tmp_path], False)
    with pytest.raises(InputError, match="name its folder"):
        read_table([folder() / "SET_A.txt"], False)
