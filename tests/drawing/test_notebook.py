import networkx as nx

import gq_dist as gq
from tests.drawing.reading import dots, words

GRAPHS = [nx.path_graph(4), nx.path_graph(4), nx.star_graph(8)]


def test_graphs_and_batches_draw_themselves():
    batch = gq.read(GRAPHS)
    assert len(dots(batch[2]._repr_svg_())) == 9
    assert words(batch._repr_svg_()) == list(batch.ids)


def test_an_alignment_draws_itself_with_its_distance():
    assert "distance 1.732" in words(gq.align(nx.path_graph(3), nx.path_graph(4))._repr_svg_())


def test_a_model_draws_its_code_graphs_once_it_is_fitted():
    model = gq.GraphKMeans(2, random_state=0)
    assert "GraphKMeans" in model._repr_mimebundle_()["text/plain"]
    shown = model.fit(GRAPHS)._repr_mimebundle_()["text/html"]
    captions = words(shown[shown.index("<svg") :])
    assert [each.split(": ")[1] for each in captions] == ["2 graphs", "1 graph"]
