"""The moderator's screen, without a browser."""

import html
import re

import pytest

from app.dashboard.moderation.queue import PAGE_ENTRIES
from tests.dashboard.visitor import Visitor, logged_in, text_of
from tests.waiting import eventually

ACCOUNTS, DECIDE, UNDO, WAVES = (f"/dashboard/spam{path}" for path in ("", "/decide", "/undo", "/waves"))
ADVERT = "Get free gift cards today at https://gift.example/win hurry"


@pytest.fixture(scope="module")
def kith(new_kith):
    with new_kith() as service:
        yield service


@pytest.fixture(scope="module")
def moderator(kith):
    """Their key is named key-1."""
    return logged_in(kith, "moderate")


def open_account(kith, visitor, user):
    kith.write("users", {"id": user})
    return visitor.page(ACCOUNTS, user=user)


def decision_on(kith, user):
    return [(each["verdict"], each["moderator"], each["note"]) for each in kith.get("decisions", user=user)["results"]]


def test_the_queue_pages_and_returns_to_its_start_when_a_page_is_done(new_kith):
    with new_kith() as kith:
        kith.write("reports", *({"reporter": f"r{k}", "user": f"u{k}"} for k in range(PAGE_ENTRIES + 1)))
        moderator = logged_in(kith, "moderate")
        second = html.unescape(re.search(r'href="([^"]*)"\s*>Next page', moderator.page(ACCOUNTS))[1])

        reply = moderator.submit(moderator.page(second), DECIDE, verdict="ok")

        assert reply.headers["location"] == f"{ACCOUNTS}?done={kith.get('audit/search')['results'][0]['id']}"


def test_a_decision_and_its_withdrawal_carry_the_keys_name_and_the_notes(kith, moderator):
    decided = moderator.submit(open_account(kith, moderator, "deals4u"), DECIDE, verdict="spam", note="adverts")

    assert "deals4u is decided: spam" in text_of(decided.text)
    assert decision_on(kith, "deals4u") == [("spam", "key-1", "adverts")]
    moderator.submit(moderator.page(ACCOUNTS, user="deals4u"), DECIDE, verdict="withdraw", note="my mistake")
    entry = kith.get("audit", user="deals4u")["results"][-1]
    assert (entry["action"], entry["by"]) == ("withdrawn", "key-1")
    assert re.search("my mistake.*adverts", entry["why"])
    assert re.search(
        "withdrawn deals4u by key-1 .* decided spam deals4u", moderator.read(f"{ACCOUNTS}/audit", text="ADVERTS ")
    )


def test_the_second_of_two_moderators_is_told_and_the_first_cannot_undo_their_decision(kith, moderator):
    other = logged_in(kith, "moderate")
    page, same_page = (open_account(kith, visitor, "both") for visitor in (moderator, other))

    banned = moderator.submit(page, DECIDE, verdict="spam")
    told = other.submit(same_page, DECIDE, verdict="ok", note="I know them")

    assert (told.status_code, "key-1 decided spam on both" in text_of(told.text)) == (409, True)
    assert decision_on(kith, "both") == [("spam", "key-1", "")]
    other.submit(told.text, DECIDE, verdict="ok")
    assert "Nothing was undone" in moderator.submit(banned.text, UNDO).text
    assert [(verdict, note) for verdict, _, note in decision_on(kith, "both")] == [("ok", "I know them")]


def test_undoing_a_slip_brings_back_the_ban_and_its_appeal(kith, moderator):
    kith.write("decisions", {"user": "sorry", "verdict": "spam", "moderator": "mo", "note": "scams"})
    kith.write("appeals", {"user": "sorry", "text": "It was my cousin"})
    page = moderator.page(ACCOUNTS, view="appeals")
    assert "It was my cousin" in page

    slip = moderator.submit(page, DECIDE, verdict="ok")
    assert "No appeals" in slip.text
    undone = moderator.submit(slip.text, UNDO)

    assert decision_on(kith, "sorry") == [("spam", "mo", "scams")]
    assert "Undone. sorry is decided: spam" in text_of(undone.text)
    assert kith.get("spam/verdicts/sorry")["pending"]


def test_a_reported_account_shows_its_complaints_and_posts_but_no_private_message(kith, moderator):
    kith.write("comments", {"id": "c1", "author": "pest", "text": "Visit my shop"})
    texts = {"victim": "Answer me now", "mother": "Home at six"} | {f"stranger-{k}": ADVERT for k in range(20)}
    kith.write("messages", *({"sender": "pest", "recipient": to, "text": text} for to, text in texts.items()))
    kith.write("reports", {"reporter": "victim", "user": "pest", "reason": "Will not stop"})

    page = moderator.read(ACCOUNTS, user="pest")

    assert re.search("Complaints victim .* UTC Will not stop", page)
    assert [text in page for text in ("Visit my shop", "Answer me now", "20 times", "Home at six")] == [1, 1, 1, 0]
    assert re.search(r"pest model: \w+ Spam", page)


def test_a_mistyped_id_finds_matches_and_bans_nobody(kith, moderator):
    page = open_account(kith, moderator, "findable")

    assert f'href="{ACCOUNTS}?user=findable"' in moderator.page(ACCOUNTS, user="Findabl")
    assert DECIDE not in moderator.page(ACCOUNTS, user="Findabl")
    assert moderator.submit(page, DECIDE, id="findabel", verdict="spam").status_code == 404
    assert kith.http.get("/v1/users/findabel").status_code == 404


@pytest.mark.parametrize("fields", [{"verdict": "abuse"}, {"after": "-1"}, {"then": "//a.example/dashboard/spam"}])
def test_a_bad_form_decides_nothing(kith, moderator, fields):
    reply = moderator.submit(open_account(kith, moderator, "spared"), DECIDE, **{"verdict": "spam"} | fields)

    assert (reply.status_code, decision_on(kith, "spared")) == (422, [])


@pytest.mark.parametrize("meanwhile", ["expired", "logged in anew"])
def test_a_decision_outlives_its_session(kith, moderator, meanwhile):
    visitor, key = Visitor(kith), kith.key("moderate")["Authorization"].removeprefix("Bearer ")
    visitor.log_in(key)
    page = open_account(kith, visitor, meanwhile)
    visitor.cookie = ""
    if meanwhile == "logged in anew":
        visitor.log_in(key)

    reply = visitor.submit(page, DECIDE, verdict="spam", note='A long "note"')
    if meanwhile == "expired":
        assert "not saved yet" in reply.text
        reply = visitor.submit(reply.text, "/dashboard/login", key="mistyped")
        reply = visitor.submit(reply.text, "/dashboard/login", key=key)

    assert decision_on(kith, meanwhile) == []
    visitor.submit(reply.text, DECIDE)
    assert [(verdict, note) for verdict, _, note in decision_on(kith, meanwhile)] == [("spam", 'A long "note"')]


def test_a_reported_post_is_decided_and_undone(kith, moderator):
    kith.write("comments", {"id": "rude", "author": "writer", "text": "You fool"})
    kith.write("post_reports", {"reporter": "reader", "kind": "comment", "post": "rude", "reason": "An insult"})
    page = moderator.page(f"{ACCOUNTS}/posts", kind="comment", post="rude")
    assert re.search("You fool .* Complaints reader .* An insult", text_of(page))

    decided = moderator.submit(page, DECIDE, verdict="abuse")

    assert [(each["verdict"], each["moderator"]) for each in kith.everything("post_decisions")] == [("abuse", "key-1")]
    assert moderator.submit(page, DECIDE, verdict="ok").status_code == 409
    assert "rude has no decision" in text_of(moderator.submit(decided.text, UNDO).text)
    assert kith.everything("post_decisions") == []


def test_a_wave_that_grew_is_shown_again_before_it_is_banned(new_kith):
    with new_kith() as kith:

        def join(bots):
            kith.write("comments", *({"id": k, "author": f"bot-{k}", "text": f"{ADVERT} {k}"} for k in bots))
            return eventually(lambda: f"Ban all {bots.stop}" in (page := moderator.page(WAVES)) and page)

        moderator = logged_in(kith, "moderate")
        page = join(range(30))
        join(range(30, 32))

        told = moderator.submit(page, WAVES, verdict="spam", note="gift cards")
        assert (told.status_code, kith.everything("decisions")) == (409, [])
        assert "Accounts decided: 32" in text_of(moderator.submit(told.text, WAVES, verdict="spam").text)
        assert {(each["moderator"], "gift cards" in each["note"]) for each in kith.everything("decisions")} == {
            ("key-1", True)
        }
        assert "decided meanwhile" in moderator.submit(told.text, WAVES, verdict="ok").text


def test_the_blocklist_is_added_to_and_removed_from(kith, moderator):
    path = f"{ACCOUNTS}/blocklist"

    added = moderator.submit(moderator.page(path), path, entry=" Casino ", verdict="spam")

    assert "Entries: 1" in added.text
    assert kith.call("POST", "spam/check", {"text": "Best casino here"})["verdict"] == "spam"
    (entry,) = re.findall(r'name="entry" value="(.*?)"', added.text)
    assert "Entries: 0" in moderator.submit(added.text, path, entry=entry, verdict="remove").text
