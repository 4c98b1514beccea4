"""Each gradient against finite differences."""

import networkx as nx
import numpy as np
import pytest

import gq_dist as gq
from gq_dist.graphs.table import DOMAINS
from gq_dist.learn.data import Data
from gq_dist.learn.shelf import MemoryShelf
from gq_dist.learn.steps import Memory, Pass, Step
from gq_dist.matching.aligner import Aligner
from gq_dist.matching.edits.cells import cell_keys
from gq_dist.matching.edits.terms import Axes
from gq_dist.quantize.encoder import Codebook, Race
from gq_dist.quantize.means import MeanSpace
from gq_dist.quantize.medians.judging import Trial, judged
from gq_dist.quantize.medians.mollifier import Contest, mollified
from gq_dist.quantize.medians.options import Options
from gq_dist.quantize.medians.space import MedianSpace
from tests.naive.tensors import batch, random_tensor

NUDGE = 1e-6


def differences(function, point):
    steps = NUDGE * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + step) - function(point - step)) / (2 * NUDGE) for step in steps]
    return np.reshape(slopes, point.shape)


def one_pass(space, graphs, code):
    codebook = Codebook(code, space.aligner, Race(1, 6.0, exact=True))
    data = Data(graphs, graphs.schema)
    visit = Pass(data, data.partitions, Step(space, codebook, 0, Memory(MemoryShelf(), "places")))
    return visit, visit.sums("")


@pytest.mark.parametrize("power", [1, 2])
def test_the_distance_and_its_square(random, power):
    graphs = batch([random_tensor(random, 4, 1, 1, True, True) for _ in range(5)])
    code = random_tensor(random, 4, 1, 1, True, True)
    sums = one_pass(MeanSpace(Aligner(4, power=power), graphs.schema), graphs, batch([code]))[1]
    pull = sums.detail.pulls.dense(1) / len(graphs)
    gradient = power * pull * (code - sums.detail.means(1).values.reshape(code.shape))
    expected = differences(
        lambda y: gq.distortion(graphs, batch([y]), "exact", 4, power=power), code
    )
    np.testing.assert_allclose(gradient, expected, atol=1e-6)


def drawn(points, angles):
    graph = nx.Graph()
    graph.add_nodes_from(
        (v, {"pos": tuple(pos), "type": "ab"[v % 2]}) for v, pos in enumerate(points)
    )
    graph.add_edges_from((v, v + 1, {"angle": angle}) for v, angle in enumerate(angles.ravel()))
    return graph


@pytest.mark.parametrize(
    "costs",
    [
        gq.EditCosts(2, 2, gq.Distance(), 0.4, 0.4, gq.Distance(period=np.pi)),
        gq.EditCosts(*[gq.Distance(power=2)] * 3, *[gq.Distance(scale=3, power=1.5)] * 3),
        gq.EditCosts(2, 2, gq.Distance(same="type", otherwise=1), 1, 1, gq.Distance(power=3)),
        gq.EditCosts(
            lambda v: 1 + v["pos"][0] ** 2,
            1,
            lambda a, b: np.log1p(np.hypot(*np.subtract(a["pos"], b["pos"]))),
            edge_substitute=lambda a, b: 1 - np.cos(a["angle"] - b["angle"]),
        ),
    ],
)
def test_the_cost_of_the_optimal_edit_path(random, costs):
    orders = 2, 3, 3, 4, 5
    graphs = gq.read(
        [drawn(random.normal(size=(n, 2)), random.normal(0, 2, n - 1)) for n in orders]
    )
    points, angles = random.normal(size=(4, 2)), random.normal(size=(3, 1))
    moving = {"vertex": ["pos"], "edge": ["angle"]}
    space = MedianSpace(Aligner(costs=costs), graphs.schema, moving=moving)
    code = gq.read([drawn(points, angles)], schema=graphs.schema)
    options = {domain: Options.merged([own])[0] for domain, own in space._own(code).items()}
    visit, sums = one_pass(space, graphs, code)
    axes = {
        d: Axes(moving[d], np.full(n, -9), np.full(n, 9))
        for d, n in zip(DOMAINS, (2, 1), strict=True)
    }
    trial = Trial(costs, options, code.table.directed, axes)
    verdicts = judged(trial, visit, sums.tally.masses.dense(1))

    def distortion(points, angles):
        return gq.distortion(graphs, [drawn(points, angles)], "exact", costs=costs)

    expected = (
        differences(lambda p: distortion(p, angles), points),
        differences(lambda a: distortion(points, a), angles),
    )
    for domain, gradient in zip(DOMAINS, expected, strict=True):
        np.testing.assert_allclose(verdicts[domain].gradients, gradient, atol=1e-5)
    deleting = gq.distortion(graphs, [nx.Graph()], costs=costs)
    nets = sum(verdict.nets.sum() for verdict in verdicts.values())
    assert deleting + nets == pytest.approx(distortion(points, angles))


def contests(random, width):
    cells = [(0, 0), (0, 0), (1, 1), (2, 2), (2, 2)], [(0, 1), (0, 1), (1, 1), (1, 2), (2, 3)]
    slots = [cell_keys(np.zeros(5), *np.array(each).T) for each in cells]
    return [Contest(each, *random.normal(size=(2, 5)), np.full(5, width)) for each in slots]


def test_the_mollified_cost(random):
    vertex, edge = contests(random, 0.7)
    gradients = mollified(vertex, edge)[1]
    expected = (
        differences(
            lambda scores: mollified(vertex._replace(scores=scores), edge)[0], vertex.scores
        ),
        differences(lambda scores: mollified(vertex, edge._replace(scores=scores))[0], edge.scores),
    )
    for domain, gradient in zip(DOMAINS, expected, strict=True):
        np.testing.assert_allclose(gradients[domain], gradient, atol=1e-4)


@pytest.mark.parametrize("width", [1.0, 0.2, 1e-4])
def test_the_mollified_cost_is_the_true_one_averaged_over_noise(random, width):
    vertex, edge = contests(random, width)

    def taken(contest):
        noise = width * random.gumbel(size=(2, 40_000, 5))
        slot = np.searchsorted(contest.slots, contest.slots)
        bids, empty = contest.scores + noise[0], noise[1][:, slot]
        rivals = np.where(slot == slot[:, None], bids[:, None], -np.inf).max(axis=2)
        return (bids == rivals) & (bids > empty)

    vertices, edges = taken(vertex), taken(edge)
    there = np.column_stack(
        [vertices[:, :2].any(1), vertices[:, 2], vertices[:, 3:].any(1), np.zeros(40_000, bool)]
    )
    edges &= there[:, [0, 0, 1, 1, 2]] & there[:, [1, 1, 1, 2, 3]]
    costs = vertices @ vertex.nets + edges @ edge.nets
    assert mollified(vertex, edge)[0] == pytest.approx(costs.mean(), abs=0.02)
