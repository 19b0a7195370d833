"""Filters, scenarios and batches through HTTP."""

import csv
import json
from contextlib import nullcontext

import pytest
from typer.testing import CliRunner

from app.cli import client
from app.cli.main import cli
from tests.town import ANA, CLUBS, FRIENDS, ITEMS, SIZE, TASTES, mostly, rating, settle

BATCH = "recommendations/batch"


@pytest.fixture(scope="module")
def shop(new_kith):
    """Each test writes only about users, items and scenarios of its own."""
    with new_kith() as service:
        settle(service)
        for kind, infix in (("items", ""), ("users", "fan-"), ("communities", "club-")):
            numbered = [(f"{taste}-{infix}{k}", k) for taste in TASTES for k in range(SIZE)]
            service.write(kind, *({"id": name, "attributes": {"k": k, "odd": k % 2 == 1}} for name, k in numbered))
        service.refresh()
        yield service


def numbers(ids):
    return [int(name.rsplit("-", 1)[1]) for name in ids]


def refusal(shop, method, path, body=None, **params):
    reply = shop.http.request(method, f"/v1/{path}", json=body, params=params)
    assert reply.status_code == 422, reply.text
    return reply.json()["detail"]


@pytest.mark.parametrize(
    ("path", "parameters"),
    [
        *((path, {"user": ANA, "model": model}) for path in (ITEMS, CLUBS, FRIENDS) for model in ("auto", None)),
        *((ITEMS, {"user": ANA, "model": model}) for model in ("als", "popular")),
        ("similar/items", {"id": ["jazz-1", "jazz-2"]}),
        ("audiences", {"text": "jazz"}),
        ("similar/users", {"id": ANA}),
        ("similar/communities", {"id": "jazz-club-1"}),
    ],
)
def test_a_filter_narrows_every_list_and_keeps_its_best(shop, path, parameters):
    if parameters.get("model", "") is None:
        parameters = {"user": "stranger"}
    whole = [name for name in shop.ids(path, n=1000, **parameters) if name[-1].isdigit()]
    passing = [name for name, k in zip(whole, numbers(whole), strict=True) if k % 2 and k > 20]

    filtered = [result["id"] for result in shop.everything(path, n=7, filter="odd and k > 20", **parameters)]

    assert passing
    assert filtered[: len(passing)] == passing  # A list of similar things reaches further with a filter.
    assert all(k % 2 and k > 20 for k in numbers(filtered))


def test_experts_are_filtered(shop):
    shop.write("questions", *({"id": f"q{k}", "topics": ["vinyl"]} for k in range(4)))
    shop.write("answers", *({"id": f"a{k}", "question": f"q{k}", "author": f"punk-fan-{k}"} for k in range(4)))
    shop.refresh()

    assert sorted(shop.ids("experts", filter="odd")) == ["punk-fan-1", "punk-fan-3"]


def test_a_change_of_the_item_or_the_viewer_holds_on_the_next_request(shop):
    shop.write("items", {"id": "offer", "type": "deal", "attributes": {"price": 5}})
    shop.write("users", {"id": "saver", "attributes": {"budget": 10}})
    asked = {"user": "saver", "type": "deal", "filter": "price <= user.budget"}
    assert shop.ids(ITEMS, **asked) == ["offer"]

    shop.write("items", {"id": "offer", "attributes": {"price": 15}})
    assert shop.ids(ITEMS, **asked) == []

    shop.write("users", {"id": "saver", "attributes": {"budget": 20}})
    assert shop.ids(ITEMS, **asked) == ["offer"]


@pytest.mark.parametrize("model", ["auto", "als"])
def test_what_was_seen_may_return_but_not_what_was_disliked(shop, model):
    shop.write("ratings", rating("again", "jazz-1"), rating("again", "jazz-2"), rating("again", "jazz-3", 1))
    asked = {"user": "again", "model": model, "n": 1000}

    assert sorted(shop.ids(ITEMS, seen="only", liked="jazz-4", **asked)) == ["jazz-1", "jazz-2", "jazz-4"]
    assert set(shop.ids(ITEMS, seen="allow", **asked)) == {*shop.ids(ITEMS, **asked), "jazz-1", "jazz-2"}


def test_a_hidden_communitys_items_show_only_to_members(shop):
    shop.write("communities", {"id": "secret", "description": "all about jazz", "hidden": True})
    shop.write("items", {"id": "inside", "title": "jazz record", "community": "secret"})
    shop.write("memberships", {"user": "member", "community": "secret"})

    for user, member in (("member", True), ("outsider", False)):
        pinned = shop.call("POST", ITEMS, {"user": user, "pin": [{"id": "inside", "position": 1}]})
        assert (pinned["results"][0]["id"] == "inside") == member
        assert bool(shop.ids(ITEMS, user=user, filter="community == 'secret'")) == member
        assert bool(shop.ids("similar/items", id="inside", user=user)) == member
    assert shop.ids("similar/communities", id="secret") == []
    assert shop.ids(ITEMS, liked="inside") == shop.ids(ITEMS)


def test_a_dismissed_community_is_not_offered(shop):
    first = shop.ids(CLUBS, user="jazz-fan-7")[0]
    shop.write("dismissals", {"user": "jazz-fan-7", "community": first})

    assert first not in shop.ids(CLUBS, user="jazz-fan-7", n=1000)


def test_a_request_overrides_its_scenario_but_cannot_lift_its_filter(shop):
    parameters = {"filter": "odd", "n": 4, "model": "als", "pin": [{"id": "punk-31", "position": 1}]}
    shop.write("scenarios", {"id": "home", "route": ITEMS, "parameters": parameters})

    plain = shop.get(ITEMS, user=ANA, scenario="home")
    own = shop.ids(ITEMS, user=ANA, scenario="home", n=6, filter="k < 30")

    assert (plain["model"], len(plain["results"]), plain["results"][0]["id"]) == ("als", 4, "punk-31")
    assert [k % 2 == 1 and k < 30 for k in numbers(own)] == [True] * 6
    assert "character" in refusal(shop, "GET", ITEMS, scenario="home", filter="false) or (true")
    assert "for the route" in refusal(shop, "GET", FRIENDS, scenario="home")
    assert "none with the id" in refusal(shop, "GET", ITEMS, scenario="hmoe")

    shop.write("scenarios", {"id": "home", "route": ITEMS, "parameters": {"n": 2}})
    assert len(shop.ids(ITEMS, scenario="home")) == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"route": "items"}, "route: should be one of"),
        ({"parameters": {"filter": "kk > 1"}}, "filter, character 1"),
        ({"parameters": {"boost": [{"if": "odd", "by": 0}]}}, "boost, 1, by"),
        ({"parameters": {"boost": [{"if": "k", "by": 2}]}}, "boost 1, character 1"),
        ({"parameters": {"max_per": {"brand": 1}}}, "max_per: `brand`"),
        ({"parameters": {"user": ANA}}, "user: belongs in the request"),
        ({"parameters": {"window_hours": 1}}, "only to `model=trending`"),
        ({"route": FRIENDS, "parameters": {"seen": "only"}}, "seen: is not known"),
        ({"arms": [{"name": "a", "share": 1}] * 2}, "distinct names"),
        ({"arms": [{"name": "a", "share": 1, "parameters": {"model": "best"}}]}, "arm `a`, model"),
    ],
)
def test_a_scenario_is_checked_when_it_is_written_or_imported(shop, fields, cause):
    record = {"id": "wrong", "route": ITEMS} | fields

    assert cause in refusal(shop, "POST", "scenarios", [record])
    if "arms" in fields:
        assert cause in shop.http.post("/v1/import/scenarios", content=json.dumps(record)).json()["detail"]
    assert shop.http.get("/v1/scenarios/wrong").status_code == 404


def test_a_batch_gives_each_user_the_list_that_they_would_get(shop):
    users = ["jazz-fan-2", "stranger", *(f"punk-fan-{k}" for k in range(SIZE)), "jazz-fan-2"]
    asked = {"filter": "odd == user.odd", "n": 5}

    lists = shop.call("POST", BATCH, {"users": users, **asked})["results"]

    assert [one["user"] for one in lists] == users
    for one in lists[:4]:
        assert [result["id"] for result in one["results"]] == shop.ids(ITEMS, user=one["user"], **asked)
    assert "100,000" in refusal(shop, "POST", BATCH, {"users": users * 3, "n": 1000})


def test_the_command_writes_every_users_list(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "connect", lambda settings: nullcontext(shop.http))
    shop.write("scenarios", {"id": "mail", "route": ITEMS, "parameters": {"filter": "odd", "n": 3}})
    shop.write("users", {"id": "=1+1"})

    for name in ("lists.jsonl", "lists.csv"):
        result = CliRunner().invoke(cli, ["recommend", str(tmp_path / name), "--scenario", "mail"])
        assert result.exit_code == 0, result.output

    lines = map(json.loads, (tmp_path / "lists.jsonl").read_text().splitlines())
    lists = {line["user"]: [result["id"] for result in line["results"]] for line in lines}
    rows = list(csv.DictReader((tmp_path / "lists.csv").read_text().splitlines()))
    assert lists.keys() == {user["id"] for user in shop.everything("users", n=1000)}
    assert mostly("jazz", lists[ANA])
    assert [row["item"] for row in rows if row["user"] == "'=1+1"] == lists["=1+1"] != []
    assert "--overwrite" in str(CliRunner().invoke(cli, ["recommend", str(tmp_path / "lists.csv")]).exception)


def test_a_low_rating_keeps_an_item_out_even_where_ratings_do_not_consume(kith):
    kith.write("event_kinds", {"id": "rating", "consumes": False})
    kith.write("ratings", {"user": "ana", "item": "good", "value": 5}, {"user": "ana", "item": "bad", "value": 1})

    for seen in ("exclude", "allow"):
        assert kith.ids("recommendations/items", user="ana", seen=seen) == ["good"]


def test_an_item_on_trial_gets_no_personal_reason(kith):
    kith.write("edges", {"source": "ana", "target": "ben", "kind": "friend"})
    kith.write("ratings", *({"user": user, "item": "old", "value": 5} for user in ("ana", "ben", "cy")))
    kith.write("events", {"user": "ben", "item": "new", "kind": "like"})
    kith.refresh()

    def codes(**parameters):
        [result] = kith.get("recommendations/items", user="ana", explain=True, **parameters)["results"]
        return [reason["code"] for reason in result["reasons"]]

    assert "friends_liked" in codes()
    assert codes(explore=1) == []
