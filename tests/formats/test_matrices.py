import gzip
import io

import numpy as np
import openpyxl
import pytest
from scipy import sparse

from gq_dist.errors import InputError
from gq_dist.formats.options import FLAT_LAYOUTS
from gq_dist.graphs.convert.arrays import stack_table
from tests.formats.reading import graphs, metadata, read, write

MATRIX = np.array([[0, 0.5, 0, 2], [0.5, 0, -1, 0], [0, -1, 0, 3], [2, 0, 3, 0]])
ROWS = [",".join(f"{cell:g}" for cell in row) for row in MATRIX]
BARE = "\n".join(ROWS) + "\n"


def cells(table):
    return (
        table.vertex_offsets.tolist(),
        table.edges.tolist(),
        table.edge_columns["weight"].tolist(),
    )


def margins(corner, across, down):
    return "\n".join([corner + ",".join(across), *map(",".join, zip(down, ROWS, strict=True))])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (BARE, None),
        (BARE.replace(",", "  "), None),
        (BARE.replace(",", ";").replace(".", ","), None),
        ("Subject 1, at rest\n\n" + BARE.replace("\n", ",\n"), None),
        (BARE + ",,,\n,,,\n", None),
        ("# made by a pipeline\n" + BARE, None),
        ("0,1,2,3\n" + BARE, None),
        ("NaN,0.5,0,2\n0.5,inf,-1,0\n0,-1,NA,3\n2,0,3,\n", None),
        ("0,,,\n0.5,0,,\n0,-1,0,\n2,0,3,0\n", None),
        (margins(",", "0123", "0123"), None),
        (margins(",", "1234", "1234"), "1234"),
        ("a,b,c,d\n" + BARE, "abcd"),
        (margins(",", "abcd", "abcd"), "abcd"),
        (margins("region,", "abcd", "abcd"), "abcd"),
        (margins("", "abcd", "abcd"), "abcd"),
        (margins("REGION,", "ABCD", "abcd"), "abcd"),
        (",B,A,C,D\na,0.5,0,0,2\nb,0,0.5,-1,0\nc,-1,0,0,3\nd,0,2,3,0\n", "abcd"),
        (margins("", "", "abcd"), "abcd"),
        (",b,a,c,d\na,0.5,0,0,2\nb,0,0.5,-1,0\nc,-1,0,0,3\nd,0,2,3,0\n", "abcd"),
    ],
)
def test_a_matrix_as_people_save_it(load, content, names):
    table, _ = load("sub-01.csv", content, strict=True)
    assert cells(table) == cells(stack_table(MATRIX[None], 0))
    assert table.ids.tolist() == ["sub-01"]
    assert (table.vertex_names and "".join(table.vertex_names.tolist())) == names


def test_a_matrix_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in MATRIX.tolist():
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    assert cells(read(tmp_path / "m.xlsx")[0]) == cells(stack_table(MATRIX[None], 0))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (BARE.replace("-1", "x", 1), "line 2: 'x' is not a number"),
        (BARE.replace("\n0.5", "\n#REF!"), "line 2: '#REF!' is not a number"),
        (BARE.replace("-1", "nan", 1), "cell (1, 2) holds NaN"),
        ("\n".join(ROWS[:3]), "must be square"),
        (BARE[:-5], "must be square"),
        (BARE.replace(",-1,0\n", ",-1\n"), "line 2: a matrix must be square"),
        ("", "it is empty"),
    ],
)
def test_a_bad_matrix_in_a_folder_is_one_bad_record(tmp_path, content, reason):
    subjects = "id,age,sex\ns1,30,f\ns2,31,m\n"
    write(tmp_path, {"s1.csv": BARE, "s2.csv": content, "s3.csv": BARE, "subjects.csv": subjects})
    table, [rejected] = read(tmp_path)
    assert table.ids.tolist() == ["s1", "s3"]
    assert "s2.csv" in rejected.place and reason in str(rejected)


def test_three_rows_of_three_could_be_an_edge_list(load):
    content = "0 1 5\n1 2 6\n0 2 7\n"
    with pytest.raises(InputError, match="--format matrix or --format edgelist"):
        load("g.txt", content)
    assert len(load("g.txt", content, format="edgelist")[0].edges) == 3
    assert len(load("g.txt", content, format="matrix")[0].edges) == 7


def test_triangles_and_padding_on_request(tmp_path):
    np.save(tmp_path / "m.npy", np.pad(np.triu(MATRIX), (0, 2)))
    table, _ = read(tmp_path / "m.npy")
    assert (table.directed.tolist(), table.vertex_offsets.tolist()) == ([True], [0, 6])
    table, _ = read(tmp_path / "m.npy", directed=False, padded=True)
    assert graphs(table) == graphs(stack_table(MATRIX[None], 0))


@pytest.mark.parametrize("layout", FLAT_LAYOUTS)
def test_flattened_matrices(load, tmp_path, layout, any_pieces):
    stack = np.stack([MATRIX, MATRIX[::-1, ::-1], 2 * MATRIX])
    kept = {"upper": np.less, "lower": np.greater, "upper-diagonal": np.less_equal}
    kept |= {"lower-diagonal": np.greater_equal, "full": lambda i, j: i >= 0}
    rows = stack[:, kept[layout](*np.indices((4, 4)))]
    lines = [",".join(map(str, row)) for row in rows]
    header = ",".join(["Id", "visits", *(f"c{n}" for n in range(rows.shape[1]))])
    content = "\n".join([header, *(f"00{n},{n},{line}" for n, line in enumerate(lines))])
    table, _ = load("flat.csv", content, flat=layout)
    assert (table.ids.tolist(), metadata(table)) == (["000", "001", "002"], {"visits": list("012")})
    np.save(tmp_path / "flat.npy", rows)
    others = (
        load("bare.csv", "\n".join(lines), flat=layout),
        read(tmp_path / "flat.npy", flat=layout),
    )
    for each in (table, *(found for found, _ in others)):
        assert graphs(each) == graphs(stack_table(stack, 0))


def test_numbered_columns_are_taken_in_their_order(load):
    table, _ = load("flat.csv", "id,c10,c8,c9\na,3,1,2\n", flat="upper")
    assert cells(table)[2] == [[1], [2], [3]]


@pytest.mark.parametrize("header", ["", ",".join(f"c{n}" for n in range(15)) + "\n"])
def test_flattened_matrices_are_not_guessed(load, header):
    with pytest.raises(InputError, match=r"order 6.*--flat upper"):
        load("flat.csv", header + ("1,0,1," * 5)[:-1] + "\n" + ("0,1,1," * 5)[:-1])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_stack_with_what_describes_it(tmp_path, save, any_pieces):
    stack = np.stack([MATRIX, 2 * MATRIX])
    save(tmp_path / "s.npz", matrices=stack, names=list("abcd"), ids=["07", "08"], y=[1, 0])
    table, _ = read(tmp_path / "s.npz")
    assert cells(table) == cells(stack_table(stack, 0))
    assert (table.ids.tolist(), metadata(table)) == (["07", "08"], {"y": ["1", "0"]})
    assert table.vertex_names.tolist() == list("abcd") * 2
    save(tmp_path / "two.npz", rest=stack, task=stack[:1])
    with pytest.raises(InputError, match=r"'rest' .*--sheet"):
        read(tmp_path / "two.npz")
    assert len(read(tmp_path / "two.npz", sheet="task")[0]) == 1


def test_sparse_and_gzipped_arrays(load, tmp_path):
    sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(MATRIX))
    np.save(stored := io.BytesIO(), np.asfortranarray(np.triu(MATRIX)))
    assert graphs(read(tmp_path / "m.npz")[0]) == graphs(stack_table(MATRIX[None], 0))
    table, _ = load("m.npy.gz", gzip.compress(stored.getvalue()))
    assert graphs(table) == graphs(stack_table(np.triu(MATRIX)[None], 0))


def test_pickles_and_giants_are_refused_from_the_header(load, tmp_path):
    np.savez(tmp_path / "o.npz", graphs=np.array([np.eye(2), np.eye(3)], object))
    with pytest.raises(InputError, match="pickled objects"):
        read(tmp_path / "o.npz")
    header = {"descr": "<f8", "fortran_order": False, "shape": (1, 10**6, 10**6)}
    np.lib.format.write_array_header_1_0(stored := io.BytesIO(), header)
    with pytest.raises(InputError, match="1,000,000 vertices"):
        load("giant.npy", stored.getvalue())


def test_spoiled_columns_do_not_shrink_a_flattened_matrix(load):
    with pytest.raises(InputError, match="line 2: 'x' is not a number"):
        load("g.csv", "id,c1,c2,c3,c4,c5,c6\na,1,2,3,x,x,x\nb,4,5,6,x,x,x\n", flat="upper")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rounding_makes_no_matrix_directed(tmp_path, dtype):
    rounded = np.corrcoef(np.random.default_rng(0).normal(size=(20, 50)), dtype=dtype)
    assert (rounded != rounded.T).any()
    np.save(tmp_path / "m.npy", np.stack([rounded, rounded + np.tri(20, dtype=dtype) / 1e4]))
    assert read(tmp_path / "m.npy")[0].directed.tolist() == [False, True]


def test_flattened_matrices_beside_the_index_of_pandas(load):
    table, _ = load("g.csv", ",c1,c2,c3\n0,1,2,3\n1,4,5,6\n", flat="upper")
    assert table.edge_columns["weight"].ravel().tolist() == [1, 2, 3, 4, 5, 6]
