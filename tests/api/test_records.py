import pytest

from app import limits
from app.data.kinds import KINDS
from tests.town import edge, rating


def refusal(reply, status=422):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    return reply.json()["detail"]


def test_every_kind_is_written_listed_and_deleted(kith):
    for kind in reversed(KINDS.values()):
        key = {name: kind.example[name] for name in kind.key if name in kind.example}
        assert kith.write(kind.name, kind.example) == {"written": 1, "skipped": 0, "superseded": 0}
        (stored,) = kith.everything(kind.name, **key)
        assert stored.items() >= kind.example.items()
        assert kith.call("POST", f"{kind.name}/delete", [key]) == {"deleted": 1}
        assert kith.everything(kind.name, **key) == []


def test_ids_are_kept_exactly(kith):
    names = ["007", "7", "A", "a", "null", " a ", "a#b?c", "50%", 'q"\\', "漢字", "https://a.example/u/é#1", "😀" * 512]

    kith.write("users", *({"id": name} for name in names), {"id": 12})

    assert [user["id"] for user in kith.everything("users", n=5)] == [*names, "12"]
    assert kith.get("users/https%3A%2F%2Fa.example%2Fu%2F%C3%A9%231")["id"] == "https://a.example/u/é#1"
    assert kith.write("tags", {"user": names[-1], "item": names[-1], "tag": names[-1]})["written"] == 1


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ("2024-03-01T08:00:00+08:00", "2024-03-01T00:00:00Z"),
        ("2024-03-01", "2024-03-01T00:00:00Z"),
        (1709251200.25, "2024-03-01T00:00:00.250000Z"),
        (1709251200000, "2024-03-01T00:00:00Z"),
        ("1709251200", "2024-03-01T00:00:00Z"),
        (None, None),
    ],
)
def test_times_come_back_in_utc(kith, sent, stored):
    kith.write("ratings", rating("u", "i", at=sent))

    assert kith.everything("ratings")[0]["at"] == stored


def test_the_later_time_wins_then_the_later_arrival(kith):
    kith.write("ratings", rating("u", "i", 1, at=200), rating("u", "i", 2, at=200), rating("u", "i", 3, at=100))
    kith.write("ratings", rating("u", "i", 4, at=None))
    assert kith.everything("ratings")[0]["value"] == 2

    kith.write("ratings", rating("u", "i", 5))
    assert kith.everything("ratings")[0]["value"] == 5


def test_fields_left_out_keep_their_value(kith):
    kith.write("items", {"id": "i", "title": "One", "categories": ["a", "b"], "at": 100})
    kith.write("items", {"id": "i", "title": "Two"}, {"id": "i", "hidden": True}, {"id": "i", "title": "Three"})

    item = kith.get("items/i")

    assert (item["title"], item["hidden"], item["categories"]) == ("Three", True, ["a", "b"])
    assert item["at"] == "1970-01-01T00:01:40Z"


def test_a_friendship_is_one_row_seen_from_both_ends(kith):
    kith.write("edges", edge("ben", "ana"), edge("ana", "ben"), edge("ben", "ana", "follow"))

    assert len(kith.everything("edges")) == 2
    assert [(row["target"], row["kind"]) for row in kith.everything("edges", source="ana")] == [("ben", "friend")]
    assert {row["target"] for row in kith.everything("edges", source="ben")} == {"ana"}
    assert kith.call("POST", "edges/delete", [edge("ben", "ana")]) == {"deleted": 1}


def test_a_question_has_one_accepted_answer(kith):
    kith.write("answers", *({"id": id_, "question": "q", "accepted": True} for id_ in "ab"))
    assert [answer["accepted"] for answer in kith.everything("answers")] == [False, True]

    kith.write("answers", {"id": "a", "accepted": True})

    assert [answer["accepted"] for answer in kith.everything("answers")] == [True, False]
    assert kith.everything("questions") == []


def test_a_deleted_item_stays_deleted_until_it_is_posted_again(kith):
    kith.write("ratings", rating("u", "gone"))
    kith.call("DELETE", "items/gone")

    assert kith.write("ratings", rating("new", "gone"), rating("u", "kept")) == {
        "written": 1,
        "skipped": 1,
        "superseded": 0,
    }
    assert [row["item"] for row in kith.everything("ratings")] == ["kept"]
    assert [user["id"] for user in kith.everything("users")] == ["u"]
    assert kith.http.get("/v1/items/gone").status_code == 404

    kith.write("items", {"id": "gone"})
    assert kith.write("ratings", rating("u", "gone")) == {"written": 1, "skipped": 0, "superseded": 0}


def test_deleting_by_key_and_by_age(kith):
    kith.write("events", *({"user": "u", "item": "i", "kind": "play", "at": at} for at in (None, 100, 200, 300, 400)))
    key = {"user": "u", "item": "i", "kind": "play"}

    assert kith.call("POST", "events/delete", [key | {"at": 400}, key | {"user": "nobody"}]) == {"deleted": 1}
    assert kith.call("POST", "events/delete", before=300) == {"deleted": 2}
    assert "either" in refusal(kith.http.post("/v1/events/delete"))
    assert "either" in refusal(kith.http.post("/v1/events/delete?before=1", json=[key]))
    assert kith.call("POST", "events/delete", [key]) == {"deleted": 2}


def test_a_retry_repeats_the_reply_and_writes_nothing(kith):
    click, retry = [{"user": "u", "item": "i", "kind": "click"}], {"Idempotency-Key": "k"}

    replies = [kith.http.post("/v1/events", json=click, headers=retry).json() for _ in range(2)]
    kith.http.post("/v1/events", json=click, headers=retry | kith.key("write"))

    assert replies == [{"written": 1, "skipped": 0, "superseded": 0}] * 2
    assert len(kith.everything("events")) == 2


def test_repeated_messages_without_a_time_are_all_kept(kith):
    kith.write("messages", *({"sender": "ana", "recipient": "ben", "text": text} for text in "abc"))

    assert [message["text"] for message in kith.everything("messages")] == ["a", "b", "c"]


def test_the_audit_sees_each_decision_of_a_batch(kith):
    kith.write("decisions", *({"user": "u", "verdict": verdict} for verdict in ("spam", "ok")))

    assert [entry["verdict"] for entry in kith.everything("audit")] == ["spam", "ok"]


def test_paging_the_spam_queue_outlasts_decisions(kith):
    kith.write("reports", *({"reporter": "ana", "user": f"u{k}"} for k in range(4)))
    first = kith.get("spam/verdicts", n=2)
    kith.write("decisions", {"user": first["results"][0]["user"], "verdict": "ok"})

    second = kith.get("spam/verdicts", n=2, cursor=first["next"])

    assert [row["user"] for row in first["results"] + second["results"]] == ["u0", "u1", "u2", "u3"]


def test_a_new_decision_does_not_inherit_a_past_expiry(kith):
    kith.write("decisions", {"user": "u", "verdict": "spam", "expires": "2020-01-01"})
    kith.work()
    kith.write("decisions", {"user": "u", "verdict": "spam", "moderator": "mod"})
    kith.write("decisions", {"user": "u", "verdict": "ok", "at": "2019-01-01"})
    assert kith.everything("decisions")[0]["expires"] is None

    kith.call("POST", "decisions/delete", [{"user": "u"}])

    entries = kith.everything("audit", n=3)
    assert [entry["action"] for entry in entries] == ["decided", "lapsed", "decided", "withdrawn"]
    assert kith.everything("audit", after=entries[2]["id"]) == entries[3:]


def test_bad_input_is_named_and_nothing_is_written(kith):
    wrong = {
        "value": ["great", True, None, 1e300],
        "user": ["", "a\nb", "x" * 513, 1.5, None],
        "at": ["01/02/2024", 1e30, True, []],
        "stars": [5],
    }
    for field, values in wrong.items():
        for value in values:
            reply = kith.http.post("/v1/ratings", json=[rating("u", "i"), rating("u", "j") | {field: value}])
            assert refusal(reply).startswith(f"row 2, {field}: ")
    for body in (
        b"[{",
        b"[" * 100_000,
        b"\xff",
        b'[{"id": "\\ud800"}]',
        b'[{"id": "a", "bio": "\\u0000"}]',
        b"{}",
        b"",
    ):
        assert refusal(kith.http.post("/v1/users", content=body))
    assert "stars" in refusal(kith.http.get("/v1/ratings?stars=5"))
    assert "once" in refusal(kith.http.get("/v1/ratings?user=a&user=b"))
    assert kith.everything("users") == []


def test_input_past_a_limit_is_refused(kith, monkeypatch):
    assert "10000" in refusal(kith.http.post("/v1/users", json=[{"id": "a"}] * (limits.BATCH_RECORDS + 1)), 413)
    assert "bio" in refusal(kith.http.post("/v1/users", json=[{"id": "a", "bio": "x" * (limits.TEXT_CHARACTERS + 1)}]))
    assert "n: " in refusal(kith.http.get("/v1/users?n=1001"))
    assert "exclude" in refusal(kith.http.get("/v1/recommendations/items", params={"exclude": ["x"] * 1001}))
    assert refusal(kith.http.post("/v1/keys", content=b"[" * 100_000))
    for path in ("/v1/users", "/v1/keys"):
        spaces = b" " * (limits.BODY_BYTES + 1)
        assert "32 MB" in refusal(kith.http.post(path, content=spaces), 413)
        assert "32 MB" in refusal(kith.http.post(path, content=iter([spaces])), 413)
    monkeypatch.setattr(limits, "QUEUED_RECORDS", 1)
    assert "waiting" in refusal(kith.http.post("/v1/users", json=[{"id": "a"}, {"id": "b"}]), 503)
