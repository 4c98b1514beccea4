import gzip
import zipfile

import pytest

from gq_dist.errors import InputError
from gq_dist.formats import files
from gq_dist.formats.options import ReadOptions
from gq_dist.formats.sources import open_sources
from tests.formats import writers
from tests.formats.reading import read, write

GML = writers.gml(writers.sample(0))


def test_a_folder_is_read_in_natural_order_and_says_what_it_left(tmp_path):
    strays = ["README.md", ".hidden.gml", "__MACOSX/g1.gml", "out/g.gml", "out/.gq-job.json"]
    content = dict.fromkeys(["g10.gml", "g9.gml", "deeper/g1.gml", *strays], GML)
    write(tmp_path / "in", content | {"subjects.csv": "id,age\ng9,3\n", "meta.json": "{}"})
    assert read(tmp_path / "in")[0].ids.tolist() == ["g1", "g9", "g10"]
    [source] = open_sources([tmp_path / "in"])
    assert source.passed_over == ["in/meta.json", "in/subjects.csv"]
    assert read(tmp_path / "in/g*.gml")[0].ids.tolist() == ["g9", "g10"]
    assert read(tmp_path / "**/deeper/*")[0].ids.tolist() == ["g1"]


def test_several_formats_in_a_folder(tmp_path):
    graphml = writers.graphml(writers.sample(1))
    write(tmp_path, {"a.gml": GML, "b.graphml": graphml})
    assert read(tmp_path)[0].ids.tolist() == ["a", "b"]
    write(tmp_path, {"a.graphml": graphml})
    with pytest.raises(InputError, match="may hold the same graphs"):
        read(tmp_path)
    assert read(tmp_path, format="gml")[0].ids.tolist() == ["a"]


@pytest.mark.parametrize("name", writers.DOCUMENTS)
def test_a_format_is_known_by_its_content_or_can_be_named(load, tmp_path, name):
    content = writers.DOCUMENTS[name](writers.sample(0))
    assert len(load("download", content)[0]) == 1
    write(tmp_path / "in", {"a.bin": content, "b.bin": content})
    assert len(read(tmp_path / "in", format=name)[0]) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("graphs.pkl", b"\x80\x04N.", "pickle, which gq never loads"),
        ("book.xls", b"\xd0\xcf\x00", "save it as .xlsx"),
        ("all.tar.gz", gzip.compress(b"\0" * 999), "unpack it"),
        ("in.csv", "", "is empty"),
        ("in.g6", "G???F{\nnot a graph\nnor this\n", r"Most records cannot be read \(2 of 3\)"),
        ("in.gml.gz", gzip.compress(GML.encode())[:-9], "truncated"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_says_why(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_nothing_there(tmp_path):
    for name, message in (
        ("*.gml", "No file matches"),
        ("", "holds no graphs"),
        ("x", "not exist"),
    ):
        with pytest.raises(InputError, match=message):
            read(tmp_path / name)


def test_options_are_checked():
    for options in ({"format": "dot"}, {"flat": "side"}, {"encoding": "zlib"}, {"decimal": ";"}):
        with pytest.raises(InputError):
            ReadOptions(**options)


def test_limits_on_what_is_unpacked(load, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 1 << 20)
    content = b"@\n" * (1 << 24)
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in.g6", content)
    with pytest.raises(InputError, match="unpacks to over 500 times"):
        read(tmp_path / "in.zip")
    with pytest.raises(InputError, match="unpacks to over 500 times"):
        load("in.g6.gz", gzip.compress(content))
    with pytest.raises(InputError, match="record of over 1 MiB"):
        load("in.jsonl", " " * (1 << 23))


def test_a_damaged_member_of_a_zip(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "in.zip", "w") as archive:
        archive.writestr("g.gml", GML)
    path.write_bytes(path.read_bytes().replace(b"id 1", b"id 9"))
    with pytest.raises(InputError, match=r"g\.gml is truncated or damaged"):
        read(path)


def test_direction_is_taken_as_told_or_refused(tmp_path, load):
    once = write(tmp_path, {"S_A.txt": "1, 2\n", "S_graph_indicator.txt": "1\n1\n"})
    found = [read(*once, directed=told)[0].directed[0] for told in (None, True, False)]
    assert found == [True, True, False]
    with pytest.raises(InputError, match="says itself"):
        load("g.json", '{"links": [[0, 1]]}', directed=True)
    with pytest.raises(InputError, match="are for matrices"):
        load("g.json", '{"links": [[0, 1]]}', padded=True)
