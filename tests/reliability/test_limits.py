"""Hostile sizes and values."""

import socket
import zlib

import psutil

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
        ("users", b"[" * 30_000_000, 413),
        ("users", b"[" * 100_000, 422),
        ("users", b'[{"id": "a", "bio": "' + b"," * 30_000_000 + b'"}]', 422),
        ("predictions", b"[" + b"0," * 1_000_000 + b"0]", 413),
        ("import/ratings", gzipped(b"x" * 2**20, 500), 413),
    ]
    with serve("--no-worker") as server:
        api = psutil.Process(server.process.pid)
        server.upload("ratings", b"a,b,5")  # Threads and subprocesses start before the cap is measured.
        api.rlimit(psutil.RLIMIT_DATA, (api.memory_info().data + HEADROOM_BYTES, psutil.RLIM_INFINITY))

        for path, content, expected in too_much:
            status = server.http.post(f"/v1/{path}", content=content, timeout=30).status_code
            assert status == expected, path
        with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as raw:
            head = f"POST /v1/users HTTP/1.1\r\nHost: kith\r\nAuthorization: Bearer {KEY}\r\n"
            raw.sendall(f"{head}Content-Length: {limits.BODY_BYTES + 1}\r\n\r\n".encode())
            assert raw.recv(12) == b"HTTP/1.1 413"

        assert [user["id"] for user in server.everything("users")] == ["a"]


def test_an_outlier_reaches_no_more_lists_than_an_ordinary_record(town):
    asked = [(ITEMS, "auto"), (ITEMS, "als"), (ITEMS, "trending"), (FRIENDS, "auto")]
    fans = [f"jazz-fan-{k}" for k in range(5, SIZE, 5)]

    def lists_reached(value, **fields):
        """Each list that holds the odd one, with its place there."""
        town.write("events", {"user": "zealot", "item": "odd-one", "kind": "play", **fields})
        town.write("edges", edge("zealot", "odd-one", "trust") | fields)
        town.write("ratings", rating("zealot", "odd-one", value))
        town.refresh()
        lists = {(path, model, fan): town.ids(path, user=fan, model=model) for path, model in asked for fan in fans}
        return {which: shown.index("odd-one") for which, shown in lists.items() if "odd-one" in shown}

    town.write("events", {"user": ANA, "item": "jazz-1", "kind": "play"})
    ordinary = lists_reached(5)

    assert ITEMS not in {path for path, _, _ in ordinary}
    assert lists_reached(limits.NUMBER, weight=limits.NUMBER) == ordinary
    assert lists_reached(5, at="9999-01-01") == ordinary
    assert town.get("models")["rating_scale"] == [1, 5]
