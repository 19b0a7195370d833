import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.cli.address import find_server, publish_address
from app.cli.client import connect
from app.errors import Unavailable
from app.settings import Settings
from benchmarks.service import free_port


@pytest.fixture
def served(tmp_path):
    """The settings of a data folder whose server has published an address, at which nobody listens."""
    settings = Settings(data_dir=tmp_path / "original")
    settings.data_dir.mkdir()
    settings.key_file.write_text("secret\n")
    with publish_address(settings, f"http://127.0.0.1:{free_port()}"):
        yield settings


def test_the_address_and_key_come_from_the_data_folder(served):
    with connect(served.data_dir) as http:
        assert http.headers["Authorization"] == "Bearer secret"
    with (
        pytest.raises(Unavailable, match=f"No server answers at {served.url_file.read_text()}"),
        connect(served.data_dir) as http,
    ):
        http.get("/v1/users")


@pytest.mark.parametrize("given", [{}, {"api_key": "secret"}, {"url": "http://localhost:8000"}])
def test_a_copy_of_a_served_folder_does_not_lead_to_the_original(served, tmp_path, given):
    copy = shutil.copytree(served.data_dir, tmp_path / "copy")

    with pytest.raises(Unavailable, match=f"No server is running on {copy}"):
        find_server(Settings(data_dir=copy, **given))


def test_an_address_and_a_key_need_no_folder(tmp_path):
    server = find_server(Settings(data_dir=tmp_path, url="http://127.0.0.1:9000", api_key="secret"))

    assert (server.url, server.key) == ("http://127.0.0.1:9000", "secret")


@pytest.mark.parametrize(
    ("host", "local"),
    [("LOCALHOST", True), ("127.0.0.2", True), ("[::1]", True), ("0.0.0.0", True), ("kith.example", False)],
)
def test_which_servers_are_on_this_machine(host, local):
    assert find_server(Settings(url=f"http://{host}:8000", api_key="secret")).local is local


def test_the_key_for_a_local_server_goes_through_no_proxy(served, monkeypatch):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")

        with pytest.raises(Unavailable, match="No server answers"), connect(served.data_dir) as http:
            http.get("/v1/users")
