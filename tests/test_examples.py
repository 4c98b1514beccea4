"""Runs the examples of the README and the manual; tests/manual/reader.py says how."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.cli.commands import PATIENCE, gq
from tests.manual.reader import blocks_of
from tests.manual.stand_ins import write_stand_ins

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WITH_EXAMPLES = [page for page in PAGES if any(block.is_run for block in blocks_of(page))]


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    pytest.importorskip("rdkit")
    with chdir(folder := tmp_path_factory.mktemp("stand-ins")):
        write_stand_ins()
        gq("ingest molecules.smi -o corpus.zarr")
        gq("fit corpus.zarr -k 4 -o run")
    return folder


def follow(page, folder):
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
    }
    command = [sys.executable, "-m", "tests.manual.reader", page]
    return subprocess.call(command, cwd=folder, env=os.environ | environment, timeout=PATIENCE)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_the_examples_run(page, stand_ins, tmp_path):
    shutil.copytree(stand_ins, folder := tmp_path / "reader")
    code = "".join(block.code for block in blocks_of(page) if block.is_run)
    for name in "corpus.zarr", "run":
        first_use = re.search(
            rf'(-o |save\("|ingest\(.*")?(?<![\w./-]){name}(?![\w.-])', _bare(code)
        )
        if first_use and first_use[1]:
            shutil.rmtree(folder / name)
    for name in "cluster_configs", "workflows":
        (folder / name).symlink_to(ROOT / name)
    assert follow(page, folder) == 0


def _bare(code):
    return re.sub(r"(^|\s)#.*", "", code)


@pytest.mark.parametrize(
    "block", ["sh\ngq info nothing", "sh\nfalse | cat", "python\nassert False"], ids=repr
)
def test_an_example_that_fails_is_noticed_unless_it_is_marked(block, tmp_path):
    (page := tmp_path / "page.md").write_text(f"<!-- file: made -->\n```\n```\n```{block}\n```\n")
    assert follow(page, tmp_path) == 1 and (tmp_path / "made").exists()
    page.write_text(f"<!-- not run: it fails -->\n```{block}\n```\n")
    assert not blocks_of(page)[0].is_run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_named_files_exist(page):
    text = page.read_text(encoding="utf-8")
    named = re.findall(r"(?<![\w/])(?:workflows|cluster_configs)/[\w/.-]*\.[a-z]+\b", text)
    assert [path for path in named if not (ROOT / path).exists()] == []
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
