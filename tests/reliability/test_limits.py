"""Hostile sizes and values."""

import socket
import zlib

import psutil
import pytest

from app import limits
from benchmarks.service import KEY, serve
from tests.town import ANA, FRIENDS, ITEMS, SIZE, edge, rating

HEADROOM_BYTES = 400 * 2**20


def gzipped(piece, times):
    packer = zlib.compressobj(1, wbits=31)
    return b"".join([*(packer.compress(piece) for _ in range(times)), packer.flush()])


def test_what_is_past_a_limit_is_refused_in_little_memory_and_time():
    megabyte = b" " * 2**20
    too_much = [
        ("users", (megabyte for _ in range(64)), 413),
        ("users", b"[" + b'{"id":"a"},' * 1_000_000 + b"1]", 413),
        ("users", b"[" * 30_000_000, 422),
        ("users", b'[{"id": "a", "bio": "' + b"x" * 30_000_000 + b'"}]', 422),
        ("predictions", b"[" + b"0," * 1_000_000 + b"0]", (413, 422)),
        ("import/ratings", gzipped(b"x" * 2**20, 500), 413),
    ]
    with serve("--no-worker") as server:
        api = psutil.Process(server.process.pid)
        server.upload("ratings", b"a,b,5")  # Threads and subprocesses start before the cap is measured.
        api.rlimit(psutil.RLIMIT_DATA, (api.memory_info().data + HEADROOM_BYTES, psutil.RLIM_INFINITY))

        for path, content, expected in too_much:
            status = server.http.post(f"/v1/{path}", content=content, timeout=30).status_code
            assert status in (expected if isinstance(expected, tuple) else [expected]), path
        with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as raw:
            head = f"POST /v1/users HTTP/1.1\r\nHost: kith\r\nAuthorization: Bearer {KEY}\r\n"
            raw.sendall(f"{head}Content-Length: {limits.BODY_BYTES + 1}\r\n\r\n".encode())
            assert raw.recv(12) == b"HTTP/1.1 413"

        assert [user["id"] for user in server.everything("users")] == ["a"]


@pytest.mark.parametrize("outlier", [{"weight": limits.NUMBER}, {"at": "9999-01-01"}])
def test_one_outlier_does_not_distort_everybodys_lists(town, outlier):
    def lists():
        asked = [(ITEMS, model) for model in ("auto", "als", "trending")] + [(FRIENDS, "auto")]
        return [town.ids(path, user=f"jazz-fan-{k}", model=model) for path, model in asked for k in range(5, SIZE, 5)]

    town.write("events", {"user": "zealot", "item": "odd-one", "kind": "play"} | outlier)
    town.write("events", {"user": ANA, "item": "jazz-1", "kind": "play"})
    town.write("edges", edge("zealot", "odd-one", "trust") | outlier)
    town.write("ratings", rating("zealot", "odd-one", limits.NUMBER))
    town.refresh()

    assert not any("odd-one" in shown for shown in lists())
    assert town.get("models")["rating_scale"] == [1, 5]
