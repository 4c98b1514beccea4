import pytest

from gq_dist.errors import InputError
from tests.formats.reading import graphs, metadata, read, write

Chem = pytest.importorskip("rdkit.Chem")
SMILES = ["C[C@H](N)O", "C1=CC=CC=C1", "CC(=O)[O-].[Na+]"]


def record(smiles, title="", v3000=False, **fields):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles, sanitize=True))
    molecule.SetProp("_Name", title)
    data = "".join(f">  <{name}>  (1)\n{value}\n\n" for name, value in fields.items())
    return Chem.MolToMolBlock(molecule, forceV3000=v3000) + data + "$$$$\n"


FILE = "".join(record(s, f"m{n}", n == 1, CAS=f"0{n}", note="a\nb") for n, s in enumerate(SMILES))


@pytest.mark.parametrize(
    "content",
    [FILE, FILE.replace("\n", "\r\n"), FILE.replace("$\n", "$\n\n"), FILE.removesuffix("$$$$\n")],
    ids=range(4),
)
def test_it_gives_what_the_smiles_give(load, content, any_pieces):
    table, rejected = load("in.sdf", content)
    assert (graphs(table), rejected) == (graphs(load("in.smi", "\n".join(SMILES))[0]), [])
    assert table.ids.tolist() == ["m0", "m1", "m2"]
    assert metadata(table) == {
        "smiles": [Chem.CanonSmiles(smiles) for smiles in SMILES],
        "parent_smiles": [None, None, "CC(=O)O"],
        "CAS": ["00", "01", "02"],
        "note": ["a\nb"] * 3,
    }


def test_ids(load, tmp_path):
    table, _ = load("in.sdf", FILE, id_field="cas", keep_salts=True)
    assert (table.ids.tolist(), metadata(table)["title"]) == (
        ["00", "01", "02"],
        ["m0", "m1", "m2"],
    )
    assert table.vertex_offsets.tolist() == [0, 4, 10, 15]
    untitled = record("C", ID="007") + record("N") + record("O", ID="9")
    assert load("in.sdf", untitled)[0].ids.tolist() == ["007", "", "9"]
    assert load("in.sdf", record("C") * 2)[0].ids.tolist() == ["0", "1"]
    files = write(tmp_path, {f"{name}.mol": record("C")[:-5] for name in "ab"})
    assert read(*files)[0].ids.tolist() == ["a", "b"]
    with pytest.raises(InputError, match=r"no field 'key'.*'CAS'"):
        load("in.sdf", FILE, id_field="key")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (record("CC(C)(C)C").replace(" C ", " F "), "valence"),
        (record("C").replace("  5  4", "  9  4"), "cannot parse"),
        (record("C", v3000=True).replace("COUNTS 5", "COUNTS 999999999"), "999,999,999 vertices"),
        (record(""), "no structure"),
    ],
    ids=range(4),
)
def test_a_bad_record_has_its_line(load, bad, reason, any_pieces):
    table, [rejected] = load("in.sdf", FILE + bad + record("N"))
    assert table.ids.tolist() == ["m0", "m1", "m2", "4"]
    assert rejected.place == f"in.sdf, line {FILE.count(chr(10)) + 1}" and reason in rejected.reason


@pytest.mark.parametrize("lost", [7, 30, 200])
def test_a_truncated_file(load, lost, any_pieces):
    with pytest.raises(InputError, match="truncated"):
        load("in.sdf", FILE[:-lost])
