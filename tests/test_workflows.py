"""Most workflows need outside data, but all must still find what they import."""

import subprocess
import sys
from pathlib import Path

import pytest

WORKFLOWS = Path(__file__).parent.parent / "workflows"


@pytest.mark.parametrize("folder", [WORKFLOWS, WORKFLOWS / "benchmarks"], ids=lambda at: at.name)
def test_every_script_imports(folder):
    pytest.importorskip("rdkit")
    names = ", ".join(script.stem for script in folder.glob("*.py"))
    assert subprocess.call([sys.executable, "-c", f"import {names}"], cwd=folder) == 0
