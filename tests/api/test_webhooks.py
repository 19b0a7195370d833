"""Webhooks, against a receiver on loopback that refuses, hangs and restarts."""

import io
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from app import limits
from app.api import delivery
from app.store import webhooks
from app.store.backup import back_up, restore
from tests.service import in_process
from tests.waiting import eventually

HANG = "hang"


class Receiver:
    """Gives the `answers` in turn, and then 204."""

    def __init__(self, *answers):
        self.answers, self.requests, self.port, self.released = list(answers), [], 0, threading.Event()

    @contextmanager
    def running(receiver):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                receiver.requests.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
                answer = receiver.answers.pop(0) if receiver.answers else 204
                if answer == HANG:
                    receiver.released.wait()
                    return
                self.send_response(answer)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", receiver.port), Handler) as server:
            receiver.port = server.server_port
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield receiver
            finally:
                receiver.released.set()
                server.shutdown()

    def register(self, kith, **more):
        made = kith.call("POST", "webhooks", {"url": f"http://127.0.0.1:{self.port}/hook", **more})
        self.id, self.secret = made["id"], made["secret"]

    @property
    def events(self):
        return [Webhook(self.secret).verify(*request) for request in self.requests]

    @property
    def users(self):
        return [event["data"]["user"] for event in self.events]

    def status(self, kith):
        return next(each for each in kith.get("webhooks")["results"] if each["id"] == self.id)


@pytest.fixture(scope="module", autouse=True)
def _short_waits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delivery, "POLL_SECONDS", 0.05)
        patch.setattr(delivery, "RETRY_DELAY_SECONDS", (0.05,))
        yield


@pytest.fixture(scope="module")
def service(new_kith):
    with new_kith() as service:
        yield service


@pytest.fixture
def kith(service):
    yield service
    for webhook in service.get("webhooks")["results"]:
        service.call("DELETE", f"webhooks/{webhook['id']}")


def ban(kith, *users):
    for user in users:
        kith.write("decisions", {"user": user, "verdict": "spam", "moderator": "mod", "note": "Größe"})


def test_new_entries_arrive_signed_and_in_order_whatever_the_proxy_variables_say(kith, monkeypatch):
    with Receiver().running() as receiver, Receiver().running() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        ban(kith, "earlier")
        receiver.register(kith)
        ban(kith, "a", "b", "c")
        eventually(lambda: len(receiver.requests) == 3)

    entries = kith.everything("audit")[-3:]
    assert receiver.events == [{"type": "account.decided", "timestamp": each["at"], "data": each} for each in entries]
    assert proxy.requests == []
    assert receiver.secret not in kith.http.get("/v1/webhooks").text


def test_stored_entries_are_sent_on_request(kith):
    ban(kith, "first", "second")
    with Receiver().running() as receiver:
        receiver.register(kith, after=kith.everything("audit")[-2]["id"])
        assert eventually(lambda: receiver.users) == ["second"]


def test_a_refusal_a_redirect_and_a_hang_are_each_tried_again_before_the_next_entry(kith, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_TIMEOUT_SECONDS", 1)
    with Receiver(HANG, 500, 307).running() as receiver:
        receiver.register(kith)
        ban(kith, "a", "b")
        eventually(lambda: not receiver.status(kith)["waiting"])

    assert receiver.users[:5] == ["a", "a", "a", "a", "b"]
    assert len({headers["webhook-id"] for _, headers in receiver.requests}) == 2
    assert [receiver.status(kith)[field] for field in ("failures", "last_error")] == [0, ""]


def test_a_receiver_that_is_down_shows_in_the_status_and_loses_nothing(kith):
    with Receiver().running() as receiver:
        receiver.register(kith)
    ban(kith, "a", "b", "c")

    eventually(lambda: receiver.status(kith)["failures"] >= 2)
    (status,) = kith.get("models")["webhooks"]
    assert (status["waiting"], "could not be reached" in status["last_error"]) == (3, True)
    assert f'kith_webhook_waiting{{webhook="{receiver.id}"}} 3.0' in kith.http.get("/metrics").text
    with receiver.running():
        eventually(lambda: not receiver.status(kith)["waiting"])
    assert receiver.users == ["a", "b", "c"]


def test_a_hanging_receiver_delays_no_other(kith, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_TIMEOUT_SECONDS", 600)
    with Receiver(HANG).running() as stuck, Receiver().running() as healthy:
        stuck.register(kith)
        healthy.register(kith)
        ban(kith, "a")
        eventually(lambda: stuck.requests)
        ban(kith, "b")

        eventually(lambda: healthy.users == ["a", "b"])
        assert stuck.users == ["a"]


def test_410_pauses_a_webhook_and_what_is_erased_meanwhile_is_never_sent(kith):
    with Receiver(410).running() as receiver:
        receiver.register(kith)
        ban(kith, "a", "leaver", "b")
        eventually(lambda: receiver.status(kith)["paused"])
        kith.call("DELETE", "users/leaver")

        kith.call("POST", f"webhooks/{receiver.id}/resume")
        eventually(lambda: not receiver.status(kith)["waiting"])
    assert receiver.users == ["a", "a", "b"]


def test_two_processes_send_each_entry_once(kith, folder):
    users = [f"u{k}" for k in range(20)]
    with in_process(kith.runtime.database, folder), Receiver().running() as receiver:
        receiver.register(kith)
        ban(kith, *users)
        eventually(lambda: not receiver.status(kith)["waiting"])
    assert receiver.users == users


def test_a_lease_passes_on_when_its_holder_dies_and_then_binds_it_no_more(kith, monkeypatch):
    monkeypatch.setattr(webhooks, "LEASE", timedelta(seconds=2))
    with Receiver().running() as receiver:
        receiver.register(kith)
        kith.call("POST", f"webhooks/{receiver.id}/pause")
        ban(kith, "a")
        with kith.runtime.database.begin() as db:
            webhooks.set_paused(db, receiver.id, False)
            (lease,) = webhooks.lease_due(db)
            assert webhooks.lease_due(db) == []

        assert eventually(lambda: receiver.users)[0] == "a"
    with kith.runtime.database.begin() as db:
        assert webhooks.record_delivery(db, lease, 0) is None


def test_a_restored_copy_is_silent_until_it_is_resumed(kith, database, folder):
    with Receiver().running() as receiver:
        receiver.register(kith)
        back_up(kith.runtime.database, file := io.BytesIO(), print)
        restore(database, file, print)
        with in_process(database, folder) as copy:
            ban(copy, "staging")
            ban(kith, "production")
            assert eventually(lambda: receiver.users) == ["production"]
            assert [receiver.status(copy)[field] for field in ("paused", "waiting")] == [True, 1]

            copy.call("POST", f"webhooks/{receiver.id}/resume")
            eventually(lambda: receiver.users == ["production", "staging"])
    assert len({headers["webhook-id"] for _, headers in receiver.requests}) == 2


def test_bad_requests_are_refused(kith, monkeypatch):
    def status(body, **headers):
        return kith.http.post("/v1/webhooks", json=body, headers=headers).status_code

    with Receiver().running() as receiver:
        url = f"http://127.0.0.1:{receiver.port}/"
        assert {status({"url": bad}) for bad in ("", "no scheme", url.replace("http", "ftp"), url + "x" * 3000)} == {
            422
        }
        assert status({"url": url, "after": 10**30}) == 422
        assert status({"url": url}, **kith.key("moderate", "write", "read")) == 403
        monkeypatch.setattr(limits, "WEBHOOKS", 1)
        assert [status({"url": url}), status({"url": url})] == [200, 422]
    assert kith.http.post("/v1/webhooks/none/resume").status_code == 404
