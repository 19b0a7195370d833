"""Kith's HTTP protocol inside a real uvicorn, around an app that returns the body that it gets."""

import socket
import threading
import time

import pytest
import uvicorn

from app.api import protocol
from tests.waiting import eventually

OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


async def echo(scope, receive, send):
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body", False)
    body = b"<%s>" % (body * int(scope["query_string"] or 1))
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
    await send({"type": "http.response.body", "body": body})


@pytest.fixture(scope="module")
def server():
    config = uvicorn.Config(echo, port=0, http=protocol.Protocol, ws="none", lifespan="off", log_config=None)
    thread = threading.Thread(target=(server := uvicorn.Server(config)).run)
    thread.start()
    eventually(lambda: server.started)
    yield server
    server.should_exit = True
    thread.join()


def connect(server):
    return socket.create_connection(server.servers[0].sockets[0].getsockname(), timeout=30)


def post(body, headers=b"", target=b"/"):
    return b"POST %s HTTP/1.1\r\nHost: x\r\n%sContent-Length: %d\r\n\r\n%s" % (target, headers, len(body), body)


def read_until(connection, ending):
    read = bytearray()
    while not read.endswith(ending):
        read += (piece := connection.recv(2**20))
        assert piece, read[-200:]
    return bytes(read)


@pytest.mark.parametrize("cut", [0, 30, -7, -3])
def test_a_request_that_offers_http2_keeps_its_body_and_its_connection(server, cut):
    request = post(b"payload", OFFER)
    chunked = b"POST / HTTP/1.1\r\nHost: x\r\n" + OFFER + b"Transfer-Encoding: chunked\r\n\r\n3\r\ntwo\r\n0\r\n\r\n"
    with connect(server) as connection:
        connection.sendall(request[:cut])
        time.sleep(0.02)
        connection.sendall(request[cut:] + chunked)

        assert b"<payload>" in read_until(connection, b"<two>")


def test_a_head_and_a_body_arrive_in_one_piece_also_before_a_close(server):
    with connect(server) as connection:
        for headers in (b"", b"Connection: close\r\n"):
            connection.sendall(post(b"hi", headers))
            assert connection.recv(4096).endswith(b"<hi>")
        assert connection.recv(1) == b""


def test_a_long_reply_arrives_whole(server):
    with connect(server) as connection:
        connection.sendall(post(b"x" * 1000, target=b"/?5000"))

        assert read_until(connection, b">").count(b"x") == 5_000_000


@pytest.mark.parametrize("sent", [b"POST / HTTP/1.1\r\nHo", post(b"body")[:-2], post(b"x" * 1000, target=b"/?30000")])
def test_a_client_that_stalls_is_cut_off_and_an_idle_one_is_not(server, monkeypatch, sent):
    eventually(lambda: not server.server_state.connections)
    monkeypatch.setattr(protocol, "STALL_SECONDS", 0.3)
    with connect(server) as idle, connect(server) as stalled:
        idle.sendall(post(b"one"))
        read_until(idle, b"<one>")
        stalled.sendall(sent)
        time.sleep(0.2)

        assert eventually(lambda: len(server.server_state.connections) == 1)
        idle.sendall(post(b"two"))
        assert read_until(idle, b"<two>")


@pytest.mark.parametrize("requests", [0, 2])
def test_an_idle_connection_is_closed_when_its_keep_alive_has_passed(server, monkeypatch, requests):
    monkeypatch.setattr(protocol, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(server.config, "timeout_keep_alive", 0.5)
    started = time.monotonic()
    with connect(server) as connection:
        for _ in range(requests):
            started = time.monotonic()
            connection.sendall(post(b"one"))
            read_until(connection, b"<one>")

        assert connection.recv(1) == b""
        assert time.monotonic() - started >= 0.5
