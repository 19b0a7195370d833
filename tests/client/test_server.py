"""Both clients against a real `kith serve`."""

import asyncio
import csv
import json
import queue
import re
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import httpx
import kith_client
import numpy as np
import pytest
from kith_client import AsyncKith, Kith, replies, verify_webhook

from benchmarks.service import KEY, serve
from tests.client.mock_server import mock_server


@pytest.fixture(scope="module")
def url():
    with serve() as server:
        yield str(server.http.base_url)


@pytest.fixture(scope="module")
def kith(url):
    with Kith(url, KEY) as kith:
        yield kith


def test_the_readmes_walk_through_prints_what_it_says(url, monkeypatch, capsys):
    """First in this file, since it is meant for an empty service."""
    code = re.search(r"^```python\n(.*?)^```", (Path(__file__).parents[2] / "README.md").read_text(), re.M | re.S)[1]
    monkeypatch.setenv("KITH_URL", url)
    monkeypatch.setenv("KITH_API_KEY", KEY)

    exec(code, {})

    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["giant-steps", "cy"]


def test_every_method_that_needs_no_argument_parses_its_reply(kith):
    groups = {name: group for name, group in vars(kith).items() if not name.startswith("_")}
    methods = [group.list for group in groups.values() if hasattr(group, "list")]
    methods += [kith.feed, kith.recommendations.items, kith.spam.verdicts, kith.spam.waves, kith.spam.posts]
    methods += [kith.audit.search]

    assert len(methods) > 30
    assert all(isinstance(method().results, list) for method in methods)
    assert kith.models.status().database
    assert kith.health.ready().status == "ok"


def test_a_generator_is_written_in_batches_and_read_back_in_pages(kith):
    written = kith.tags.write({"user": "tagger", "item": "one", "tag": number} for number in range(10_500))

    assert written == replies.Written(written=10_500, skipped=0, superseded=0)
    tags = [record.tag for record in kith.paginate(kith.tags.list, user="tagger", n=1000)]
    assert sorted(map(int, tags)) == list(range(10_500))
    assert kith.users.delete("tagger").deleted == 1


def test_vectors_past_the_limit_on_values_in_one_body_are_split(kith):
    vectors = np.ones((130, 4000), np.int8)

    assert kith.items.write({"id": f"v{row}", "vector": vector} for row, vector in enumerate(vectors)).written == 130
    assert kith.vectors.delete().deleted == 130


def test_a_bad_record_in_a_later_batch_says_how_many_are_done(kith):
    merges = [{"from": f"cookie-{number}", "into": "account"} for number in range(102)] + [{"from": "lone"}]

    with pytest.raises(kith_client.InvalidInput, match="row 3, into: is required") as raised:
        kith.users.merge(merges)

    assert (raised.value.done, raised.value.status, raised.value.code) == (100, 422, "invalid_input")


def test_a_write_whose_reply_is_lost_is_stored_once(url, kith):
    lost = []

    def lose_the_first(response):
        if not lost:
            lost.append(response)
            raise httpx.ReadError("reset", request=response.request)

    with httpx.Client(event_hooks={"response": [lose_the_first]}, trust_env=False) as http:
        assert Kith(url, KEY, http=http).events.write({"user": "once", "item": "one", "kind": "play"}).written == 1

    assert lost[0].status_code == 200
    assert len(kith.events.list(user="once")) == 1


def test_ones_own_idempotency_key_holds_across_calls(kith):
    order = {"user": "buyer", "item": "one", "kind": "purchase"}
    for key in ("заказ 1", "заказ 1", "заказ 2"):
        kith.events.write(order, idempotency_key=key)

    assert len(kith.events.list(user="buyer")) == 2


@pytest.mark.parametrize("id", ["a/b", "..", ".", "50% ?#+ é", "%2F", "delete", 7, uuid.UUID(int=5)])
def test_any_id_goes_through_bodies_paths_and_queries(kith, id):
    kith.users.write({"id": id})

    assert kith.users.get(id).id == kith.users.list(id=id)[0].id == kith.spam.verdict(id).user == str(id)


def test_a_lone_id_is_not_taken_for_its_letters(kith):
    kith.users.write([{"id": "xy"}, {"id": "x"}, {"id": "y"}])
    kith.items.write([{"id": "ab", "categories": {"solo"}}, {"id": "a", "categories": ["solo"]}])

    assert kith.users.delete("xy").deleted == 1
    assert kith.users.get("x").id == "x"
    assert [item.id for item in kith.recommendations.rank(items="ab")] == ["ab"]


def test_pythons_values_are_sent_as_kith_reads_them(kith):
    at = datetime.fromisoformat("2024-03-01T10:00:00+02:00")
    kith.items.write({"id": "priced", "at": at, "attributes": {"price": Decimal("9.5"), "stock": np.int64(3)}})
    kith.reports.write({"reporter": "r", "user": "old", "at": at})

    item = kith.items.get("priced")
    assert (item.at, item.attributes) == (datetime(2024, 3, 1, 8, tzinfo=UTC), {"price": 9.5, "stock": 3})
    assert kith.reports.delete(before=at).deleted == 0
    assert kith.reports.delete(before=at.replace(minute=1)).deleted == 1


def test_parameters_go_to_the_query_or_the_body_as_each_route_wants(kith):
    kith.items.write([{"id": "promo"}])

    assert kith.recommendations.items(user=None, n=1, pin={"id": "promo", "position": 1})[0].id == "promo"
    assert kith.experts.match(text="Which reed?", n=3).model == "auto"
    assert [p.item for p in kith.predict([{"user": "ana", "item": "promo"}], model="auto")] == ["promo"]


def test_refusals_are_typed(url, kith):
    reader = Kith(url, kith.keys.add(name="reader", scopes="read").key)
    kith.decisions.write({"user": "judged", "verdict": "ok"})

    with pytest.raises(kith_client.Forbidden, match="scope `write`"):
        reader.ratings.write([])
    kith.keys.revoke("reader")
    with pytest.raises(kith_client.Unauthorized):
        reader.feed()
    with pytest.raises(kith_client.NotFound):
        kith.items.get("nothing")
    with pytest.raises(kith_client.Conflict):
        kith.decisions.write({"user": "judged", "verdict": "spam"}, after=0)
    with pytest.raises(kith_client.TooLarge):
        kith.opinions.sentiment(["good"] * 10_001)
    with pytest.raises(kith_client.InvalidInput, match="usr"):
        kith.recommendations.friends(usr="ana")
    with pytest.raises(kith_client.InvalidInput, match="either"):
        kith.ratings.delete()


def test_files_go_in_and_out(kith, tmp_path):
    (tmp_path / "in.csv").write_text("user,community\nfiler,club\n")

    assert kith.import_file("memberships", tmp_path / "in.csv", dry_run=True).written == 0
    assert kith.import_file("memberships", b"user\nfiler\n", set="community:gym").new == 1
    kith.import_file("memberships", str(tmp_path / "in.csv"))
    exported = kith.export_file("memberships", tmp_path / "out.CSV", user="filer")

    assert {row["community"] for row in csv.DictReader(exported.read_text("utf-8-sig").splitlines())} == {"club", "gym"}
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.CSV"}


def test_the_async_client_writes_pages_and_moves_files(url, tmp_path):
    async def use():
        async with AsyncKith(url, KEY) as kith:
            writes = [kith.ratings.write({"user": "eve", "item": item, "value": 4}) for item in range(25)]
            await asyncio.gather(*writes)
            items = [rating.item async for rating in kith.paginate(kith.ratings.list, user="eve")]
            file = await kith.export_file("ratings", tmp_path / "eve.parquet", user="eve")
            with pytest.raises(kith_client.NotFound):
                await kith.users.get("nobody")
            return items, await kith.import_file("ratings", file)

    items, imported = asyncio.run(use())

    assert sorted(map(int, items)) == list(range(25))
    assert (imported.format.lower(), imported.existing) == ("parquet", 25)


def test_a_real_delivery_is_verified_and_a_changed_one_is_refused(kith):
    deliveries = queue.SimpleQueue()
    with mock_server(on_request=deliveries.put) as receiver:
        webhook = kith.webhooks.add(url=receiver.url)
        kith.decisions.write({"user": "deals4u", "verdict": "spam", "note": "adverts"})
        while json.loads((delivery := deliveries.get(timeout=60)).body)["type"] != "account.decided":
            pass
        kith.webhooks.delete(webhook.id)

    event = verify_webhook(delivery.body, delivery.headers, webhook.secret)

    assert (event.id, event.data.user, event.data.verdict) == (delivery.headers["webhook-id"], "deals4u", "spam")
    assert event.data in kith.audit.list(user="deals4u")
    for body, headers in [(delivery.body.replace(b"spam", b"ok"), delivery.headers), (delivery.body, {})]:
        with pytest.raises(kith_client.InvalidWebhook):
            verify_webhook(body, headers, webhook.secret)
