import gzip
import sys
from pathlib import Path

import numpy as np
import pytest

from gq_dist.errors import InputError
from gq_dist.formats import spans
from gq_dist.formats.options import ReadOptions
from gq_dist.graphs.convert.objects import to_table
from tests.formats.reading import read_table

Chem = pytest.importorskip("rdkit.Chem")

TABLE = "id,smiles,logP\n0007,CCO,-0.3\nb 2,c1ccccc1,2.1\n3,CC(=O)O,\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.smi", strict=False, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table([path], strict, ReadOptions(**options))

    return read


def structure(table):
    columns = [*table.vertex_columns.values(), *table.edge_columns.values()]
    return table.vertex_offsets.tolist(), table.edges.tolist(), [c.tolist() for c in columns]


def test_the_nci_set_reads_as_rdkit_reads_it():
    from rdkit import RDConfig

    path = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi")
    table, rejected = read_table([path], False, ReadOptions(keep_salts=True))
    expected = [Chem.MolFromSmiles(line) for line in path.read_text().splitlines()]
    lines = [number for number, molecule in enumerate(expected, 1) if molecule is None]
    assert [record.place for record in rejected] == [f"first_5K.smi, line {n}" for n in lines]
    expected = to_table([molecule for molecule in expected if molecule is not None])
    assert structure(table) == structure(expected)
    assert table.ids.tolist() == expected.ids.tolist()


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", "\t"),
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace(",", " , "),
        TABLE.replace("id,smiles", "Compound ID,Canonical_SMILES"),
        TABLE.replace("\n", ",\n\n,,\n"),
        "SMILES export, version 2\nI made this today\n\n" + TABLE.rstrip(),
        '"id","smiles","logP"\n"0007","CCO","-0.3"\n"b 2","c1ccccc1","2.1"\n"3","CC(=O)O",""\n',
    ],
)
def test_a_table_as_people_save_it(read, content):
    table, rejected = read(content, "in.CSV")
    assert not rejected
    assert table.ids.tolist() == ["0007", "b 2", "3"]
    assert np.diff(table.vertex_offsets).tolist() == [3, 6, 4]
    assert {name: column.tolist() for name, column in table.metadata.items()} == {
        "smiles": ["CCO", "c1ccccc1", "CC(=O)O"],
        "logP": ["-0.3", "2.1", None],
    }


@pytest.mark.parametrize(
    "content",
    [
        "CCO ethyl alcohol\nCN 007\n",
        "CCO\tethyl alcohol\t46.07\n\n  CN\t007\t31.06",
        "SMILES Name\nCCO ethyl alcohol\nCN 007\n",
        "# smiles id\nCCO ethyl alcohol\nCN 007\n",
        "# SMILES from a made-up screening library\nCCO ethyl alcohol\nCN 007\n",
        "CCO,ethyl alcohol\nCN,007\n",
        "CCO |$;;a b$| ethyl alcohol\nCN 007\n",
    ],
)
def test_a_list_as_people_save_it(read, content):
    table, rejected = read(content)
    assert (table.ids.tolist(), rejected) == (["ethyl alcohol", "007"], [])


def test_bad_records_are_listed_and_do_not_shift_the_ids(read):
    content = "CCO\nC1CC\n\nC(C)(C)(C)(C)C\nCC\u2013O\n[H]OC\nC\n"
    table, rejected = read(content)
    assert table.ids.tolist() == ["0", "4", "5"]
    assert np.diff(table.vertex_offsets).tolist() == [3, 2, 1]
    assert str(rejected[0]) == "in.smi, line 2: 'C1CC' is not valid SMILES"
    assert [record.place[-1] for record in rejected] == ["2", "4", "5"]
    assert "valence" in rejected[1].reason
    with pytest.raises(InputError, match=r"in\.smi, line 2"):
        read(content, strict=True)


def test_every_row_is_read_or_listed_wherever_the_pieces_are_cut(read, monkeypatch):
    content = 'name,smiles\n"two\nlines",CC\n5" pipe,CN\nx,y,CO\nblank,\n"open,CS\nlast,CF\n'
    whole = read(content, "in.csv")
    monkeypatch.setattr(spans, "SCALE", 0)
    for table, rejected in (whole, read(content, "in.csv")):
        assert table.ids.tolist() == ["two\nlines", '5" pipe', "last"]
        assert [record.place[-1] for record in rejected] == ["5", "6", "7"]


def test_mangled_tables_are_read_or_refused_but_never_crash(read):
    rng = np.random.default_rng(0)
    for attempt in range(150):
        characters = list(TABLE)
        for at in rng.integers(len(characters), size=4):
            characters[at] = rng.choice(list('",;\t\n #|[.é'))
        try:
            table, _ = read("".join(characters), ["in.csv", "in.smi"][attempt % 2])
        except InputError:
            continue
        assert {len(column) for column in table.metadata.values()} == {len(table)}


@pytest.mark.parametrize(
    ("salt", "parent"),
    [
        ("CC(=O)[O-].[Na+]", "CC(=O)O"),
        ("CC(=O)O[Na]", "CC(=O)O"),
        ("Cl.CCN", "CCN"),
        ("[NH3+]CC(=O)[O-]", "NCC(=O)O"),
        ("C[N+](C)(C)C.[Br-]", "C[N+](C)(C)C"),
        ("C[N+](C)(C)C", None),
        ("C[N+](=O)[O-]", None),
        ("[O-][n+]1ccccc1", None),
    ],
)
def test_a_record_is_reduced_to_its_neutral_parent(read, salt, parent):
    table, _ = read(salt)
    assert table.metadata["smiles"].tolist() == [salt]
    assert structure(table) == structure(to_table([Chem.MolFromSmiles(parent or salt)]))
    parents = table.metadata.get("parent_smiles")
    assert (parents and parents.tolist()[0]) == parent
    kept, _ = read(salt, keep_salts=True)
    assert structure(kept) == structure(to_table([Chem.MolFromSmiles(salt)]))


def test_gzip_and_several_files(read, tmp_path):
    read(gzip.compress(b"CC\n" * 500), "a.smi.gz")
    read("CO\n", "b.smi")
    paths = [tmp_path / "a.smi.gz", tmp_path / "b.smi"]
    assert read_table(paths, True)[0].ids.tolist() == list(map(str, range(501)))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "in.smi", "holds no graphs"),
        ("id,smiles\n", "in.csv", "holds no graphs"),
        ("xx\nyy\n", "in.smi", "No record of the 2 .*line 1"),
        ("N,weight\n1,2\n3,4\n", "in.csv", "no column named SMILES"),
        ("start_smiles,end_smiles\nCC,CO\n", "in.csv", "'start_smiles' and 'end_smiles'"),
        ("CCO éthanol\n".encode("cp1252"), "in.smi", "not UTF-8"),
        ("CCO\n".encode("utf-16"), "in.smi", "not UTF-8"),
        (gzip.compress(b"CCO\n" * 999)[:-9], "in.smi.gz", "truncated"),
        ("CCO", "in.docx", "unknown format"),
    ],
)
def test_an_unreadable_file_names_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_missing_file_and_missing_rdkit(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.smi does not exist"):
        read_table([tmp_path / "absent.smi"], False)
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    with pytest.raises(InputError, match=r"pip install 'gq_dist\[chem\]'"):
        read("CCO\n")
