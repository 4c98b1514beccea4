"""How ingest, fit and encode scale on the MOSES molecules. Prints a Markdown table.

All of it takes about half an hour on two cores; name some parts to run only those.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
import public_data
from peers import timed
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.cluster import MiniBatchKMeans

import gq_dist as gq
from gq_dist.learn.data import Data
from gq_dist.learn.lloyd import iterate
from gq_dist.learn.model import Model
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import FolderShelf
from gq_dist.learn.state import State
from gq_dist.learn.steps import Step, summed
from gq_dist.learn.training import Training
from gq_dist.runtime.cluster import connect

Rows = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    gib: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.gib:.2f} GiB"


def run(*words: object) -> Cost:
    """The wall time of a gq command, and the peak memory of all of its processes together."""
    command = [Path(sys.executable).with_name("gq"), *map(str, words), "--quiet"]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while psutil.wait_procs([process], timeout=0.5)[1]:
        with suppress(psutil.Error):
            members = process, *process.children(recursive=True)
            peak = max(peak, sum(member.memory_full_info().pss for member in members))
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, peak / 2**30)


class Bench:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        self.smiles = public_data.smiles(data, "train")
        self.ingest, self.fit = cache(self._ingest), cache(self._fit)

    def texts(self, name: str) -> list[str]:
        if name == "five-million":
            return list(islice(cycle(self.smiles), 5_000_000))
        if name == "sorted":
            orders = gq.open_corpus(self.ingest("quarter")[0]).orders()
            return [self.smiles[4 * i] for i in np.argsort(orders, kind="stable")]
        return self.smiles[:: {"all": 1, "quarter": 4, "tenth": 10, "warm-up": 400}[name]]

    def _ingest(self, name: str) -> tuple[Path, Cost]:
        source, corpus = self.folder / f"{name}.smi", self.folder / f"{name}.zarr"
        source.write_text("\n".join(self.texts(name)))
        return corpus, run("ingest", source, "-o", corpus, "--workers", 2)

    def _fit(self, name: str, k: int, *options: object) -> tuple[Path, Cost]:
        output = Path(tempfile.mkdtemp(dir=self.folder))
        return output, run(
            "fit", self.ingest(name)[0], "-k", k, "-o", output, "--workers", 2, *options
        )

    def encode(self, model: Path, name: str, workers: int = 2) -> Cost:
        output = Path(tempfile.mkdtemp(dir=self.folder), "labels.parquet")
        return run("encode", model, self.ingest(name)[0], "-o", output, "--workers", workers)


def headline(bench: Bench) -> Rows:
    (_, ingest), (output, fit) = bench.ingest("all"), bench.fit("all", 64)
    some, morgan = bench.smiles[::80], rdFingerprintGenerator.GetMorganGenerator(radius=2)
    scale = len(bench.smiles) / len(some) / 2
    parsing = timed(lambda: sum(Chem.MolFromSmiles(text) is None for text in some))[1] * scale
    bits, describing = timed(
        lambda: np.array([morgan.GetFingerprintAsNumPy(Chem.MolFromSmiles(s)) for s in some], "f4")
    )
    kmeans = MiniBatchKMeans(64, random_state=0).fit(bits)
    fingerprints = (describing + timed(lambda: kmeans.predict(bits))[1]) * scale
    model = gq.load(output)
    yield (
        f"Ingest {len(bench.smiles):,} molecules",
        f"{ingest}; {ingest.seconds / parsing:.2f}× RDKit's parsing",
    )
    yield (
        "Fit, k = 64",
        f"{fit}; distortion {model.distortion_:.2f}, {model.excess_:+.1%} over a full search",
    )
    yield (
        "Both, against fingerprint k-means",
        f"{(ingest.seconds + fit.seconds) / fingerprints:.1f}× as long",
    )


def lloyd(bench: Bench) -> Rows:
    """The second iteration is timed: unlike the first, it also improves the stored mappings."""
    corpus, (output, fit) = gq.open_corpus(bench.ingest("all")[0]), bench.fit("all", 64)
    model, shelf = Model.load(output), FolderShelf(Path(tempfile.mkdtemp(dir=bench.folder)))
    with connect(2, dashboard=False) as executor:
        settings = Settings(64, 0, "lloyd", max_iter=2, tol=0.0)
        training = Training(Data(corpus, corpus.schema, executor), model.space, settings, shelf)
        first = State(training.codebook(model.codebook.codes, model.state))
        one, two = (time.perf_counter() for _ in iterate(training, first))
    yield "One Lloyd iteration", f"{two - one:.0f} s, {(two - one) / fit.seconds:.2f}× the fit"


def graphs(bench: Bench) -> Rows:
    for job, small, large in [
        ("Ingest", bench.ingest("tenth")[1], bench.ingest("all")[1]),
        ("Fit", bench.fit("tenth", 64)[1], bench.fit("all", 64)[1]),
    ]:
        yield (
            f"{job} a tenth of them",
            f"{small}; all take {large.seconds / small.seconds:.1f}× as long",
        )
    (corpus, ingest), (output, fit) = bench.ingest("five-million"), bench.fit("five-million", 64)
    files = sum(1 for folder in (corpus, output) for _ in folder.rglob("*"))
    yield (
        "Five million, by repeating them",
        f"ingest {ingest}; fit {fit}; {files} files and folders",
    )


def clusters(bench: Bench) -> Rows:
    few, many = (bench.encode(bench.fit("all", k)[0], "quarter") for k in (64, 1024))
    yield "Encode a quarter, k = 64", str(few)
    yield "Encode a quarter, k = 1,024", f"{many}; {many.seconds / few.seconds:.1f}× as long"
    for k in (1024, 5000):
        output, fit = bench.fit("all", k)
        model, ratio = gq.load(output), fit.seconds / bench.fit("all", 64)[1].seconds
        quality = f"distortion {model.distortion_:.2f}, {model.excess_:+.1%} over a full search"
        yield f"Fit, k = {k:,}", f"{fit}; {ratio:.1f}× k = 64; {quality}"


def workers(bench: Bench) -> Rows:
    model, _ = bench.fit("all", 64)[0], bench.ingest("quarter")
    with ThreadPoolExecutor(2) as pool:
        apart = list(pool.map(lambda _: bench.encode(model, "quarter", 1).seconds, range(2)))
    share = np.mean(apart) / 2 / bench.encode(model, "quarter").seconds
    yield "Two workers encode", f"{share:.0%} as fast as two independent jobs of one worker"


def order(bench: Bench) -> Rows:
    given, by_size = (gq.load(bench.fit(name, 64)[0]).distortion_ for name in ("quarter", "sorted"))
    yield "Fit a quarter, sorted by size", f"distortion {by_size / given - 1:+.1%}"
    corpus = gq.ingest(bench.data / "tu/Mutagenicity.zip", bench.folder / "mutagenicity.zarr")
    model = gq.GraphKMeans(16, random_state=0, workers=2).fit(corpus)
    data, step = Data(corpus, corpus.schema), Step(model._model.space, model._model.codebook, 0)
    tasks = [timed(lambda p=p: list(data.map("", summed, [p], step)))[1] for p in data.partitions]
    labels, orders = np.asarray(model.labels_), corpus.orders()
    bloat = max(
        code.order / np.median(orders[labels == j]) for j, code in enumerate(model.cluster_centers_)
    )
    yield (
        f"Mutagenicity, graphs of up to {orders.max()} vertices",
        f"the longest task takes {max(tasks) / np.median(tasks):.1f}× the median; "
        f"no code graph exceeds {bloat:.1f}× its region's median order",
    )


def learners(bench: Bench) -> Rows:
    sets = {name: gq.read(bench.data / f"tu/{name}.zip") for name in ("MUTAG", "BZR")}
    sets["20,000 MOSES"] = public_data.molecules(bench.data, 20_000, np.random.default_rng(0))
    for name, graphs in sets.items():
        k = 8 if len(graphs) < 1000 else 32
        lloyd, sgg = (
            np.mean([kind(k, random_state=seed).fit(graphs).distortion_ for seed in range(3)])
            for kind in (gq.GraphKMeans, gq.MiniBatchGraphKMeans)
        )
        yield f"SGG against Lloyd, {name}, k = {k}", f"distortion {sgg / lloyd - 1:+.1%}"


PARTS = {
    part.__name__: part for part in (headline, lloyd, graphs, clusters, workers, order, learners)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public graphs")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.data, Path(folder))
        bench.fit("warm-up", 16)  # compiles
        print("| Job | Result |\n|---|---|")
        for part in arguments.parts:
            for name, result in PARTS[part](bench):
                print(f"| {name} | {result} |", flush=True)


if __name__ == "__main__":
    main()
