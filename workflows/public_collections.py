"""Reads every public collection, and checks its counts and its inferred schema.

Each is read into memory and ingested in small pieces, and the two must agree. The folder holds
tu/, iam/, molecules/, connectomes/, formats/ and truth/; docs/benchmarks.md says where from.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gq_dist as gq
from gq_dist.formats import spans
from gq_dist.graphs.ragged import owners

MOLECULE = "element charge | bond"
WEIGHTED, LABELLED, BARE, PLACED = "1 | weight=w", "label | label", "1 | 1", "1 x=n y=n | "
OPTIONS = {"connectomes/mlsp_fnc.csv": {"flat": "upper"}}


class Expected(NamedTuple):
    """Edges are distinct unordered pairs. In a schema 1 is presence, n a number, w a weight."""

    graphs: int
    vertices: int | None = None
    edges: int | None = None
    schema: str | None = None
    never: str = ""  # attributes that must not count


COLLECTIONS = {
    "tu/MUTAG.zip": Expected(188, 3371, 3721, LABELLED),
    "tu/PTC_MR.zip": Expected(344, 4915, 5054, LABELLED),
    "tu/BZR.zip": Expected(405, 14479, 15535, "label attribute=n | 1"),
    "tu/BZR_MD.zip": Expected(306, 6519, 68867, "label | label attribute=n"),
    "tu/ENZYMES.zip": Expected(600, 19580, 37282, "label 17*n | 1", "attribute_17"),
    "tu/NCI1.zip": Expected(4110, 122747, 132753, "label | 1"),
    "tu/Mutagenicity.zip": Expected(4337, 131488, 133447, LABELLED),
    "tu/IMDB-BINARY.zip": Expected(1000, 19773, 96531, BARE),
    "tu/Letter-high.zip": Expected(2250, 10507, 10125, "1 attribute=n | 1"),
    "tu/Fingerprint.zip": Expected(2800, 15167, 12378, "1 attribute=n | 1 attribute=n"),
    "tu/COIL-RAG.zip": Expected(3900, 11757, 11794),
    "tu/DBLP_v1.zip": Expected(19456, 203954, 382256, LABELLED),
    "iam/Letter-low.zip": Expected(2250, 10522, 7046, PLACED + "1"),
    "iam/Letter-high.zip": Expected(2250, 10507, 10125, PLACED + "1"),
    "iam/GREC.zip": Expected(
        1100, 12660, 13128, "type x=n y=n | type0 type1 angle0=n angle1=n frequency=n"
    ),
    "iam/AIDS.zip": Expected(2000, 31385, 32390, "charge symbol | valence", "chem x y"),
    "iam/Fingerprint.zip": Expected(4000, 21951, 17943, PLACED + "1 angle=n orient=n"),
    "molecules/first_5K.smi": Expected(4991, schema=MOLECULE),
    "molecules/first_200.props.sdf": Expected(200, schema=MOLECULE),
    "molecules/cdk2.sdf": Expected(47, schema=MOLECULE),
    "molecules/qm9_smiles.csv.gz": Expected(130831, schema=MOLECULE),
    "molecules/moses_test.csv.gz": Expected(176074, schema=MOLECULE),
    "molecules/moses_train.csv.gz": Expected(1584663, schema=MOLECULE),
    "connectomes/mlsp_fnc.csv": Expected(86, 86 * 28, 86 * 378, WEIGHTED),
    "connectomes/mice.zip": Expected(32, 32 * 332, schema=WEIGHTED),
    "formats/topology_zoo_graphml.zip": Expected(276, never="id key label geocode_id"),
    "formats/topology_zoo_gml.zip": Expected(276, never="id label geocode_id"),
    "formats/nodelink_json.zip": Expected(26, never="name"),
    "formats/graph8c.g6": Expected(11117, 8 * 11117, schema=BARE),
    "formats/sr251256.g6": Expected(15, 15 * 25, 15 * 150, BARE),
    "formats/Chemical_340": Expected(340, schema=LABELLED),
    "formats/ogbg_molbace.zip": Expected(1513),
    "formats/football_ppn.npy": Expected(128, 128 * 11, schema=WEIGHTED),
    "formats/mammals_grooming.npy": Expected(26, 26 * 18, schema=WEIGHTED),
    "truth/AIDS700nef.zip": Expected(700, schema="type | valence", never="label"),
}


def outline(schema: gq.Schema, domain: str) -> str:
    endings = {"presence": "1", "category": "", "number": "=n", "weight": "=w"}
    own = [each for each in schema.attributes if each.domain == domain]
    words = [each.name + endings[each.kind] for each in own]
    if (numbers := Counter(each.kind for each in own)["number"]) > 8:
        words[-numbers:] = [f"{numbers}*n"]
    return " ".join(words)


def faults(batch: gq.GraphBatch, corpus: gq.Corpus, expected: Expected) -> Iterator[str]:
    table, schema = batch.table, batch.schema
    pairs = np.column_stack([owners(table.edge_offsets), np.sort(table.edges, axis=1)])
    edges = expected.edges and len(np.unique(pairs, axis=0))
    found = (
        len(batch),
        corpus.vertex_count,
        edges,
        f"{outline(schema, 'vertex')} | {outline(schema, 'edge')}",
    )
    for name, ours, theirs in zip(expected._fields, found, expected, strict=False):
        if theirs is not None and ours != theirs:
            yield f"{name}: {ours}, not {theirs}"
    counted = {each.name for each in schema.attributes if each.domain == "vertex"}
    yield from (f"{name} counts" for name in expected.never.split() if name in counted)
    if corpus.schema != schema or corpus.ids.tolist() != batch.ids.tolist():
        yield "the corpus differs from what was read into memory"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("only", nargs="*", help="parts of the names to check")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*could not be read")
    failed, usual = False, spans.SCALE
    for name, expected in COLLECTIONS.items():
        if arguments.only and not any(part in name for part in arguments.only):
            continue
        path, options, spans.SCALE = arguments.data / name, OPTIONS.get(name, {}), usual
        batch = gq.read(path, **options)
        spans.SCALE = usual / 8
        with tempfile.TemporaryDirectory() as folder:
            found = list(
                faults(batch, gq.ingest(path, f"{folder}/corpus.zarr", **options), expected)
            )
        print(f"{name:36} {'; '.join(found) or 'as expected'}", flush=True)
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
