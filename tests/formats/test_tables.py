import csv
import datetime
import gzip
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gq_dist as gq
from gq_dist.errors import InputError
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.tables.whole import read_text_table

CLEAN = "id,group,score\n0007,a b,0.5\n1.10,é,1234.25\nx,c,\n"
EXPECTED = {
    "id": ["0007", "1.10", "x"],
    "group": ["a b", "é", "c"],
    "score": ["0.5", "1234.25", ""],
}
GERMAN = "id;group;score\n0007;a b;0,5\n1.10;é;1.234,25\nx;c;\n"


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_text_table(path, ReadOptions(**options))
    return {
        name: table.columns[n] if n == table.id_column() else list(table.values(n))
        for n, name in enumerate(table.names)
    }


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.replace("1234.25", '"1,234.25"'),
        CLEAN.replace("x,c,\n", "id,group,score\nx,c\n"),
        "Subjects, second wave\nExported today\n\n" + CLEAN,
        "Subjects,,\n,,\n" + CLEAN,
        ",Subjects,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "sep=;\n" + GERMAN,
        "A title, with a comma\nAnd another, too\n" + GERMAN,
        GERMAN.replace(";", "\t"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    path = tmp_path / "t.csv"
    assert read(path, content) == EXPECTED


def test_other_encodings_are_named_by_the_user(tmp_path):
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(InputError, match=f"not UTF-8.*--encoding {encoding}"):
            read(tmp_path / "t.csv", CLEAN.encode(encoding))
        assert read(tmp_path / "t.csv", encoding=encoding) == EXPECTED


def test_a_number_that_could_be_two_is_left_as_written(tmp_path):
    path = tmp_path / "t.tsv"
    assert read(path, "id\tn\na\t1,234\n")["n"] == ["1,234"]
    assert read(path, decimal=",")["n"] == ["1.234"]
    assert read(path, decimal=".")["n"] == ["1234"]


def test_gzip_and_parquet(tmp_path):
    assert read(tmp_path / "t.csv.gz", gzip.compress(CLEAN.encode())) == EXPECTED
    pq.write_table(pa.table(EXPECTED | {"score": [0.5, 1234.25, None]}), tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet") == EXPECTED
    with pytest.raises(InputError, match="truncated"):
        read(tmp_path / "cut.parquet", (tmp_path / "t.parquet").read_bytes()[:-20])


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Data")
    day = datetime.datetime(2020, 1, 2)
    for row in (["Title"], [], ["id", "note", "day"], [7, '5" a\nb', day], ["x", 0.1, None]):
        sheet.append(row)
    sheet["A4"].number_format = "0000"
    book.save(path)
    expected = {"id": ["0007", "x"], "note": ['5" a b', "0.1"], "day": ["2020-01-02", ""]}
    assert read(path) == expected
    assert read_text_table(path).lines == [4, 5]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    assert read(path, sheet="data") == expected


def test_a_workbook_expands_no_entity(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", 123])
    book.save(tmp_path / "t.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx") as old,
        zipfile.ZipFile(tmp_path / "e.xlsx", "w") as new,
    ):
        for name in old.namelist():
            data = old.read(name)
            if name.endswith("sheet1.xml"):
                data = b'<!DOCTYPE a [<!ENTITY e "1">]>' + data.replace(b"123", b"&e;")
            new.writestr(name, data)
    with pytest.raises(InputError, match="not a whole Excel workbook"):
        read(tmp_path / "e.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,n\na,1\nb,2,3\nc,4\nd,5\n", "line 3: it has 3 cells"),
        ("id,n,m\na,1,2\nb,2,3\nc,4", "truncated"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", content)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.text('ab,;\t"\n é', max_size=4)] * 2), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_quotes_is_read_back(tmp_path_factory, rows, separator):
    written = io.StringIO()
    writer = csv.writer(written, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows([("id", "p", "q"), *((f"r{n}", *row) for n, row in enumerate(rows))])
    found = read(tmp_path_factory.getbasetemp() / "t.csv", written.getvalue())
    assert list(zip(found["p"], found["q"], strict=True)) == [
        (p.strip(), q.strip()) for p, q in rows
    ]


def test_a_parquet_file_that_repeats_a_huge_text_is_refused(tmp_path):
    notes = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * (1 << 21)])
    table = pa.table({"smiles": ["CCO"] * 2000, "note": notes})
    pq.write_table(table, tmp_path / "in.parquet", store_schema=False)
    with pytest.raises(InputError, match="unpacks to over"):
        gq.read(tmp_path / "in.parquet")
