"""The page without a browser. tests/cluster opens it in one."""

from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from bokeh.document import Document
from distributed import Client, LocalCluster

import gq_dist as gq
from gq_dist.api.resources import Resources
from gq_dist.monitor.dashboard import page
from gq_dist.monitor.dashboard.board import Board
from gq_dist.monitor.history import History
from gq_dist.runtime.events import Advanced, Stepped

CODES = [gq.Graph.from_dense(np.ones((n, n))) for n in (2, 3)]


def get(link, name):
    connection = HTTPConnection(urlsplit(link).netloc)
    connection.request("GET", f"/{name}")
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_the_page_joins_the_dashboard_of_the_user_s_own_cluster():
    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **where) as cluster, Client(cluster) as client:
        with Resources(dashboard=False).running(True):
            assert get(client.dashboard_link, "codebook")[0] == 404
        for _ in range(2):
            with Resources(dashboard=None).running(True):
                assert get(client.dashboard_link, "codebook")[0] == 200
        assert get(client.dashboard_link, "status")[1].count('href="codebook"') == 1


def test_a_long_history_is_thinned_and_text_stays_text(monkeypatch):
    history = History()
    board = Board(history)
    for step in range(1, 5001):
        for listener in history, board:
            listener(Advanced("<b>", step, 6000, "steps"))
            listener(Stepped("<b>", step, 6000, 1 / step, [1, 7], None, CODES))
    monkeypatch.setattr(page, "look", lambda scheduler: board.snapshot())
    page.build(SimpleNamespace(workers={}), document := Document())
    steps = document.get_model_by_name("steps").data
    assert len(steps["number"]) <= 2000 and steps["distortion"][-1] == 1 / 5000
    assert document.get_model_by_name("sizes").data["region"] == [1, 0]
    assert "&lt;b&gt;: step 5,001" in document.get_model_by_name("figures").text
    assert "1: 7 graphs" in document.get_model_by_name("drawings").text
