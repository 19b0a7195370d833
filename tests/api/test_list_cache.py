"""When a list is served without scoring, and how users are scored together."""

import asyncio
import re
from types import SimpleNamespace

import numpy as np
import pytest

from app.data import ties
from app.serving import batching
from app.serving.batching import Batcher
from tests.town import ANA, ITEMS, edge, rating, settle


@pytest.fixture(scope="module")
def city(new_kith):
    with new_kith() as service:
        service.write("edges", *(edge(f"follower-{k}", "star", "follow") for k in range(30)), edge("follower-0", "pal"))
        yield settle(service)


def is_ready(service, user, task="items"):
    state = service.runtime.state
    return state.list_caches[task].ready(state.world.users.number(user)) is not None


def test_impressions_lower_an_item_and_leave_the_list_ready(city):
    first = city.ids(ITEMS, user=ANA)[0]

    city.write("events", *[{"user": ANA, "item": first, "kind": "impression"}] * 20)

    assert is_ready(city, ANA)
    assert city.ids(ITEMS, user=ANA)[0] != first
    assert city.ids(ITEMS, user=ANA, n=1000)[:10] == city.ids(ITEMS, user=ANA)


def test_a_users_own_feedback_ends_their_ready_and_remembered_lists(city):
    for _ in range(2):
        before = city.get(ITEMS, user="jazz-fan-1", n=1000)["results"]
        city.write("ratings", rating("jazz-fan-1", next(r["id"] for r in before if r["id"].startswith("punk"))))

        assert not is_ready(city, "jazz-fan-1")
        assert city.get(ITEMS, user="jazz-fan-1")["results"] != before[:10]


def test_a_follower_who_turns_private_leaves_a_stars_other_followers_their_lists(city, monkeypatch):
    monkeypatch.setattr(ties, "DILUTING_TIES", 20)

    city.write("users", {"id": "follower-0", "private_ties": True})

    assert [is_ready(city, user) for user in ("follower-1", "star", "pal")] == [True, False, False]


def test_a_new_item_joins_a_list_that_stays_ready(city):
    city.write(
        "items", {"id": "jazz-debut", **{field: city.get("items/jazz-1")[field] for field in ("title", "categories")}}
    )

    assert "jazz-debut" in city.ids(ITEMS, user="jazz-fan-7", n=15)
    assert "jazz-debut" not in city.ids(ITEMS, user="punk-fan-7", n=10)
    assert is_ready(city, "jazz-fan-7")


def test_pages_that_popularity_fills_are_counted(city):
    def counted():
        return sum(map(float, re.findall(r"^kith_fallback_lists_total\S* (\S+)", city.http.get("/metrics").text, re.M)))

    before = counted()
    city.ids(ITEMS, user="punk-fan-1")
    city.ids(ITEMS, user="stranger", model="als")

    assert counted() == before + 1


NO_WRITES = SimpleNamespace(begin_commit=lambda: None, wait_for_commit=lambda: asyncio.sleep(0))


def test_those_who_wait_are_scored_together_but_nobody_joins_a_batch_under_way():
    calls, mask = [], np.ones(1, bool)

    def score(users, eligible):
        calls.append((sorted(users), eligible is mask))
        if 9 in users:
            raise ValueError("a fault")
        return [-user for user in users]

    async def scene():
        batcher, late = Batcher(score), []

        async def thread(function, batch):
            if not calls:
                late.append(batcher.submit(thread, NO_WRITES, 1, None, True))
            return function(batch)

        asked = (1, None), (2, mask), (3, None), (1, None), (4, None)
        futures = [batcher.submit(thread, NO_WRITES, user, eligible, False) for user, eligible in asked]
        futures.pop().cancel()
        assert [*await asyncio.gather(*futures), await late[0]] == [-1, -2, -3, -1, -1]
        with pytest.raises(ValueError, match="a fault"):
            await batcher.submit(thread, NO_WRITES, 9, None, False)
        assert await batcher.submit(thread, NO_WRITES, 5, None, False) == -5

    asyncio.run(scene())

    assert calls[:3] == [([1, 3, 4], False), ([2], True), ([1], False)]


def test_a_batch_leaves_the_event_loop_if_it_is_the_first_follows_a_slow_one_or_holds_a_slow_user(monkeypatch):
    clock, in_thread = [0.0], []
    monkeypatch.setattr(batching, "time", SimpleNamespace(thread_time=lambda: clock[0]))

    def score(users, eligible):
        clock[0] += users == [3]
        return users

    async def thread(function, batch):
        in_thread.extend(waiting.user for waiting in batch)
        return function(batch)

    async def scene():
        batcher = Batcher(score)
        return [await batcher.submit(thread, NO_WRITES, user, None, slow=user == 6) for user in range(1, 8)]

    assert asyncio.run(scene()) == [1, 2, 3, 4, 5, 6, 7]
    assert in_thread == [1, 4, 6]
