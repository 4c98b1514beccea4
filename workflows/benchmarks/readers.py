"""Each reader beside its library's bare parse plus an ingest of the same graphs from memory.

Prints a Markdown table of CPU time in one process, and of peak memory on two sizes of input.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import gc
import multiprocessing
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from peers import timed
from reader_cases import CASES, Case

from gq_dist.api.corpora import ingest_with
from gq_dist.api.request import Request
from gq_dist.api.resources import Resources
from gq_dist.runtime.executor import Executor

SMALL = 100


class OneProcess(Resources):
    def running(self, worthwhile: bool) -> AbstractContextManager[Executor]:
        return super().running(False)


def ingest(source: Any, folder: Path, options: dict[str, str]) -> int:
    shutil.rmtree(output := folder / "corpus.zarr", ignore_errors=True)
    return len(ingest_with(OneProcess(), source, output, Request.of(strict=True, **options)))


def best(work: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    """Earlier results are set aside, so that the garbage collector does not go through them."""
    gc.collect()
    gc.freeze()
    return min((timed(work) for _ in range(repeats)), key=lambda result: result[1])


def written(case: Case, data: Path, count: int, folder: Path) -> Path:
    case.write(path := folder / f"{count}-{case.file}", case.some(data, count))
    return path


def times(case: Case, data: Path, count: int, folder: Path) -> str:
    path, repeats = written(case, data, count, folder), 3 if count == SMALL else 1
    found, ours = best(lambda: ingest(path, folder, case.options), repeats)
    assert found == count
    parsed, bare = best(lambda: case.parse(path), repeats)
    graphs = list(case.some(data, count)) if case.objects else parsed
    _, from_memory = best(lambda: ingest(graphs, folder, {}), repeats)
    return f"{ours:.2f} | {bare:.2f} + {from_memory:.2f} | {ours / (bare + from_memory):.2f}"


def peak_mib(path: Path, options: dict[str, str]) -> int:
    ingest(path, path.parent, options)
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10


def memory(case: Case, data: Path, count: int, folder: Path) -> int:
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        return fresh.apply(peak_mib, (written(case, data, count, folder), case.options))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("readers", nargs="*", help=f"some of: {'; '.join(CASES)}")
    parser.add_argument("--memory", action="store_true", help="measure memory, not time (Linux)")
    arguments = parser.parse_intermixed_args()
    if arguments.memory:
        print("| Reader | Graphs | MiB | Graphs | MiB |\n|---|---|---|---|---|")
    else:
        figures = "gq, s | Parse + from memory, s | Ratio"
        print(f"| Reader | {SMALL} graphs: {figures} | Graphs | {figures} |\n{'|---' * 8}|")
    for name in arguments.readers or CASES:
        case, data = CASES[name], arguments.data
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if arguments.memory:
                sizes = case.large, 10 * case.large
                cells = [f"{size:,} | {memory(case, data, size, folder):,}" for size in sizes]
            else:
                small, large = (times(case, data, size, folder) for size in (SMALL, case.large))
                cells = [small, f"{case.large:,}", large]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
