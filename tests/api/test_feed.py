import time

import pytest

from app.data import pacing

HOUR = 3600


def post(name, author, hours_ago=0.1, **more):
    return {"id": name, "author": author, "at": time.time() - hours_ago * HOUR, **more}


def follow(source, target, kind="follow"):
    return {"source": source, "target": target, "kind": kind}


def acts(kind, item, *users):
    return [{"user": user, "item": item, "kind": kind} for user in users]


@pytest.fixture
def kith(kith, monkeypatch):
    """A service with thirty fresh posts by strangers, whose counts follow every write at once."""
    monkeypatch.setattr(pacing, "MAX_LAG_SECONDS", 0)
    kith.write("items", *(post(f"stranger-{k}", f"stranger-{k}") for k in range(30)))
    return kith


def reasons(kith, user, **params):
    results = kith.everything("feed", user=user, explain=True, n=100, **params)
    return {result["id"]: {reason["code"]: reason["ids"] for reason in result["reasons"]} for result in results}


def count(ids, prefix):
    return sum(name.startswith(prefix) for name in ids)


def test_the_network_gets_its_share_of_each_page_while_it_has_recent_posts(kith):
    kith.write("edges", *(follow("ana", f"idol-{k}") for k in range(12)))
    kith.write("items", *(post(f"near-{k}", f"idol-{k}", 30) for k in range(12)), post("far-back", "idol-0", 2000))

    first = kith.get("feed", user="ana")
    assert count([result["id"] for result in first["results"]], "near") == 7
    assert count(kith.ids("feed", user="ana", cursor=first["next"]), "near") == 5
    assert [count(kith.ids("feed", user="ana", following=share), "near") for share in (0, 0.3, 1)] == [0, 3, 10]
    assert "far-back" not in kith.ids("feed", user="ana", n=30, following=1)


def test_a_page_holds_two_posts_of_an_author_unless_told_otherwise(kith):
    kith.write("edges", follow("chatty", "ana", "friend"))
    kith.write("items", *(post(f"chat-{k}", "chatty") for k in range(20)))

    assert count(kith.ids("feed", user="ana"), "chat") == 2
    for caps, expected in (({"author": 5}, 5), ({}, 7)):
        results = kith.call("POST", "feed", {"user": "ana", "max_per": caps})["results"]
        assert count([result["id"] for result in results], "chat") >= expected
    assert count([result["id"] for result in kith.everything("feed", user="ana")], "chat") == 20


def test_paging_repeats_and_skips_nothing_while_posts_and_likes_arrive(kith):
    before = kith.ids("feed", user="ana", n=100)
    page, shown = kith.get("feed", user="ana", n=7), []
    while page["next"]:
        shown += [result["id"] for result in page["results"]]
        kith.write("items", post(f"late-{len(shown)}", "latecomer", 0))
        kith.write("events", *acts("like", before[-len(shown)], *"abcdef"))
        page = kith.get("feed", user="ana", n=7, cursor=page["next"])

    assert sorted(shown + [result["id"] for result in page["results"]]) == sorted(before)
    assert count(kith.ids("feed", user="ana", n=100), "late") == 2


def test_an_unlisted_post_reaches_followers_and_friends_alone(kith):
    kith.write(
        "edges", follow("fan", "ben"), follow("ben", "pal", "friend"), follow("ben", "star"), follow("cy", "fan")
    )
    kith.write("items", post("quiet", "ben", listed=False))
    kith.write("events", *acts("like", "quiet", "fan", *"abcdef"))
    kith.write("edges", follow("pal2", "ben", "request"))

    readers = ("pal", "star", "cy", "pal2", "nobody")
    assert [user for user in readers if "quiet" in kith.ids("feed", user=user, n=100)] == ["pal"]


def test_a_hidden_community_shows_only_to_members_and_in_no_reason(kith):
    kith.write("communities", {"id": "secret", "name": "Secret", "hidden": True}, {"id": "open"})
    kith.write("memberships", *({"user": user, "community": club} for user in "xy" for club in ("secret", "open")))
    kith.write("edges", follow("x", "y"), follow("outsider", "y"))
    kith.write("items", post("inside", "z", community="secret"), post("outside", "z", community="open"))
    kith.write("events", *acts("like", "inside", "y"))

    assert reasons(kith, "x")["inside"] == {"from_community": []}
    assert reasons(kith, "x")["outside"] == {"from_community": ["open"]}
    assert "inside" not in reasons(kith, "outsider")


def test_only_standing_public_acts_travel_along_ties(kith):
    kith.write("edges", follow("ana", "dee"))
    kith.write("items", *(post(name, f"by-{name}", 5) for name in ("control", "liked", "undone", "viewed")))
    for kind, item in (("like", "liked"), ("view", "liked"), ("like", "undone"), ("view", "viewed")):
        kith.write("events", *acts(kind, item, "dee"))
    assert reasons(kith, "ana")["undone"] == {"followed_engaged": ["dee"]}
    kith.write("events", *acts("unlike", "undone", "dee"))

    found = reasons(kith, "ana")
    assert [name for name in found if "followed_engaged" in found[name]] == ["liked"]
    scores = [
        {result["id"]: result["score"] for result in kith.get("feed", user=user, n=100)["results"]}
        for user in ("ana", "nobody")
    ]
    assert scores[0]["viewed"] == pytest.approx(scores[1]["viewed"], abs=1e-3)


def test_reasons_name_no_undiscoverable_user_and_no_private_tie(kith):
    kith.write("users", {"id": "shy", "discoverable": False}, {"id": "closed", "private_ties": True})
    kith.write("edges", *(follow("ana", author) for author in ("shy", "closed", "plain")))
    kith.write("items", *(post(f"by-{author}", author) for author in ("shy", "closed", "plain")))

    found = reasons(kith, "ana")
    assert [found[f"by-{name}"].get("from_followed") for name in ("plain", "shy", "closed")] == [["plain"], [], None]
    assert "by-closed" in kith.ids("feed", user="ana", n=5)


def test_a_post_that_takes_off_leads_but_not_by_one_users_or_spammers_likes(kith):
    kith.write("items", *(post(name, f"by-{name}", 2) for name in ("viral", "looped", "bought")))
    bots = [f"bot-{k}" for k in range(40)]
    kith.write("events", *acts("like", "viral", *(f"fan-{k}" for k in range(20))), *acts("like", "bought", *bots))
    kith.write("events", *({"user": "a", "item": "looped", "kind": "play", "at": time.time() - k} for k in range(50)))
    kith.write("decisions", *({"user": bot, "verdict": "spam"} for bot in bots))

    found = reasons(kith, "nobody")
    assert next(iter(found)) == "viral"
    assert [name for name in found if "trending" in found[name]] == ["viral"]


def test_like_taste_is_not_learned_from_a_few_users_private_views(kith):
    kith.write("items", *(post(name, f"by-{name}", 50) for name in ("seed", "rare", "shared")))
    kith.write("events", *acts("like", "seed", "me", "n1", "n2"), *acts("view", "rare", "n1", "n2"))
    kith.write("events", *acts("like", "shared", "n1", "n2"))

    assert [name for name, found in reasons(kith, "me").items() if "similar_users" in found] == ["shared"]


def test_a_rewritten_post_moves_and_a_future_date_does_not_lead(kith):
    kith.write("edges", follow("ana", "eve"))
    kith.write("items", post("moved", "someone", 40), post("tomorrow", "someone", -24 * 300))
    assert {"moved", "tomorrow"}.isdisjoint(kith.ids("feed", user="ana"))

    kith.write("items", {"id": "moved", "author": "eve"})
    assert kith.ids("feed", user="ana")[0] == "moved"


def test_filters_boosts_and_scenarios_reach_posts_beyond_the_usual_candidates(kith):
    kith.write("items", *(post(f"noise-{k}", f"noisy-{k}", 1) for k in range(1100)))
    kith.write("items", post("needle", "gil", 900, attributes={"lang": "fi"}))
    boost = [{"if": "lang == 'fi'", "by": 1e6}]
    kith.write("scenarios", {"id": "finnish", "route": "feed", "parameters": {"boost": boost}})

    assert kith.ids("feed", user="ana", filter="lang == 'fi'") == ["needle"]
    assert kith.ids("feed", user="ana", scenario="finnish")[0] == "needle"


def test_where_all_posts_are_unlisted_old_ones_do_not_take_discoverys_share(kith):
    kith.write("items", *({"id": f"stranger-{k}", "listed": False} for k in range(30)))
    kith.write("edges", *(follow("ana", f"pal-{k}", "friend") for k in range(10)))
    for name, hours in (("fresh", 1), ("stale", 1000)):
        kith.write("items", *(post(f"{name}-{k}", f"pal-{k}", hours, listed=False) for k in range(10)))

    assert count(kith.ids("feed", user="ana"), "fresh") == 10


def ranked(kith, items, **body):
    reply = kith.call("POST", "recommendations/rank", {"user": "ana", "items": items, **body})
    return [result["id"] for result in reply["results"]]


def test_rank_knows_a_new_posts_author_and_age_and_blends_given_scores(kith):
    kith.write("edges", follow("ana", "hal"))
    kith.refresh()
    kith.write("items", post("close", "hal"), post("distant", "ida"), post("aged", "hal", 9000))
    items, scores = ["unknown", "aged", "distant", "close", "aged"], [40, 30, 29, 1, 50]

    assert ranked(kith, items) == ["close", "distant", "aged", "unknown"]
    assert ranked(kith, items, scores=scores, weight=1) == ["unknown", "aged", "distant", "close"]
    assert ranked(kith, items, scores=scores, weight=0)[0] == "close"
    assert ranked(kith, items, scores=scores)[:2] == ["unknown", "distant"]
    assert ranked(kith, [], scores=[]) == []


def test_rank_refuses_scores_that_do_not_fit(kith):
    for body in ({"scores": [1, 2]}, {"weight": 0.5}, {"scores": [1], "weight": 2}, {"scores": [1e99]}):
        assert kith.http.post("/v1/recommendations/rank", json={"items": ["a"], **body}).status_code == 422
