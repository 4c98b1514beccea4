import networkx as nx
import pytest

import gq_dist as gq
from gq_dist.corpus import objects

IDS = ["sub-1_dti", "sub-10_dti", "sub-2_a", "sub-2_b", "0007", "7", "scan", "x_y_z"]
TABLE = """Subjects, spring
Participant ID;group;age
sub-1;a;1,5
sub-2;b;2
0007;c;3
scan.csv;d;4
x;e;5
x_y;f;6
sub-99;g;7
"""


def graphs():
    return [nx.Graph(name=name, group="own") for name in IDS]


def test_rows_join_by_id_or_unique_prefix(tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "PIECE_GRAPHS", 3)
    (table := tmp_path / "people.csv").write_text(TABLE)
    with pytest.warns(UserWarning, match="6 record"):
        batch = gq.read(graphs(), metadata=table)
    for joined in (batch, gq.ingest(graphs(), tmp_path / "out", metadata=table)):
        assert {name: column.tolist() for name, column in joined.metadata.items()} == {
            "group": ["own"] * 8,
            "Participant ID": ["sub-1", "", "sub-2", "sub-2", "0007", "", "scan.csv", ""],
            "group (people.csv)": ["a", "", "b", "b", "c", "", "d", ""],
            "age": ["1.5", "", "2", "2", "3", "", "4", ""],
        }
        assert list(joined.unmatched) == [
            "graph 'sub-10_dti' has no row in people.csv",
            "graph '7' has no row in people.csv",
            "graph 'x_y_z' matches both 'x' and 'x_y' in people.csv",
            "people.csv, line 7: no graph matches 'x'",
            "people.csv, line 8: no graph matches 'x_y'",
            "people.csv, line 9: no graph matches 'sub-99'",
        ]


def test_columns_in_memory_join_to_positions(tmp_path):
    columns = {"score": [0.5, None], "row": [1, 0]}
    corpus = gq.ingest([nx.Graph()] * 2, tmp_path / "out", metadata=columns, metadata_id="row")
    assert {name: list(column) for name, column in corpus.metadata.items()} == {
        "score": ["", "0.5"]
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metadata": {"id": ["a", "b"]}}, "No row of the metadata matches.*'sub-1_dti'"),
        ({"metadata": {"id": ["7", "7"], "v": [1, 2]}}, "row 1 repeats the id '7'"),
        ({"metadata": {"id": ["7"]}, "metadata_id": "key"}, "'key'"),
        ({"metadata": [1, 2]}, "columns of one length"),
        ({"metadata": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(options, message, tmp_path):
    with pytest.raises(gq.InputError, match=message):
        gq.ingest(graphs(), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
