import shutil
from pathlib import Path

from gq_dist.drawing.svg import HIGHLIGHT
from tests.cli.commands import gq, refused


def body(path):
    return Path(path).read_text().split("</h1>")[1]


def test_fit_leaves_the_page_that_report_writes_on_any_workers():
    gq("report sgg -o page.html --workers 2")
    assert body("page.html") == body("sgg/report.html")
    assert body("page.html").count("<article") == 9 and HIGHLIGHT in body("page.html")


def test_a_run_whose_corpus_has_gone_reports_the_rest_and_says_why():
    shutil.move("few.zarr", "moved.zarr")
    gq("fit moved.zarr -k 3 -o run")
    shutil.move("moved.zarr", "again.zarr")
    assert "--corpus" in gq("report run -o alone.html")
    assert "is no longer there" in body("alone.html") and HIGHLIGHT not in body("alone.html")
    assert body("alone.html").count("<article") == 3
    gq("report run --corpus again.zarr -o whole.html")
    assert body("whole.html") == body("run/report.html")
    refused("report run --corpus some.zarr -o other.html", 2, "not the corpus")


def test_another_file_is_replaced_only_on_request():
    Path("page.html").write_text("mine")
    refused("report small -o page.html", 2, "--overwrite")
    gq("report small -o page.html --overwrite --clusters 2")
    assert body("page.html").count("<article") == 2
