"""The report in a real browser."""

import networkx as nx
import pytest

import gq_dist as gq
from tests.drawing.reading import HOSTILE

COUNT = 1024


@pytest.fixture(scope="module")
def report():
    """Every graph of the atlas is its own cluster, but the first has three members."""
    graphs = nx.graph_atlas_g()[1 : COUNT + 1]
    graphs[5].name = HOSTILE
    model = gq.GraphKMeans(COUNT, init=graphs, max_iter=1, effort="fast")
    graphs = [*graphs, graphs[0], graphs[0]]
    kinds = [HOSTILE if nx.is_tree(graph) else "cyclic" for graph in graphs]
    return gq.report(model.fit(graphs), graphs, metadata={HOSTILE: kinds}, title=HOSTILE)


@pytest.fixture
def opened(page, report, tmp_path):
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    report.save(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    page.on("request", lambda request: trouble.append(request.url))
    yield page
    assert not trouble


def shown(page):
    return page.eval_on_selector_all("article:not([hidden])", "all => all.map(a => a.dataset)")


def test_users_text_is_shown_and_not_run(opened):
    assert opened.inner_text("h1").startswith("</title></svg><script>window.hit=1</script>")
    assert opened.evaluate("window.hit") is None


def test_a_thousand_clusters_can_be_searched_sorted_and_browsed(opened):
    assert len(shown(opened)) == COUNT and shown(opened)[0]["size"] == "3"
    opened.fill("#find", "G777")
    assert len(shown(opened)) == 1 and opened.inner_text("#count") == "1 found"
    opened.fill("#find", "")
    opened.select_option("#sort", "+label")
    assert [int(each["label"]) for each in shown(opened)] == list(range(COUNT))
    opened.check("#gallery")
    assert not opened.is_visible("#cluster-0 figure")
    opened.click("#cluster-900 a")
    assert 0 <= opened.locator("#cluster-900 figure").bounding_box()["y"] < 400


def test_it_fits_a_phone(opened):
    opened.set_viewport_size({"width": 390, "height": 800})
    assert opened.evaluate("document.documentElement.scrollWidth") <= 390


def test_its_controls_work_in_a_notebooks_frame(page, report):
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#find").fill("G777")
    assert frame.locator("#count").inner_text() == "1 found"
