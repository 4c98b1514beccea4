import re
from html.parser import HTMLParser
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist import report
from gq_dist.drawing.svg import HIGHLIGHT
from gq_dist.monitor.report import findings
from tests.drawing.reading import HOSTILE, dots, heat_maps


def named(graph, name):
    graph.name = name
    return graph


def families():
    """Paths and stars of the same sizes, and one star with a long tail."""
    paths = [named(nx.path_graph(n), f"path{n}") for n in range(11, 16)]
    stars = [named(nx.star_graph(n - 1), f"star{n}") for n in range(11, 16)]
    odd = nx.star_graph(9)
    nx.add_path(odd, range(9, 13))
    return [*paths * 3, *stars * 4, named(odd, "odd")]


@pytest.fixture(scope="module")
def model():
    return gq.GraphKMeans(2, random_state=0).fit(families())


def articles(page):
    return re.findall(r"<article.*?</article>", page.html, re.S)


def ids(article, heading):
    group = article.split(f"<h4>{heading}</h4>")[1].split("<h4>")[0]
    return re.findall(r'<b title="[^"]*">([^<]*)</b>', group)


def text_at(page, name):
    return re.search(rf'id="{name}">([^<]*)<', page.html)[1]


def test_it_states_the_models_figures(model):
    page = report(model, families())
    shares = np.array([15, 21]) / 36
    assert text_at(page, "rate") == f"{-(shares * np.log2(shares)).sum():.2f} bits"
    assert float(text_at(page, "distortion")) == pytest.approx(model.distortion_, rel=1e-3)
    assert re.findall(r'data-size="(\d+)"', page.html) == ["21", "15"]


def test_members_are_the_nearest_and_farthest_different_graphs(model):
    graphs, stars = families(), articles(report(model, families()))[0]
    distances = model.encode(graphs).distances
    nearest = dict.fromkeys(graphs[at].name for at in 15 + np.argsort(distances[15:], stable=True))
    assert ids(stars, "Typical") == list(nearest)[:3]
    assert ids(stars, "Outliers")[0] == "odd"
    assert stars.count("<svg") == 6 and HIGHLIGHT in stars


def test_it_tells_structure_from_size(model):
    assert text_at(report(model, families()), "size-share") == "0%"
    paths = [nx.path_graph(n) for n in (4, 5, 20, 21)] * 10
    by_size = gq.GraphKMeans(2, random_state=0).fit(paths)
    assert text_at(report(by_size, paths), "size-share") == "100%"


def test_metadata_is_divided_and_names_are_left_out(model):
    columns = {
        "shape": ["chain"] * 15 + ["hub"] * 20 + [None],
        "serial": [f"n{n}" for n in range(36)],
    }
    page = report(model, families(), metadata=columns | {"mass": np.arange(36) + 0.5})
    stars, paths = articles(page)
    assert ">hub</b>: 100%" in stars and ">chain</b>: 100%" in paths
    assert "<b>7.5</b> (4 to 11)" in paths
    assert "Left out: serial." in page.html and "the 97% of graphs that have one" in page.html


def test_a_large_corpus_is_sampled_and_the_page_says_so(model, monkeypatch):
    monkeypatch.setattr(findings, "SURVEYED", 20)
    assert "a random sample of 20 graphs" in report(model, families()).html


def test_it_shows_as_much_as_is_asked(model):
    page = report(model, families(), clusters=1, typical=1, outliers=0)
    assert [each.count("<svg") for each in articles(page)] == [2]
    assert "the 1 largest of 2 clusters" in page.html


def test_without_graphs_it_shows_the_rest_and_says_why(model):
    page = report(model)
    assert [each.count("<svg") for each in articles(page)] == [1, 1]
    assert ids(articles(page)[0], "Outliers")[0] == "odd"
    assert page.why_no_graphs in page.html


@pytest.mark.parametrize("graphs", [families()[1:], families()[::-1]])
def test_other_graphs_are_refused(model, graphs):
    with pytest.raises(gq.InputError, match="fitted on"):
        report(model, graphs)


def test_a_corpus_gives_the_page_that_its_graphs_give(model, tmp_path):
    corpus = gq.ingest(families(), tmp_path / "corpus.zarr")
    assert report(model, corpus).html == report(model, families()).html


def test_odd_graphs_and_empty_clusters():
    graphs = [nx.empty_graph(0), nx.empty_graph(0), nx.empty_graph(1), nx.empty_graph(1)]
    page = report(gq.GraphKMeans(3, random_state=0).fit(graphs), graphs)
    assert "1 of them empty" in page.html and "no vertices" in page.html


def test_users_text_stays_text_and_nothing_is_fetched():
    graphs = [named(nx.path_graph([HOSTILE, *range(n)]), HOSTILE) for n in (1, 2, 8, 9)]
    for graph in graphs:
        nx.set_node_attributes(graph, HOSTILE, HOSTILE)
    model = gq.GraphKMeans(2, random_state=0).fit(graphs)
    page = report(model, graphs, title=HOSTILE, metadata={HOSTILE: [HOSTILE, "\ud800"] * 2})
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page.html.encode().decode())
    assert [tag for tag, _ in tags if tag in ("script", "img", "link")] == ["script"]
    assert not any(name.startswith("on") or name == "src" for _, each in tags for name in each)
    assert all(each.get("href", "#").startswith("#") for _, each in tags)
    assert page.html.count("&lt;script&gt;") > 8 and "\u202e" not in page.html


def test_networks_that_differ_only_in_strength_are_found_out(random):
    pattern = random.normal(size=(12, 12)) + random.normal(0, 0.1, (40, 12, 12))
    networks = pattern * np.repeat([1, 3], 20)[:, None, None]
    page = report(gq.GraphKMeans(2, aligned=True, random_state=0).fit(networks), networks)
    assert text_at(page, "weight-share") == "100%" and "Mostly." in page.html
    assert (
        len(set(re.findall(r'text-anchor="start">([\d.]+)<', "".join(articles(page))))) == 1
    )  # one scale


def test_the_audit_passes_a_converged_model_and_faults_a_displaced_one(model):
    page = report(model, families())
    assert (text_at(page, "placed"), float(text_at(page, "offset"))) == ("36 of 36", 0)
    early = gq.MiniBatchGraphKMeans(1, max_iter=1, batch_size=1, random_state=0).fit(families())
    assert float(text_at(report(early, families()), "offset")) > 1
    assert [text_at(report(each, families()), "centred") for each in (model, early)] == [
        "Yes",
        "No",
    ]
    assert text_at(report(model, families(), audit=7), "placed") == "7 of 7"
    assert 'id="audit"' not in report(model, families(), audit=0).html


@pytest.mark.parametrize(
    "estimator",
    [gq.GraphKMedoids(1), gq.GraphKMeans(1, costs=gq.EditCosts())],
    ids=["medoid", "edit"],
)
def test_code_graphs_that_are_no_means_are_shaded_by_their_members(estimator):
    graphs = [nx.path_graph(5)] * 3 + [nx.path_graph(4)] * 2
    (article,) = articles(report(estimator.set_params(random_state=0).fit(graphs), graphs))
    code = re.search("<svg.*?</svg>", article)[0]
    assert len(dots(code)) == 5 and dots(code, opacity=None) and len(dots(code, opacity=None)) < 5


def test_a_run_without_its_function_is_reported_from_the_model(tmp_path):
    corpus = gq.ingest(families(), tmp_path / "corpus.zarr")
    costs = gq.EditCosts(vertex_insert=lambda _: 2)
    gq.GraphKMeans(2, costs=costs, random_state=0).fit(corpus).save(tmp_path / "run")
    assert report(tmp_path / "run").why_no_graphs
    with pytest.raises(gq.InputError, match="Give it again"):
        report(tmp_path / "run", corpus)
    assert "the mean edit distance" in report(gq.load(tmp_path / "run", costs=costs), corpus).html


def test_a_table_is_joined_by_id_whatever_its_order(model, tmp_path):
    names = sorted({graph.name for graph in families()}, reverse=True)
    table = {"id": names, "shape": ["chain" if "path" in name else "hub" for name in names]}
    page = report(model, families(), metadata=table)
    assert ">hub</b>: 100%" in articles(page)[0] and ">chain</b>: 100%" in articles(page)[1]
    rows = zip(["code", *names], ["shape", *table["shape"]], strict=True)
    (file := tmp_path / "table.csv").write_text("".join(f"{b},{a}\n" for a, b in rows))
    assert report(model, families(), metadata=file, metadata_id="code").html == page.html
    with pytest.raises(gq.InputError, match="No row"):
        report(model, families(), metadata={"id": ["other"], "shape": ["hub"]})


def on_an_atlas(random):
    """Six networks and twelve with one heavier edge. Each lists the regions in its own order."""
    pattern, graphs = random.uniform(1, 2, (12, 12)), []
    for number in range(18):
        graph = nx.empty_graph(map(str, random.permutation(12) if number else range(12)))
        for a, b in combinations(range(12), 2):
            extra = 3 * ((a, b) == (2, 7) and number >= 6)
            graph.add_edge(str(a), str(b), weight=pattern[a, b] + extra + random.normal(0, 1e-3))
        graphs.append(graph)
    return graphs


@pytest.mark.parametrize("estimator", [gq.GraphKMeans, gq.GraphKMedoids])
def test_networks_on_an_atlas_share_their_rows_and_show_their_difference(estimator, random):
    graphs = on_an_atlas(random)
    page = report(estimator(2, aligned=True, random_state=0).fit(graphs), graphs)
    pictures = [heat_maps(svg)[0] for svg in re.findall(r"<svg.*?</svg>", page.html)[:4]]
    changed = np.abs(pictures[0] - pictures[1]).max(axis=2) > 40
    assert np.argwhere(changed).tolist() == [[2, 7], [7, 2]]
    for picture, reddest in zip(pictures[2:], (0, 2), strict=True):
        assert np.array_equal(picture.min(axis=2) < 230, changed)
        assert picture[2, 7].argmax() == reddest


def test_medoids_are_named():
    page = report(gq.GraphKMedoids(2, random_state=0).fit(families()), families())
    for article in articles(page):
        assert f'medoid">{ids(article, "Typical")[0]}<' in article


def test_the_colours_of_labels_have_a_key():
    graphs = [nx.path_graph(n) for n in (3, 4)]
    for graph in graphs:
        nx.set_node_attributes(graph, {v: "inner" if v else "tip" for v in graph}, "kind")
    page = report(gq.GraphKMeans(1).fit(graphs), graphs)
    colour = re.search(r'background:(#\w+)"></i>tip<', page.html)[1]
    assert len(dots(re.search("<svg.*?</svg>", page.html)[0], stroke=colour)) == 1
