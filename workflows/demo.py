"""The main job on real molecules: the 5,000 compounds of the NCI set that ships with RDKit."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

from rdkit import RDConfig


def gq(*words: object) -> None:
    arguments = list(map(str, words))
    print(f"\n$ gq {shlex.join(arguments)}", flush=True)
    if status := subprocess.call([Path(sys.executable).with_name("gq"), *arguments]):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the corpus and the run")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    corpus = folder / "nci.zarr"
    gq("ingest", Path(RDConfig.RDDataDir, "NCI", "first_5K.smi"), "-o", corpus, "--overwrite")
    gq("fit", corpus, "-k", 64, "--workers", 2, "-o", folder / "run", "--overwrite")
    print(f"\nOpen the report in a browser: {(folder / 'run' / 'report.html').resolve().as_uri()}")
    if sys.prefix != sys.base_prefix:
        print(f"To run the commands above, first: source {shlex.quote(sys.prefix)}/bin/activate")


if __name__ == "__main__":
    main()
