"""Retries, batches and errors, for both clients, against a server on loopback that fails on cue."""

import asyncio
import inspect
import json
import os
import pickle
import socket
import time
from email.utils import formatdate

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kith_client import ApiError, AsyncKith, ConnectionFailed, InvalidInput, Kith, Unavailable, exchange, route

from app import limits
from tests.client.mock_server import HANG_UP, Reply, mock_server

RATING = {"user": "ana", "item": "blue-train", "value": 5}


def busy(retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Reply(503, {"code": "unavailable", "detail": "Try again shortly."}, headers)


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_DELAY_SECONDS", 0.001)


@pytest.fixture(params=[Kith, AsyncKith])
def call(request):
    """`call(url, use)` gives the result of `use(client)`, with each client in turn."""

    def call(url, use, **options):
        result = use(request.param(url, "key", **options))
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    return call


def write(kith):
    return kith.ratings.write(RATING)


def test_a_write_is_retried_with_one_key_and_body_after_the_wait_that_the_server_asks_for(call):
    with mock_server(busy(1), HANG_UP, Reply(502, b"<html>"), Reply(429, b"")) as server:
        assert call(server.url, write).written == 1
        call(server.url, write)

    *attempts, later = server.requests
    assert len(attempts) == 5
    assert attempts[1].at - attempts[0].at >= 1
    assert len({(attempt.headers["Idempotency-Key"], attempt.body) for attempt in attempts}) == 1
    assert later.headers["Idempotency-Key"] != attempts[0].headers["Idempotency-Key"]


def test_retries_end(call):
    with mock_server(*[busy()] * 9) as server, pytest.raises(Unavailable, match="Try again shortly") as raised:
        call(server.url, lambda kith: write(kith.with_options(retries=2)))

    assert len(server.requests) == 3
    assert vars(pickle.loads(pickle.dumps(raised.value))) == vars(raised.value)


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_is_left_to_the_caller(call, as_date):
    header = formatdate(time.time() + 600, usegmt=True) if as_date else 600
    with mock_server(busy(header)) as server, pytest.raises(Unavailable) as raised:
        call(server.url, write)

    assert (len(server.requests), raised.value.retry_after) == (1, pytest.approx(600, abs=30))


@pytest.mark.parametrize(("status", "error"), [(422, InvalidInput), (500, ApiError)])
def test_a_refusal_or_a_fault_is_not_retried(call, status, error):
    with mock_server(Reply(status, {"code": "c", "detail": "d"})) as server, pytest.raises(error):
        call(server.url, write)

    assert len(server.requests) == 1


@pytest.mark.parametrize(("reply", "error"), [(HANG_UP, ConnectionFailed), (busy(), Unavailable)])
def test_what_would_be_made_twice_is_not_sent_twice(call, reply, error):
    with mock_server(reply) as server, pytest.raises(error):
        call(server.url, lambda kith: kith.webhooks.add(url=server.url))

    assert len(server.requests) == 1


@pytest.mark.parametrize("reply", [Reply(404, b"<html>"), Reply(200, b"<html>"), Reply(308, b""), Reply(404, [])])
def test_another_servers_reply_is_not_taken_for_kiths(call, reply):
    with mock_server(reply) as server, pytest.raises(ApiError) as raised:
        call(server.url, lambda kith: kith.users.get("ana"))

    assert (type(raised.value), raised.value.code) == (ApiError, None)


def test_a_later_servers_new_fields_and_values_are_no_error(call):
    with mock_server(Reply(body={"status": "resting", "mood": "fine"})) as server:
        assert call(f"{server.url}/behind/a/prefix/", lambda kith: kith.health.live()).status == "resting"

    assert server.requests[0].path == "/behind/a/prefix/health/live"


def test_a_server_that_is_down_is_named(call):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ConnectionFailed, match=f"No server answers at {address}"):
            call(f"http://{address}", write)


def test_the_timeout_holds_except_for_jobs(call):
    slow = Reply(body={"generation": 2}, delay_seconds=0.6)
    with mock_server(slow, slow) as server:
        assert call(server.url, lambda kith: kith.models.refresh(), timeout=0.3, retries=0).generation == 2
        with pytest.raises(ConnectionFailed, match="No whole reply"):
            call(server.url, lambda kith: kith.models.start_refresh(), timeout=0.3, retries=0)

    assert [request.path for request in server.requests] == ["/v1/models/refresh?wait=true", "/v1/models/refresh"]


def test_a_file_is_sent_again_from_its_start(call, tmp_path):
    (file := tmp_path / "ratings.csv").write_bytes(b"user,item,value\n")
    with mock_server(busy(), busy()) as server, pytest.raises(Unavailable):
        call(server.url, lambda kith: kith.import_file("ratings", file), retries=1)

    assert [request.body for request in server.requests] == [b"user,item,value\n"] * 2


def test_an_export_that_is_cut_off_starts_again_or_leaves_the_old_file(call, tmp_path):
    (file := tmp_path / "ratings.csv").write_text("old")
    cut_off = Reply(body=b"x" * 3_000_000, headers={"Content-Length": 4_000_000})
    with mock_server(cut_off, cut_off, Reply(body=b"whole")) as server:
        with pytest.raises(ConnectionFailed):
            call(server.url, lambda kith: kith.export_file("ratings", file), retries=0)
        assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

        call(server.url, lambda kith: kith.export_file("ratings", file))

    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_an_export_does_not_replace_a_pipe(call, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with mock_server() as server, pytest.raises(ValueError, match="regular file"):
        call(server.url, lambda kith: kith.export_file("ratings", pipe))

    assert pipe.is_fifo()


def test_a_value_that_json_lacks_is_refused_with_its_record(call):
    with mock_server() as server, pytest.raises(ValueError, match="in record 2"):
        call(server.url, lambda kith: kith.ratings.write([RATING, RATING | {"value": float("nan")}]))

    assert server.requests == []


def test_loopback_is_reached_without_the_proxy(call, monkeypatch):
    with mock_server() as proxy, mock_server() as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        call(server.url, write)

    assert (len(proxy.requests), len(server.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("url", "key"), [("127.0.0.1:8000", "secret"), ("http://", "secret"), (None, None), (None, "secret\nmore")]
)
def test_a_bad_address_or_key_is_refused_at_once_and_not_shown(url, key):
    with pytest.raises(ValueError, match=r"URL|key") as raised:
        Kith(url, key)

    assert "secret" not in str(raised.value)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from([0, 10, 2_000, 20_000])), max_size=4))
def test_batches_keep_every_record_in_order_and_within_the_limits(runs):
    merges = [{"from": "é" * length, "into": number} for count, length in runs for number in range(count)]
    requests = []

    def answer(request):
        requests.append(request)
        return httpx.Response(200, json={"merged": len(json.loads(request.content)), "skipped": 0})

    with httpx.Client(transport=httpx.MockTransport(answer)) as http:
        assert Kith(key="key", http=http).users.merge(iter(merges)).merged == len(merges)

    batches = [json.loads(request.content) for request in requests]
    assert [merge for batch in batches for merge in batch] == merges
    assert max(map(len, batches)) <= limits.MERGES
    assert max(len(request.content) for request in requests) <= route.BATCH_BYTES + 1 <= 2 * limits.JSON_VALUES + 1
    assert len({request.headers["Idempotency-Key"] for request in requests}) == len(requests)
