"""A local cluster answers only its driver, and its dashboard only the printed link."""

import asyncio
import re
import socket
import ssl
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import dask
import psutil
import pytest
from distributed import Security
from tornado.httpclient import HTTPClientError
from tornado.websocket import websocket_connect

from gq_dist.runtime.cluster import connect
from tests.runtime.processes import PATIENCE


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Asks for a dashboard port that is taken."""
    path, notes = tmp_path_factory.mktemp("cluster") / "cluster.yaml", []
    before = set(psutil.Process().children(recursive=True))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        path.write_text(f"workers: 2\ndashboard_port: {taken.getsockname()[1]}")
        with connect(cluster=path, listener=notes.append) as executor:
            note, tunnel = notes
            client = executor.client
            yield SimpleNamespace(
                client=client,
                link=urljoin(note.text.removeprefix("Dashboard: "), "status"),
                tunnel=tunnel.text,
                ports=[urlsplit(a).port for a in (client.scheduler.address, *client.nthreads())],
                processes=set(psutil.Process().children(recursive=True)) - before,
            )


def get(url):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=PATIENCE)
    try:
        connection.request("GET", f"{parts.path}?{parts.query}")
        response = connection.getresponse()
        if moved := response.getheader("Location"):
            return get(urljoin(url, moved))
        return response.status, response.read().decode(errors="replace")
    finally:
        connection.close()


def is_greeted(port, certificate=None, key=None):
    """Whether a Dask node begins its own handshake after TLS's."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate, key)
    with socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) as plain:
        try:
            with context.wrap_socket(plain) as secured:
                return bool(secured.recv(1))
        except (ssl.SSLError, ConnectionError):
            return False


def test_only_the_nodes_and_the_dashboard_listen_and_only_on_loopback(cluster):
    listening = {
        tuple(connection.laddr)
        for process in cluster.processes
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    ports = [*cluster.ports, urlsplit(cluster.link).port]
    assert listening == {("127.0.0.1", port) for port in ports}


def test_nodes_answer_only_the_cluster_s_own_key(cluster, tmp_path):
    ours, other = cluster.client.security, Security.temporary()
    (tmp_path / "other.pem").write_text(other.tls_client_key + other.tls_client_cert)
    (tmp_path / "ours.pem").write_text(ours.tls_client_key + ours.tls_client_cert)
    for port in cluster.ports:
        assert is_greeted(port, tmp_path / "ours.pem")
        assert not is_greeted(port)
        assert not is_greeted(port, tmp_path / "other.pem")


def test_a_tls_scheduler_is_joined_with_the_key_in_dask_s_configuration(cluster):
    ours = cluster.client.security
    tls = {
        "distributed.comm.tls.ca-file": ours.tls_ca_file,
        "distributed.comm.tls.client.cert": ours.tls_client_cert,
        "distributed.comm.tls.client.key": ours.tls_client_key,
    }
    with dask.config.set(tls), connect(scheduler=cluster.client.scheduler.address) as executor:
        assert list(executor.map("max", max, [1, 3], 2)) == [2, 3]


def test_the_ssh_command_forwards_the_link_s_port(cluster):
    port = urlsplit(cluster.link).port
    assert re.search(
        rf"ssh -N -L {port}:127.0.0.1:{port} \S*{socket.gethostname()}$", cluster.tunnel
    )


def test_the_link_opens_a_page_with_all_of_its_files(cluster):
    status, page = get(cluster.link)
    assert status == 200
    files = re.findall(r'<(?:script|link|img)[^>]*(?:src|href)="([^"]+)"', page)
    assert files
    for url in {urljoin(cluster.link, file) for file in files}:
        assert urlsplit(url).netloc == urlsplit(cluster.link).netloc
        assert get(url)[0] == 200, url


@pytest.mark.parametrize("name", ["Workers", "Tasks", "Info"])
def test_the_menu_keeps_the_secret(cluster, name):
    target = re.search(rf'href="([^"]+)">{name}<', get(cluster.link)[1])[1]
    assert get(urljoin(cluster.link, target))[0] == 200


@pytest.mark.parametrize(
    "path",
    ["/", "/status", "/json/identity.json", "/info/main/workers.html", f"/{'0' * 32}/status"],
)
def test_other_links_are_refused(cluster, path):
    status, page = get(urljoin(cluster.link, path))
    assert (status, page) == (403, "Open the dashboard with the link that gq printed.\n")


def test_live_updates_need_the_link_too(cluster):
    token = re.search(r'"token":"([^"]+)"', get(cluster.link)[1])[1]

    async def first_message(page):
        url = f"{page.replace('http', 'ws', 1)}/ws"
        connection = await websocket_connect(url, subprotocols=["bokeh", token])
        try:
            return await connection.read_message()
        finally:
            connection.close()

    assert "ACK" in asyncio.run(first_message(cluster.link))
    with pytest.raises(HTTPClientError, match="403"):
        asyncio.run(first_message(urljoin(cluster.link, "/status")))
