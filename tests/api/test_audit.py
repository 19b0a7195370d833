"""Searching the audit, and undoing its decisions."""

import pytest


@pytest.fixture(scope="module")
def kith(new_kith):
    with new_kith() as service:
        yield service


def last_entry(kith):
    return kith.get("audit/search", n=1)["results"][0]


def undo(kith, entry):
    return kith.http.post(f"/v1/audit/{entry['id']}/undo")


def decision_on(kith, user):
    stored = kith.get("decisions", user=user)["results"]
    return [(each["verdict"], each["moderator"], each["note"], each["expires"]) for each in stored]


def test_an_undo_brings_back_the_earlier_decision_whole(kith):
    kith.write("decisions", {"user": "a", "verdict": "spam", "moderator": "mo", "note": "ads", "expires": "2200-01-01"})
    ban = decision_on(kith, "a")
    kith.write("decisions", {"user": "a", "verdict": "ok", "note": "a slip"})

    assert undo(kith, last_entry(kith)).json() == {"entry": last_entry(kith)["id"]}

    assert decision_on(kith, "a") == ban
    assert kith.get("spam/verdicts/a")["verdict"] == "spam"
    told = [last_entry(kith)[field] for field in ("action", "verdict", "by", "why")]
    assert told == ["decided", "spam", "KITH_API_KEY", "Restored by an undo. ads"]


@pytest.mark.parametrize("earlier", [None, {"at": "2020-01-01", "expires": "2020-02-01"}], ids=["none", "lapsed"])
def test_an_undo_of_a_first_decision_withdraws_it_and_keeps_its_note(kith, earlier):
    user = f"first-{bool(earlier)}"
    if earlier:
        kith.write("decisions", {"user": user, "verdict": "spam"} | earlier)
    kith.write("decisions", {"user": user, "verdict": "spam", "note": "adverts"})

    undo(kith, last_entry(kith))

    entry = last_entry(kith)
    assert (decision_on(kith, user), entry["action"], entry["by"]) == ([], "withdrawn", "KITH_API_KEY")
    assert "adverts" in entry["why"]


def test_a_withdrawal_and_a_decision_on_a_post_can_be_undone(kith):
    kith.write("comments", {"id": "c", "author": "writer", "text": "Hm"})
    kith.write("post_decisions", {"kind": "comment", "post": "c", "verdict": "abuse"})
    kith.call("POST", "post_decisions/delete", [{"kind": "comment", "post": "c"}])
    undo(kith, last_entry(kith))
    kith.write("post_decisions", {"kind": "comment", "post": "c", "verdict": "ok"})
    undo(kith, last_entry(kith))

    assert [each["verdict"] for each in kith.get("post_decisions")["results"]] == ["abuse"]
    assert len(kith.runtime.state.world.removed_posts["comment"]) == 1


def test_an_undo_never_removes_a_later_decision(kith):
    kith.write("decisions", {"user": "b", "verdict": "spam"})
    first = last_entry(kith)
    kith.write("decisions", {"user": "b", "verdict": "ok", "moderator": "second"})
    kith.write("appeals", {"user": "b", "text": "Why?"})

    refusal = undo(kith, first)

    assert (refusal.status_code, "second decided `ok`" in refusal.text) == (409, True)
    assert decision_on(kith, "b") == [("ok", "second", "", None)]
    assert [undo(kith, entry).status_code for entry in (last_entry(kith), {"id": 10**9})] == [422, 404]


def test_a_search_pages_newest_first_and_takes_its_text_literally(kith):
    notes = {"Found-1": "", "x": "was FOUND out", "y": "100% sure", "found-2": ""}
    for user, note in notes.items():
        kith.write("decisions", {"user": user, "verdict": "spam", "note": note})

    def found(text):
        return [entry["user"] for entry in kith.everything("audit/search", text=text, n=2)]

    assert (found("found"), found("%")) == (["found-2", "x", "Found-1"], ["y"])
