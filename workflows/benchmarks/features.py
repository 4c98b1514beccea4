"""Times every feature through the command line and through Python. Prints Markdown tables.

Progress goes to stderr.
"""

import argparse
import compileall
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markdown_tables import Row, print_table

import gq_dist as gq

GQ = str(Path(sys.executable).with_name("gq"))
CORE = "numpy, numba, zarr, distributed"
SOME = 200  # graphs that serve as queries, as what the user has, and as the rows of a matrix
REPEATS = 7  # of each start-up time, whose median counts


class Input(NamedTuple):
    path: str
    k: int
    aligned: bool | None = None


INPUTS = {
    "PTC_MR": Input("tu/PTC_MR.zip", 8),
    "Mice": Input("connectomes/mice.zip", 4, aligned=True),
    "DBLP_v1": Input("tu/DBLP_v1.zip", 16),
    "QM9": Input("molecules/qm9_smiles.csv.gz", 64),
}


def features(source: Path, k: int, aligned: bool | None) -> Iterator[tuple[str, str, Callable]]:
    """Each feature's command, and the same job in Python, where the graphs are held in memory."""
    how = " --aligned" * bool(aligned)
    yield "Read", f"ingest {shlex.quote(str(source))} -o all.zarr", lambda: gq.read(source)
    graphs, random = gq.open_corpus("all.zarr")[:], np.random.default_rng(0)
    some = graphs[random.permutation(len(graphs))[: min(SOME, len(graphs) // 4)]]
    gq.ingest(some, "some.zarr")
    gq.ingest(some[:2], "two.zarr")

    def unfitted(k: int) -> Any:
        return type(gq.load("run"))(k, random_state=0, aligned=aligned)  # the command's method

    yield "Fit", f"fit all.zarr -k {k} -o run{how}", lambda: unfitted(k).fit(graphs)
    model = gq.load("run")
    yield "Open a run", "info run", lambda: gq.load("run")
    yield "Report", "report run -o a.html", lambda: gq.report("run")
    yield "Export", "export run -o a.csv", lambda: gq.export("run", "b.csv")
    yield (
        "Export, every column",
        "export run -o a.parquet --with-metadata --runner-up --percentile",
        lambda: gq.export("run", "b.parquet", metadata=True, runner_up=True, percentile=True),
    )
    yield "Decode", "decode run -o a.graphml", lambda: gq.write(model, "b.graphml")
    yield "Encode", "encode run all.zarr -o c.csv", lambda: model.encode(graphs)
    yield (
        "Search, building the index",
        "search run some.zarr -o d.csv",
        lambda: gq.SearchIndex(model, graphs).search(some),
    )
    yield "Search for two", "search run two.zarr", lambda: gq.SearchIndex("run").search(some[:2])
    yield "Pick 50 typical", "pick run -n 50", lambda: gq.pick(model, 50, graphs)
    yield (
        "Pick 50 diverse",
        "pick run -n 50 --have some.zarr",
        lambda: gq.pick(model, 50, graphs, have=some),
    )
    yield (
        "Sweep, 8 fits",
        f"sweep all.zarr -k 2,4 --repeats 2{how}",
        lambda: gq.sweep(graphs, [2, 4], unfitted(2), repeats=2),
    )
    yield (
        "Distance",
        f"distance two.zarr{how}",
        lambda: gq.align(*some[:2], aligned=aligned).lower_bound,
    )
    yield (
        "Matrix",
        f"distance some.zarr -o a.npy{how}",
        lambda: gq.pairwise_distances(some, aligned=aligned),
    )
    yield (
        "Geodesic",
        f"geodesic two.zarr -o c.json{how}",
        lambda: gq.geodesic(*some[:2], 0.5, aligned=aligned),
    )
    yield "Audit", "audit run", lambda: model.audit(graphs)
    yield "Score", "score run some.zarr", lambda: gq.distortion(some, model)
    yield "Schema", "schema run", lambda: str(gq.open_corpus("all.zarr").schema)
    words = list(map("".join, random.choice([*"ACGT"], (len(graphs), 20)).tolist()))
    Path("words.jsonl").write_text("\n".join(map(json.dumps, words)))
    yield (
        "As many sequences",
        "structures sequences words.jsonl -o words.zarr",
        lambda: gq.from_sequences(words),
    )
    yield "Mean", f"mean all.zarr -o b.json{how}", lambda: gq.mean(graphs, aligned=aligned)


def seconds(work: Callable[[], Any] | list[str]) -> float:
    """The wall time of a call, or of a command."""
    start = time.perf_counter()
    if callable(work):
        work()
    elif (ended := subprocess.run(work, capture_output=True, text=True)).returncode:
        sys.exit(f"{shlex.join(work)} failed:\n{ended.stderr}")
    return time.perf_counter() - start


def column(data: Path, name: str, warming: bool = False) -> dict[str, str]:
    cells, (path, *options) = {}, INPUTS[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for feature, command, call in features(data / path, *options):
            if warming and feature.startswith(("Sweep", "Mean")):  # they need no further kernel
                continue
            skipped = warming and feature not in ("Read", "Fit")
            times = 0 if skipped else seconds([GQ, *shlex.split(command)]), seconds(call)
            cells[feature] = "{:.1f} / {:.2f}".format(*times)
            if not warming:
                print(f"{name}, {feature}: {cells[feature]}", file=sys.stderr)
    return cells


def doors(data: Path, names: list[str]) -> Iterator[Row]:
    column(data, "PTC_MR", warming=True)  # compiles, and loads the kernels into this process
    columns = [column(data, name) for name in names]
    yield "Seconds: command / Python", *names
    for feature in columns[0]:
        yield feature, *(cells[feature] for cells in columns)


def dependencies() -> str:
    """The top-level modules of what the package requires; none of their submodules."""
    lines = (line for line in requires("gq_dist") or () if "extra ==" not in line)
    required = {re.split(r"[^\w-]", line)[0].lower().replace("_", "-") for line in lines}
    return ", ".join(
        module
        for module, homes in sorted(packages_distributions().items())
        if module.isidentifier() and module[0] != "_"
        if homes[0].lower().replace("_", "-") in required
    )


def start_up(data: Path) -> Iterator[Row]:
    fit = [GQ, "fit", str(data / "tu/MUTAG.zip"), "-k", "8", "-o", "run", "--overwrite"]
    yield "Command", "Seconds", "Importing", "Seconds", "Ratio"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for title, command, name, modules in [
            ("`gq --help`", [GQ, "--help"], "numba", "numba"),
            ("`gq fit MUTAG.zip -k 8`", fit, "all required dependencies", dependencies()),
            ("`gq fit MUTAG.zip -k 8`", fit, CORE, CORE),
        ]:
            both = command, [sys.executable, "-c", f"import {modules}"]
            ours, theirs = np.median([list(map(seconds, both)) for _ in range(REPEATS)], axis=0)
            figures = f"{theirs:.2f}", f"{ours / theirs:.2f}"
            yield title, f"{ours:.2f}", name, *figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public graphs")
    parser.add_argument("--only", choices=["start-up", *INPUTS], action="append")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(gq.__file__).parent, quiet=1)  # as an installation does
    data, only = arguments.data.resolve(), arguments.only or ["start-up", *INPUTS]
    if names := [name for name in only if name in INPUTS]:
        print_table(doors(data, names))
    if "start-up" in only:
        print_table(start_up(data))
