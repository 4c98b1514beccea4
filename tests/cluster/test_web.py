"""Sources, corpora and runs on a web server, which sends each request on to a signed address."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.cli.commands import gq, rows


class Redirecting(SimpleHTTPRequestHandler):
    def send_head(self):
        if "?" in self.path or not Path(self.translate_path(self.path)).is_file():
            return super().send_head()
        self.send_response(302)
        self.send_header("Location", f"{self.path}?signature=expires")
        self.end_headers()


@pytest.fixture
def site(local):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Redirecting, directory=local)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_they_can_be_read(site, local):
    gq(f"encode {site}/run {site}/some.smi -o of-source.csv --workers 1")
    gq(f"encode {local}/run {site}/corpus.zarr -o of-corpus.csv")
    gq(f"export {local}/run -o local.csv")
    assert rows("of-source.csv") == rows("of-corpus.csv") == rows("local.csv")


def test_a_missing_file_and_an_output_are_refused(site):
    assert "does not exist" in gq(f"ingest {site}/none.smi -o corpus.zarr", 2)
    assert "can only be read" in gq(f"ingest {site}/some.smi -o {site}/new.zarr", 2)
