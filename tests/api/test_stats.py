import io
import time

import pytest

from app.serving import attribution
from app.store.backup import back_up, restore
from tests.service import in_process
from tests.town import FRIENDS, ITEMS, edge, rating

ARMS = [{"name": "old", "share": 1, "parameters": {"n": 1}}, {"name": "new", "share": 1}]


@pytest.fixture
def shop(kith):
    kith.write("items", *({"id": name} for name in "abc"))
    kith.write("scenarios", {"id": "home", "route": ITEMS, "parameters": {"n": 2}})
    return kith


def shown(service, user, route=ITEMS, scenario="home"):
    return service.get(route, scenario=scenario, user=user)


def event(user, page, kind="click", **fields):
    return {"user": user, "item": "a", "kind": kind, "recommendation": page["recommendation"], **fields}


def totals(service, scenario="home", **params):
    rows = service.get("stats", **({"scenario": scenario} if scenario else {}), **params)["results"]
    return [(row["arm"], row["lists"], row["events"], row["weight"]) for row in rows]


def test_events_count_by_kind_with_their_weights(shop):
    page, _, _ = shown(shop, "ana"), shown(shop, "ben"), shop.get(ITEMS)
    shop.write("events", event("ana", page), event("ana", page, "Buy", weight=19.5), event("ana", page, "impression"))
    shop.write(
        "ratings", *(rating("ana", item, v, recommendation=page["recommendation"]) for item, v in (("b", 5), ("c", 1)))
    )

    assert totals(shop) == [(None, 2, 3, 21.5)]
    assert totals(shop, kind="buy") == [(None, 2, 1, 19.5)]
    assert totals(shop, None) == [(None, 3, 3, 21.5)]
    assert totals(shop, until=time.time() - 86_400) == [(None, 0, 0, 0)]
    (period,) = shop.get("stats", scenario="home", period="week")["results"][0]["periods"]
    assert (period["lists"], period["rate"]) == (2, 1.5)


def test_a_retry_counts_once(shop):
    page = shown(shop, "ana")
    for _ in range(2):
        shop.http.post("/v1/events", json=[event("ana", page)], headers={"Idempotency-Key": "k"})
        shop.write("events", *[event("ana", page, at="2027-01-01")] * 2)

    assert totals(shop) == [(None, 1, 2, 2)]


def test_a_forged_a_strangers_and_an_old_id_lose_no_event_and_earn_nothing(shop, monkeypatch):
    real = shown(shop, "ana")["recommendation"]
    claims = ["made-up", "é", real[:-4], real[:5] + ("A" if real[5] != "A" else "B") + real[6:]]
    shop.write("events", *(event("ana", {"recommendation": claim}) for claim in claims))
    shop.write("events", event("ben", {"recommendation": real}))
    monkeypatch.setattr(attribution, "CREDITED_DAYS", 0)
    shop.write("events", event("ana", {"recommendation": real}))

    assert (len(shop.everything("events")), totals(shop)) == (6, [(None, 1, 0, 0)])


def test_an_accepted_suggestion_and_a_join_count(shop):
    shop.write("scenarios", {"id": "people", "route": FRIENDS})
    claim = {"recommendation": shown(shop, "zoe", FRIENDS, "people")["recommendation"]}

    shop.write(
        "edges", edge("ana", "zoe") | claim, edge("ben", "zoe", "follow") | claim, edge("zoe", "cy", "dismiss") | claim
    )
    shop.write("memberships", {"user": "zoe", "community": "club", **claim})

    assert totals(shop, "people") == [(None, 1, 2, 2)]
    assert shop.get("stats", scenario="people")["kinds"] == ["dismiss", "friend", "join"]


def test_an_experiment_is_decided_and_other_arms_start_another(shop):
    shop.write("scenarios", {"id": "home", "route": ITEMS, "arms": ARMS})
    users = [f"u{k}" for k in range(400)]
    pages = shop.call("POST", "recommendations/batch", {"scenario": "home", "users": users})["results"]
    assert {(page["arm"], len(page["results"])) for page in pages} == {("old", 1), ("new", 2)}
    assert [shown(shop, user)["arm"] for user in users[:5]] == [page["arm"] for page in pages[:5]]
    assert shop.get(ITEMS, scenario="home")["arm"] is None
    clicking = [page for k, page in enumerate(pages) if page["arm"] == "new" or k % 4 == 0]
    shop.write("events", *(event(page["user"], page) for page in clicking))

    decided = shop.get("stats", scenario="home")
    shop.write("scenarios", {"id": "home", "route": ITEMS, "arms": ARMS[::-1]})

    low, high = decided["results"][1]["interval"]
    assert (decided["winner"], decided["warning"]) == ("new", None)
    assert 0 < low < decided["results"][1]["lift"] < high
    assert totals(shop) == [("new", 0, 0, 0), ("old", 0, 0, 0)]
    assert shop.get("stats", scenario="home", experiment=decided["experiment"])["results"] == decided["results"]


def test_counts_add_up_over_processes_and_outlive_a_stop_and_a_restore(shop, folder, new_kith):
    with in_process(shop.runtime.database, folder) as other:
        page = shown(other, "ana")
    shown(shop, "ana")
    shop.write("events", event("ana", page))
    assert totals(shop) == [(None, 2, 1, 1)]

    back_up(shop.runtime.database, file := io.BytesIO(), lambda table: None)
    with new_kith() as restored:
        restore(restored.runtime.database, file, lambda table: None)
        restored.write("events", event("ana", page))
        assert totals(restored)[0][:2] == (None, 2)
