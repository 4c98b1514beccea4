"""Made-up files with the attributes, tags and quirks of each IAM set."""

import numpy as np
import pytest

import gq_dist as gq

ELEMENTS = {"C  ": 1, "O  ": 2, "N  ": 4, "Na ": 29}


def place(rng, tag="float"):
    return {axis: (tag, rng.integers(500) if tag == "Integer" else rng.random()) for axis in "xy"}


def atom(rng):
    symbol = rng.choice(list(ELEMENTS))
    values = {"symbol": ("string", symbol), "chem": ("int", ELEMENTS[symbol])}
    return values | {"charge": ("int", rng.choice([0, 0, 0, 1]))} | place(rng)


def corner(rng):
    return place(rng, "Integer") | {"type": ("String", rng.choice(["corner", "endpoint"]))}


def strokes(rng):
    values = {"frequency": ("Integer", count := rng.choice([1, 1, 2]))}
    for n in range(count):
        angle = f"{rng.normal():.2f}".replace("0.", ".") if rng.random() < 0.9 else "\ufffd"
        values[f"type{n}"] = "String", rng.choice(["line", "arc"])
        values[f"angle{n}"] = "String", angle
    return values


def ridge(rng):
    return {"orient": ("float", rng.normal()), "angle": ("float", rng.normal())}


SETS = {
    "Letter": (place, lambda rng: {}, "=presence x=number y=number | =presence"),
    "GREC": (
        corner,
        strokes,
        "type=category x=number y=number | "
        "type0=category type1=category angle0=number angle1=number frequency=number",
    ),
    "AIDS": (
        atom,
        lambda rng: {"valence": ("int", rng.integers(1, 4))},
        "charge=category symbol=category | valence=category",
    ),
    "Fingerprint": (
        place,
        ridge,
        "=presence x=number y=number | =presence angle=number orient=number",
    ),
}


def write_set(name, folder):
    rng, (vertex, edge, _) = np.random.default_rng(0), SETS[name]

    def attributes(values):
        return "".join(f'<attr name="{k}"><{t}>{v}</{t}></attr>' for k, (t, v) in values.items())

    for number in range(12):
        nodes = "".join(f'<node id="_{v}">{attributes(vertex(rng))}</node>' for v in range(5))
        edges = "".join(
            f'<edge from="_{v}" to="_{v + 1}">{attributes(edge(rng))}</edge>' for v in range(4)
        )
        text = f'<gxl><graph id="g{number}" edgemode="undirected">{nodes}{edges}</graph></gxl>'
        (folder / f"{number}.gxl").write_text(text, "utf-8")
    return folder


@pytest.mark.parametrize("name", SETS)
def test_the_inferred_schema(name, tmp_path_factory):
    folder = write_set(name, tmp_path_factory.mktemp(name))
    schema = gq.read(folder).schema
    counted = [
        " ".join(f"{a.name}={a.kind}" for a in schema.attributes if a.domain == domain)
        for domain in ("vertex", "edge")
    ]
    assert " | ".join(counted) == SETS[name][2]
    assert len({a.scale for a in schema.attributes if a.name in ("x", "y")}) == (name != "AIDS")
    assert gq.ingest(folder, tmp_path_factory.mktemp("out")).schema == schema


def test_aids_counts_as_molecules_do(tmp_path):
    batch = gq.read(write_set("AIDS", tmp_path))
    assert [name for _, name, _ in batch.schema.left_out] == ["chem", "x", "y"]
    assert batch.schema.attributes[1].labels == ("C", "N", "Na", "O")
    charged = np.count_nonzero(batch[0].record.vertex_columns["charge"])
    assert (batch[0].to_dense() ** 2).sum() == 5 + charged + 2 * 4
