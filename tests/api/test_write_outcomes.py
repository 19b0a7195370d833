"""A write is stored, or its reply says why not."""

import time

import pytest

from app import limits
from tests.town import rating


def test_a_record_that_loses_to_a_later_one_is_counted_apart(kith):
    kith.write("ratings", rating("u", "stored", at="2024-03-01"))
    late = [rating("u", "stored", 1, at="2024-02-01"), rating("u", "new", 2, at="2024-02-01")]

    reply = kith.write("ratings", *late, rating("u", "new", 3, at="2024-01-01"))

    assert reply == {"written": 1, "skipped": 0, "superseded": 2}
    assert [row["value"] for row in kith.everything("ratings")] == [5, 2]


@pytest.mark.parametrize("together", [False, True])
def test_a_time_in_the_future_blocks_no_later_write(kith, together):
    records = [rating("u", "i", 1, at=time.time() + 3600), rating("u", "i", 5, at=time.time())]

    replies = [kith.write("ratings", *part) for part in ([records] if together else zip(records))]

    assert sum(reply["written"] for reply in replies) == 2
    assert [row["value"] for row in kith.everything("ratings")] == [5]


def test_a_decision_replaces_the_last_whole_and_the_audit_names_the_key(kith):
    kith.write("decisions", {"user": "u", "verdict": "ok", "moderator": "mo", "note": "fine", "expires": "2090-01-01"})
    kith.http.post("/v1/decisions", json=[{"user": "u", "verdict": "spam"}], headers=kith.key("moderate"))

    (stored,) = kith.everything("decisions")
    assert (stored["moderator"], stored["note"], stored["expires"]) == ("", "", None)
    assert [(entry["by"], entry["why"]) for entry in kith.everything("audit")] == [("mo", "fine"), ("key-1", "")]


def test_a_withdrawal_keeps_the_note_and_names_the_key(kith):
    kith.write("decisions", {"user": "u", "verdict": "spam", "note": "adverts"})
    kith.call("POST", "decisions/delete", [{"user": "u"}])

    last = kith.everything("audit")[-1]
    assert (last["action"], last["by"], "adverts" in last["why"]) == ("withdrawn", "KITH_API_KEY", True)


def test_a_decision_made_since_the_last_entry_seen_is_not_overwritten(kith):
    kith.write("decisions", {"user": "u", "verdict": "spam", "moderator": "mo"})
    both = [{"user": "v", "verdict": "ok"}, {"user": "u", "verdict": "ok"}]

    refused = kith.http.post("/v1/decisions?after=0", json=both)

    assert (refused.status_code, "mo" in refused.json()["detail"]) == (409, True)
    assert [row["user"] for row in kith.everything("decisions")] == ["u"]
    assert kith.call("POST", "decisions", both, after=kith.everything("audit")[-1]["id"])["written"] == 2


@pytest.mark.parametrize("has_account", [False, True])
def test_an_erased_moderator_is_named_nowhere(kith, has_account):
    kith.write("users", {"id": "mo" if has_account else "other"})
    kith.write("decisions", {"user": "u", "verdict": "spam", "moderator": "mo"})
    kith.write("post_decisions", {"kind": "item", "post": "p", "verdict": "ok", "moderator": "mo"})

    kith.call("DELETE", "users/mo")

    assert "'mo'" not in str([kith.everything(path) for path in ("decisions", "post_decisions", "audit")])
    assert kith.get("spam/verdicts/u")["verdict"] == "spam"


def test_an_idempotency_key_holds_for_one_body(kith):
    def post(item):
        return kith.http.post("/v1/ratings", json=[rating("u", item)], headers={"Idempotency-Key": "k"}).status_code

    assert [post("a"), post("b"), post("a")] == [200, 422, 200]
    assert len(kith.everything("ratings")) == 1


def test_only_an_admin_deletes_by_age(kith):
    kith.write("ratings", rating("u", "i", at="2020-01-01"))

    assert kith.http.post("/v1/ratings/delete?before=2021-01-01", headers=kith.key("write")).status_code == 403
    assert kith.call("POST", "ratings/delete", before="2021-01-01") == {"deleted": 1}


def test_a_decision_on_a_post_holds_before_the_post_arrives_and_goes_with_it(kith):
    kith.write("post_decisions", {"kind": "comment", "post": "c", "verdict": "abuse"})
    kith.write("post_reports", *({"reporter": "r", "kind": kind, "post": "c"} for kind in ("comment", "item")))
    kith.write("comments", {"id": "other"}, {"id": "c", "author": "u"})
    kith.write("items", {"id": "c"})
    world = kith.runtime.state.world
    assert {kind: found.tolist() for kind, found in world.removed_posts.items() if len(found)} == {"comment": [1]}

    kith.call("DELETE", "users/u")

    assert kith.everything("post_decisions") == []
    assert [row["kind"] for row in kith.everything("post_reports")] == ["item"]


def test_the_status_shows_how_each_kind_in_use_is_read(kith):
    kith.write("event_kinds", {"id": "view", "consumes": False})
    kith.write("events", {"user": "u", "item": "i", "kind": "Refund"})
    kith.write("tags", {"user": "u", "item": "i", "tag": "jazz"})

    assert [tuple(kind.values()) for kind in kith.get("models")["event_kinds"]] == [
        ("Refund", "dislike", True, False),
        ("tag", "interest", True, True),
        ("view", "interest", False, False),
    ]


def test_an_edit_withdraws_a_posts_clearance_and_no_removal(kith):
    verdicts = {"edited": "ok", "resent": "ok", "removed": "spam"}
    kith.write("comments", *({"id": name, "text": "Nice"} for name in verdicts))
    kith.write("post_decisions", *({"kind": "comment", "post": k, "verdict": v} for k, v in verdicts.items()))

    kith.write("comments", *({"id": name, "text": "Nice" if name == "resent" else "Buy now"} for name in verdicts))

    assert [row["post"] for row in kith.everything("post_decisions")] == ["resent", "removed"]
    assert [(e["post"], e["by"]) for e in kith.everything("audit") if e["verdict"] == "cleared"] == [
        ("edited", "an edit")
    ]


def test_declared_kinds_are_limited_in_number(kith):
    kith.write("event_kinds", *({"id": f"kind-{k}"} for k in range(limits.EVENT_KINDS)))

    assert kith.http.post("/v1/event_kinds", json=[{"id": "one-more"}]).status_code == 422
    assert kith.write("event_kinds", {"id": "kind-0", "public": True})["written"] == 1
