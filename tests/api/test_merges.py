from tests.town import edge, rating


def event(user, item, kind="view", **fields):
    return {"user": user, "item": item, "kind": kind, **fields}


def merge(service, *pairs, **options):
    body = [{"from": source, "into": target} for source, target in pairs]
    return service.http.post("/v1/users/merge", json=body, **options)


def owners(service):
    return sorted((row["user"], row["item"]) for row in service.everything("events"))


def let_a_day_pass(service):
    with service.runtime.database.begin() as db:
        db.exec_driver_sql("UPDATE merges SET at = at - interval '25 hours'")


def test_a_visitors_records_move_and_for_a_day_so_do_later_ones(kith):
    kith.write("events", event("cookie", "a"), event("ana", "b"))

    assert merge(kith, ("cookie", "ana"), headers=kith.key("write")).json() == {"merged": 1, "skipped": 0}
    kith.write("events", event("cookie", "c"))
    assert kith.http.get("/v1/users/cookie").status_code == 404
    let_a_day_pass(kith)
    kith.write("events", event("cookie", "d"))

    assert owners(kith) == [("ana", "a"), ("ana", "b"), ("ana", "c"), ("cookie", "d")]


def test_an_id_goes_into_one_account_and_follows_it(kith):
    assert [merge(kith, ("cookie", name)).status_code for name in ("ana", "ana", "ben")] == [200, 200, 409]
    assert [merge(kith, pair).status_code for pair in (("ben", "ben"), ("ana", "cookie"))] == [422, 422]

    merge(kith, ("ana", "cy"), ("phone", "ana"))
    kith.write("events", event("cookie", "a"), event("phone", "b"))

    assert owners(kith) == [("cy", "a"), ("cy", "b")]


def test_a_write_key_merges_no_account_and_a_refusal_moves_nothing(kith):
    kith.write("events", event("cookie", "a"), event("liker", "a", "like"))
    kith.write("ratings", rating("rater", "a"))
    kith.write("users", {"id": "named", "name": "Ned"})
    writer = kith.key("write")

    for account in ("liker", "rater", "named"):
        assert merge(kith, ("cookie", "ana"), (account, "ana"), headers=writer).status_code == 403
    assert owners(kith) == [("cookie", "a"), ("liker", "a")]


def test_two_accounts_become_one_with_the_ban_and_the_stricter_privacy(kith):
    old = {"id": "old", "bio": "Hello", "private_ties": True, "attributes": {"lang": "de", "age": 30}}
    kith.write("users", old, {"id": "zoe", "name": "Zoe", "attributes": {"lang": "en"}})
    kith.write("ratings", rating("old", "a", 1, at="2020-01-01"), rating("zoe", "a", 5), rating("old", "b", 2))
    kith.write("events", *(event(user, "a", "play", weight=3, at=None) for user in ("old", "zoe")))
    kith.write("edges", edge("old", "zoe"), edge("old", "pat"), edge("pat", "zoe"))
    kith.write("comments", {"id": "c", "author": "old", "text": "Hi"})
    kith.write("decisions", {"user": "old", "verdict": "spam"}, {"user": "zoe", "verdict": "ok"})

    merge(kith, ("old", "zoe")).raise_for_status()

    zoe = kith.get("users/zoe")
    assert (zoe["name"], zoe["bio"], zoe["private_ties"]) == ("Zoe", "Hello", True)
    assert zoe["attributes"] == {"lang": "en", "age": 30}
    assert [(row["user"], row["value"]) for row in kith.everything("ratings")] == [("zoe", 5), ("zoe", 2)]
    assert [row["weight"] for row in kith.everything("events")] == [6]
    assert [(row["source"], row["target"]) for row in kith.everything("edges")] == [("pat", "zoe")]
    assert kith.get("comments/c")["author"] == "zoe"
    assert kith.get("spam/verdicts/zoe")["verdict"] == kith.everything("audit")[-1]["verdict"] == "spam"


def test_erasing_the_account_erases_every_id_that_was_merged_into_it(kith):
    merge(kith, ("laptop", "ana"))
    let_a_day_pass(kith)
    merge(kith, ("phone", "ana"))
    kith.write("events", event("laptop", "a"), event("phone", "b"))

    kith.call("DELETE", "users/ana")

    assert kith.write("events", *(event(name, "c") for name in ("ana", "laptop", "phone")))["skipped"] == 3
    assert kith.everything("events") == kith.everything("users") == []
    assert merge(kith, ("phone", "ben"), ("tablet", "ana")).json() == {"merged": 0, "skipped": 2}


def test_erasing_the_account_erases_its_merged_ids_as_moderators(kith):
    names = ("ana", "old", "reused", "other")
    kith.write("decisions", *({"user": f"u{k}", "verdict": "spam", "moderator": name} for k, name in enumerate(names)))
    merge(kith, ("old", "ana"), ("reused", "ana"), ("other", "ben"))
    let_a_day_pass(kith)
    kith.write("events", event("reused", "a"))
    kith.write("post_decisions", {"kind": "item", "post": "p", "verdict": "ok", "moderator": "old"})
    kith.write("wave_decisions", {"id": "w", "verdict": "spam", "moderator": "old"})

    kith.call("DELETE", "users/ana")

    decisions = (row for kind in ("decisions", "post_decisions", "wave_decisions") for row in kith.everything(kind))
    assert {row["moderator"] for row in decisions} == {"an erased user", "other"}
    assert {entry["by"] for entry in kith.everything("audit")} == {"an erased user", "other"}


def test_for_a_day_a_deletion_that_names_the_old_id_reaches_the_moved_record(kith):
    kith.write("edges", edge("abe", "pat"), edge("abe", "sam", "follow"))
    merge(kith, ("abe", "zoe"))

    assert kith.call("POST", "edges/delete", [edge("abe", "pat")]) == {"deleted": 1}
    let_a_day_pass(kith)
    assert kith.call("POST", "edges/delete", [edge("abe", "sam", "follow")]) == {"deleted": 0}
    assert [(row["source"], row["target"]) for row in kith.everything("edges")] == [("zoe", "sam")]


def test_a_late_write_to_the_old_id_neither_exposes_nor_renames_nor_clears_the_account(kith):
    kith.write("users", {"id": "zoe", "name": "Zoe", "discoverable": False, "attributes": {"lang": "de"}})
    kith.write("decisions", {"user": "zoe", "verdict": "spam"})
    merge(kith, ("old", "zoe"))

    late = {"name": "Old", "discoverable": True, "private_ties": True, "attributes": {"lang": "en", "age": 30}}
    kith.write("users", {"id": "old"} | late, {"id": "other"} | late)

    assert kith.write("decisions", {"user": "old", "verdict": "ok"})["skipped"] == 1
    zoe = kith.get("users/zoe")
    assert (zoe["name"], zoe["discoverable"], zoe["private_ties"]) == ("Zoe", False, True)
    assert zoe["attributes"] == {"lang": "de", "age": 30}
    assert kith.get("users/other").items() >= late.items()
    assert [row["verdict"] for row in kith.everything("decisions")] == ["spam"]


def test_an_undo_never_puts_the_old_ids_clearance_in_place_of_the_accounts_ban(kith):
    def undo_last():
        return kith.http.post(f"/v1/audit/{kith.everything('audit')[-1]['id']}/undo")

    kith.write("decisions", {"user": "zoe", "verdict": "spam", "note": "first"})
    kith.write("decisions", {"user": "old", "verdict": "ok"})
    merge(kith, ("old", "zoe"))

    assert undo_last().status_code == 409
    kith.write("decisions", {"user": "zoe", "verdict": "spam", "note": "second"})
    undo_last().raise_for_status()

    assert [(row["verdict"], row["note"]) for row in kith.everything("decisions")] == [("spam", "first")]


def test_an_open_appeal_stays_open_and_an_answered_one_is_not_announced_again(kith):
    kith.write("appeals", {"user": "answered", "text": "Sorry"})
    kith.write("decisions", *({"user": user, "verdict": "spam"} for user in ("answered", "waiting")))
    kith.write("appeals", {"user": "waiting", "text": "Sorry"})

    merge(kith, ("answered", "ana"), ("waiting", "ben"))

    assert [kith.get(f"spam/verdicts/{user}")["pending"] for user in ("ana", "ben")] == [False, True]
    assert [kith.everything("audit", user=user)[-1]["action"] for user in ("ana", "ben")] == ["decided", "appealed"]


def test_events_and_messages_of_one_day_lose_no_weight_and_no_text(kith):
    for user, weight in (("old", 5), ("zoe", 7)):
        kith.write("events", event(user, "a", "purchase", weight=weight, at="2024-01-01"))
        kith.write("messages", {"sender": user, "recipient": "pat", "text": f"From {user}", "at": "2024-01-01"})

    merge(kith, ("old", "zoe"))

    assert [row["weight"] for row in kith.everything("events")] == [12]
    assert [row["text"] for row in kith.everything("messages", sender="zoe")] == ["From zoe", "From old"]
    world = kith.runtime.state.world
    assert world.events.of("item", world.items.number("a")).weight.tolist() == [12]
