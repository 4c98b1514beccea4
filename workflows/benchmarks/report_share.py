"""What share of `gq fit` its report takes. Run it twice, since the first may compile."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = {
    "MUTAG": "tu/MUTAG.zip -k 8",
    "Letter-high": "tu/Letter-high.zip -k 15",
    "mice": "connectomes/mice.zip -k 4 --aligned",
    "NCI": "molecules/first_5K.smi -k 64",
    "NCI-1024": "molecules/first_5K.smi -k 1024",
    "MOSES-test": "molecules/moses_test.csv.gz -k 64",
}
TIMED_GQ = """
import time
from gq_dist.api import runs
from gq_dist.cli.main import main

def timed(*arguments, write=runs.write_fit_report):
    start = time.perf_counter()
    write(*arguments)
    print(time.perf_counter() - start)

runs.write_fit_report = timed
main()
"""


def row(name: str, data: Path) -> str:
    source, *options = JOBS[name].split()
    with tempfile.TemporaryDirectory() as folder:
        run, start = Path(folder, "run"), time.perf_counter()
        command = [sys.executable, "-c", TIMED_GQ, "fit", data / source, *options, "-o", run, "-q"]
        report = float(subprocess.check_output(command).split()[0])
        whole, size = time.perf_counter() - start, (run / "report.html").stat().st_size
    figures = f"{whole:.1f} s | {report:.2f} s | {report / whole:.0%} | {size / 1e6:.2f} MB"
    return f"| {name} | `{' '.join(options)}` | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("jobs", nargs="*", help=f"some of {', '.join(JOBS)}; by default all")
    arguments = parser.parse_args()
    print("| Input | Options | `gq fit` | Its report | Share | Page |\n" + "|---" * 6 + "|")
    for name in arguments.jobs or JOBS:
        print(row(name, arguments.data), flush=True)


if __name__ == "__main__":
    main()
