import time

import pytest

from app.lists import pipeline
from tests.town import ANA, CLUBS, FRIENDS, ITEMS, PICKS, SIZE, TASTES, edge, mostly, rating, settle


@pytest.fixture(scope="module")
def quiet_town(new_kith):
    """For tests that write nothing, or only about users of their own."""
    with new_kith() as service:
        yield settle(service)


def test_before_any_refresh_what_is_liked_comes_first(kith):
    assert kith.ids(ITEMS, user="anyone") == []

    kith.write("ratings", *(rating(user, "flop", 1) for user in "abc"), rating("a", "fair"))
    kith.write("ratings", rating("a", "hit"), rating("b", "hit"))

    assert kith.ids(ITEMS, user="anyone") == ["hit", "fair", "flop"]
    assert kith.ids(ITEMS, user="b", model="als") == ["fair"]
    assert kith.get(ITEMS)["generation"] == 0


@pytest.mark.parametrize("path", [ITEMS, FRIENDS, CLUBS])
def test_tastes_get_their_own_lists(quiet_town, path):
    for taste in TASTES:
        results = quiet_town.get(path, user=f"{taste}-fan-0", n=4, explain=True)["results"]
        assert mostly(taste, [result["id"] for result in results])
        assert all(result["reasons"] for result in results)


def test_a_ready_list_is_what_scoring_afresh_gives(quiet_town):
    ready = quiet_town.get(ITEMS, user="punk-fan-3")["results"]
    afresh = quiet_town.get(ITEMS, user="punk-fan-3", n=1000)["results"]

    assert [result["id"] for result in ready] == [result["id"] for result in afresh[:10]]
    assert [result["score"] for result in afresh] == sorted((result["score"] for result in afresh), reverse=True)


def test_visitors_and_new_users_get_personal_lists(quiet_town):
    for taste in TASTES:
        liked = [f"{taste}-{k}" for k in (0, 7, 14)]
        for_visitor = quiet_town.ids(ITEMS, liked=liked)
        quiet_town.write("ratings", *(rating(f"new-{taste}", item) for item in liked))

        assert mostly(taste, for_visitor)
        assert not set(liked) & set(for_visitor)
        assert mostly(taste, quiet_town.ids(ITEMS, user=f"new-{taste}"))


def test_diversity_reaches_other_tastes(quiet_town):
    varied = quiet_town.everything(ITEMS, user=ANA, diversity=1, n=20)

    assert not mostly("jazz", [result["id"] for result in varied[:3]])
    assert len({result["id"] for result in varied}) == len(varied) == 2 * SIZE - PICKS


@pytest.mark.parametrize(
    ("kind", "like"), [("items", "jazz-3"), ("users", "jazz-fan-3"), ("communities", "jazz-club-3")]
)
def test_similar_ones_share_the_taste(quiet_town, kind, like):
    found = quiet_town.ids(f"similar/{kind}", id=like)
    for_ana = quiet_town.ids(f"similar/{kind}", id=like, user=ANA, n=1000)
    path = {"items": ITEMS, "users": FRIENDS, "communities": CLUBS}[kind]

    assert mostly("jazz", found)
    assert like not in found
    assert set(for_ana) <= set(quiet_town.ids(path, user=ANA, n=1000))
    assert quiet_town.ids(f"similar/{kind}", id="unknown") == []


def test_a_named_model_is_fitted_on_first_use_and_then_by_refreshes(town):
    def fitted_by_refresh():
        models = town.get("models")["models"]
        return next(m["seconds"] is not None for m in models if (m["task"], m["name"]) == ("items", "item_cf"))

    assert mostly("jazz", town.ids(ITEMS, user=ANA, model="item_cf"))
    assert not fitted_by_refresh()
    town.refresh()
    assert fitted_by_refresh()


def test_item_rules_hold_on_the_very_next_request(town):
    eligible = town.ids(ITEMS, user=ANA, n=1000)
    barred = rated, clicked, tagged, discussed, hidden, unlisted, expired, deleted, own, blocked, muted, spam = (
        eligible[:12]
    )
    town.write("ratings", rating(ANA, rated))
    town.write("events", {"user": ANA, "item": clicked, "kind": "click"})
    town.write("events", {"user": ANA, "item": eligible[12], "kind": "impression"})
    town.write("tags", {"user": ANA, "item": tagged, "tag": "late"})
    town.write("comments", {"id": "c", "author": ANA, "item": discussed})
    town.write(
        "items", {"id": hidden, "hidden": True}, {"id": unlisted, "listed": False}, {"id": expired, "expires": 9}
    )
    authors = {own: ANA, blocked: "foe", muted: "bore", spam: "bot"}
    town.write("items", *({"id": item, "author": author} for item, author in authors.items()))
    town.write("edges", edge("foe", ANA, "block"), edge(ANA, "bore", "mute"))
    town.write("decisions", {"user": "bot", "verdict": "spam"})
    town.call("DELETE", f"items/{deleted}")

    for _ in range(2):
        assert set(town.ids(ITEMS, user=ANA, n=1000)) == set(eligible[12:])
        ranked = [r["id"] for r in town.call("POST", "recommendations/rank", {"user": ANA, "items": barred})["results"]]
        assert set(ranked) == {rated, clicked, tagged, discussed, unlisted, own}
        town.refresh()


def test_a_feed_is_ranked_by_taste_and_keeps_unknown_items(quiet_town):
    feed = {"user": ANA, "items": ["never-seen", "punk-1", "jazz-1", "punk-1"]}

    ranked = quiet_town.call("POST", "recommendations/rank", feed)["results"]

    assert [result["id"] for result in ranked] == ["jazz-1", "punk-1", "never-seen"]


def test_filters_fill_their_lists(town):
    assert town.ids(ITEMS, user=ANA, category="rare") == []
    town.write("items", *({"id": f"rare-{k}", "categories": ["rare", "new"], "at": "2999-01-01"} for k in range(12)))
    town.write("items", {"id": "jazz-1", "categories": ["other"]})

    assert len(town.ids(ITEMS, user=ANA, category="rare")) == 10
    assert len(town.ids(ITEMS, user=ANA, category=["rare", "punk"], n=1000)) == 12 + SIZE
    assert len(town.ids(ITEMS, user=ANA, since="2998-01-01", exclude="rare-0", n=50)) == 11
    assert "jazz-1" not in town.ids(ITEMS, category="jazz", n=1000)


def test_paging_reaches_the_end_across_a_refresh(town, monkeypatch):
    monkeypatch.setattr(pipeline, "RANKED_RESULTS", 100)
    town.write("items", *({"id": f"extra-{k}"} for k in range(100)))
    eligible = set(town.ids(ITEMS, user=ANA, n=1000))
    page = town.get(ITEMS, user=ANA, n=7)
    shown = [result["id"] for result in page["results"]]
    town.write("ratings", *(rating(f"crowd-{k}", item) for k in range(20) for item in [*shown, "punk-3"]))
    town.refresh()
    town.write("items", {"id": "punk-4", "hidden": True})

    while page["next"]:
        page = town.get(ITEMS, user=ANA, n=7, cursor=page["next"])
        shown += [result["id"] for result in page["results"]]

    assert len(eligible) == 2 * SIZE - PICKS + 100
    assert sorted(shown) == sorted(eligible - {"punk-4"})


def test_a_cursor_holds_only_for_its_own_list(quiet_town):
    cursor = quiet_town.get(ITEMS, user=ANA)["next"]
    altered = cursor[:20] + ("A" if cursor[20] != "A" else "B") + cursor[21:]
    tries = [(ITEMS, ANA, altered), (ITEMS, ANA, "é"), (ITEMS, "punk-fan-0", cursor), (FRIENDS, ANA, cursor)]

    for path, user, sent in [*tries, ("ratings", ANA, cursor)]:
        reply = quiet_town.http.get(f"/v1/{path}", params={"user": user, "cursor": sent})
        assert reply.status_code == 422
        assert "results" not in reply.json()


def test_private_ties_leave_ready_lists_at_once(town):
    town.write("edges", edge("doctor", "patient-1"), edge("doctor", "patient-2"))
    town.refresh()
    assert "patient-2" in town.ids(FRIENDS, user="patient-1")

    town.write("users", {"id": "doctor", "private_ties": True})

    assert "patient-2" not in town.ids(FRIENDS, user="patient-1")
    assert "doctor" not in str(town.get(FRIENDS, user="patient-1", n=1000, explain=True))


def test_a_decision_lapses_without_a_write(kith):
    kith.write("users", {"id": "ana"}, {"id": "bot"})
    kith.write("decisions", {"user": "bot", "verdict": "spam", "expires": time.time() + 2})
    assert kith.ids(FRIENDS, user="ana") == []

    time.sleep(2)

    assert kith.ids(FRIENDS, user="ana") == ["bot"]
