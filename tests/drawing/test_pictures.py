import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import gq_dist as gq
from gq_dist.drawing import alignment_svg, gallery_svg, graph_svg, layout
from gq_dist.drawing.pictures import Picture
from gq_dist.drawing.sketch import Sketch
from gq_dist.drawing.svg import HIGHLIGHT
from tests.drawing.reading import HOSTILE, dots, elements, heat_maps, lines, words


def drawn(graph, **options):
    return graph_svg(gq.read([graph])[0], **options)


def molecules(*smiles):
    chem = pytest.importorskip("rdkit.Chem")
    return gq.read([chem.MolFromSmiles(each) for each in smiles])


def lengths(found):
    return np.array([np.hypot(a - c, b - d) for a, b, c, d in found])


def test_a_molecule_is_a_skeletal_formula():
    svg = graph_svg(molecules("N#Cc1ccccc1C(=O)[O-]")[0])
    assert sorted(words(svg)) == ["N", "O", "O⁻"]
    assert len(lines(svg, **{"stroke-dasharray": None})) == 6 + 3 + 2 + 3
    assert len(lines(svg)) == 14 + 6


@pytest.mark.parametrize("rdkit", [True, False])
def test_a_ring_is_a_regular_polygon(rdkit, monkeypatch):
    monkeypatch.setattr(layout, "_has_rdkit", lambda: rdkit)
    ring = np.array(lines(graph_svg(molecules("C1CCCCC1")[0])))
    corners = np.unique(ring.reshape(-1, 2), axis=0)
    assert np.ptp(lengths(ring)) < 4
    assert np.ptp(np.linalg.norm(corners - corners.mean(axis=0), axis=1)) < 4


def test_vertices_stand_at_their_coordinates_with_y_upwards():
    letter = nx.path_graph(3)
    for vertex, (x, y) in enumerate([(0.0, 4.0), (0.0, 0.5), (2.0, 0.5)]):
        letter.add_node(vertex, x=x, y=y)
    top, corner, foot = dots(drawn(letter))
    assert top[0] == corner[0] < foot[0] and top[1] < corner[1] == foot[1]
    assert (foot[0] - corner[0]) / (corner[1] - top[1]) == pytest.approx(2 / 3.5, abs=0.01)


def test_vertices_that_all_stand_at_one_point_are_laid_out():
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, (3.0, 4.0), "pos")
    assert len(set(dots(drawn(graph)))) == 4


def test_a_dense_network_is_its_matrix_in_red_and_blue(random):
    weights = random.choice([-1, 1], (20, 20)) * random.uniform(0.3, 1, (20, 20))
    np.fill_diagonal(weights, 0)
    (image,) = heat_maps(drawn(weights))
    assert np.array_equal(np.sign(image[..., 0] - image[..., 2]), np.sign(weights))


def test_a_large_graph_makes_a_small_picture():
    svg = drawn(nx.gnm_random_graph(2000, 9000, seed=0), size=100)
    assert heat_maps(svg)[0].shape == (100, 100, 3) and len(svg) < 20_000


def test_a_mean_is_shaded_by_the_share_of_members():
    svg = graph_svg(gq.mean([nx.path_graph(5)] * 3 + [nx.path_graph(6)] * 2))
    assert (len(dots(svg, opacity=None)), len(lines(svg, opacity=None))) == (5, 4)
    assert (len(dots(svg, opacity="0.4")), len(lines(svg, opacity="0.4"))) == (1, 1)
    assert sum("40% of members" in title.text for title in elements(svg, "title")) == 1


def test_an_alignment_highlights_what_agrees():
    x, y = molecules("CCCCO", "NCCCC")
    svg = alignment_svg(x, y, gq.align(x, y).mapping)
    assert len(dots(svg, stroke=HIGHLIGHT)) == 2 * 4
    assert len(lines(svg, stroke=HIGHLIGHT)) == 2 * 4
    assert not dots(alignment_svg(x, y, [-1] * 5), stroke=HIGHLIGHT)


def test_aligned_heat_maps_have_one_order(random):
    weights, order = random.normal(size=(12, 12)), random.permutation(12)
    x, y = gq.read([weights, weights[np.ix_(order, order)]])
    first, dotted = heat_maps(alignment_svg(x, y, np.argsort(order)))
    assert np.array_equal(first, dotted[::3, ::3])


@pytest.mark.parametrize(
    "graph", [nx.star_graph(9), nx.complete_graph(7), nx.empty_graph(6), nx.balanced_tree(2, 4)]
)
def test_a_layout_keeps_vertices_apart_and_never_changes(graph):
    assert pdist(dots(drawn(graph))).min() > 12
    assert drawn(graph) == drawn(graph.copy())


@given(st.integers(0, 7), st.integers(0, 10**6), st.booleans(), st.booleans())
def test_any_graph_can_be_drawn(order, seed, directed, placed):
    random, graph = np.random.default_rng(seed), nx.MultiDiGraph() if directed else nx.MultiGraph()
    for vertex in range(order):
        graph.add_node(vertex, **({"pos": random.integers(2, size=2) * 1.5} if placed else {}))
    for a, b in random.integers(order or 1, size=(random.integers(2 * order + 1), 2)).tolist():
        graph.add_edge(a, b, weight=random.normal())
    x, y = gq.read([graph, graph.subgraph(range(order // 2))])
    assert len(dots(graph_svg(x))) == order
    mean = gq.mean([x, y], aligned=False)
    for svg in graph_svg(mean), alignment_svg(x, mean, gq.align(x, mean).mapping):
        assert all(0 <= number <= 400 for dot in dots(svg) for number in dot)
        assert "nan" not in svg


def test_users_text_stays_text():
    graph = nx.relabel_nodes(nx.path_graph(2), {0: HOSTILE})
    nx.set_node_attributes(graph, {HOSTILE: "<", 1: "\x00"}, "label")
    (x,) = gq.read([graph])
    for svg in graph_svg(x), gallery_svg([x], [HOSTILE]), alignment_svg(x, x, [0, 1], 99, HOSTILE):
        assert "<" in words(svg) and not elements(svg, "script")


def test_a_heat_map_marks_agreeing_weights_below_its_diagonal(random):
    upper = np.triu(random.uniform(0.5, 1, (12, 12)), 1)
    factors = random.choice([-1, 0.4, 0.6, 1.9, 2.1], (12, 12))
    x, y = gq.read([each + each.T for each in (upper, upper * factors)])
    marked = (heat_maps(alignment_svg(x, y, np.arange(12)))[1] == (255, 224, 138)).all(axis=2)
    assert np.array_equal(marked.T, (upper > 0) & np.isin(factors, [0.6, 1.9]))


def test_a_directed_heat_map_marks_agreeing_weights_with_dots(random):
    weights, factors = random.uniform(0.5, 1, (12, 12)), random.choice([0.4, 1.1], (12, 12))
    x, y = gq.read([weights, weights * factors])
    marked = (heat_maps(alignment_svg(x, y, np.arange(12)))[1] == (255, 224, 138)).all(axis=2)
    assert np.array_equal(marked[1::3, 1::3], factors > 1) and marked.sum() == (factors > 1).sum()


def test_a_graph_that_is_no_mean_is_shaded_by_its_members_and_stays_whole():
    short, whole = map(Sketch.of, gq.read([nx.path_graph(2), nx.path_graph(3)]))
    shaded = whole.shaded_by([(short, np.array([1, 0]))] * 9 + [(whole, np.arange(3))])
    assert shaded.vertex_shares == pytest.approx([1, 1, 0.1])
    assert shaded.edge_shares == pytest.approx([1, 0.1])
    assert len(lines(Picture(shaded).svg(100))) == 2


def test_a_sparse_mean_takes_no_angle_for_a_weight(random):
    graphs = [nx.gnm_random_graph(8, 8, seed) for seed in range(40)]
    for graph in graphs:
        for edge in graph.edges.values():
            edge.update(kind=random.choice(["arc", "line"]), angle=random.normal())
    mean = gq.mean(gq.read(graphs, numbers=["angle"]), aligned=True)
    sketch = Sketch.of(mean)
    assert len(sketch.ends) > 16 and sketch.weights is None


def test_elements_in_a_general_format_make_a_molecule():
    graph = nx.path_graph(4)
    for atom, (symbol, charge) in enumerate(zip("NCCO", ["1", "0", "0", "-1"], strict=True)):
        graph.add_node(atom, charge=charge, symbol=symbol)
    assert words(drawn(graph)) == ["N⁺", "O⁻"]


def test_inner_lines_stay_in_a_ring_that_bears_a_double_bond():
    svg = graph_svg(molecules("O=c1[nH]ccs1")[0])
    inner = np.array(lines(svg, **{"stroke-dasharray": "4.2 8.3"})).reshape(5, 2, 2).mean(axis=1)
    assert np.hypot(*(inner - inner.mean(axis=0)).T).max() < 40  # a side of the ring is 44 away
