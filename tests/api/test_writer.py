"""Requests that wait at the same time share a commit, and nothing else."""

import asyncio
import threading

from app.data.kinds import EVENTS, RATINGS
from app.errors import InvalidInput
from app.store.batch import batches_of
from tests.town import ANA, ITEMS, rating


def together(kith, *requests):
    """The outcomes of requests that all arrive while the writer is busy."""

    async def submit():
        busy, released = threading.Event(), threading.Event()
        first = asyncio.create_task(kith.runtime.write(lambda _: busy.set() or released.wait()))
        await asyncio.to_thread(busy.wait)
        outcomes = asyncio.gather(*(request() for request in requests), return_exceptions=True)
        await asyncio.sleep(0)
        released.set()
        await first
        return await outcomes

    return kith.http.portal.call(submit)


def rate(kith, *users):
    return lambda: kith.runtime.save(batches_of(RATINGS, [rating(user, "a") for user in users]))


def test_each_request_of_one_commit_gets_its_own_counts(kith):
    kith.write("users", {"id": "gone"})
    kith.call("DELETE", "users/gone")
    before = kith.runtime.state.clock

    outcomes = together(kith, rate(kith, "ana"), rate(kith, "gone", "ben", "cy"), rate(kith, "gone"))

    assert [(outcome["written"], outcome["skipped"]) for outcome in outcomes] == [(1, 0), (2, 1), (0, 1)]
    assert kith.runtime.state.clock == before + 2


def test_events_whose_stamped_times_clash_are_upserted_as_any_others(kith):
    def view(user, weight):
        event = {"user": user, "item": "a", "kind": "view", "at": 1e9, "weight": weight}
        return lambda: kith.runtime.save(batches_of(EVENTS, [event], stamped=True))

    outcomes = together(kith, view("ana", 1), view("ben", 1))
    outcomes += together(kith, view("ana", 2), view("cy", 1), view("cy", 3))

    assert [outcome["written"] for outcome in outcomes] == [1] * 5
    assert [(row["user"], row["weight"]) for row in kith.everything("events")] == [("ana", 2), ("ben", 1), ("cy", 3)]


def test_a_fresh_list_does_not_wait_out_a_long_commit_of_many_requests(town):
    release = threading.Event()

    async def submit():
        return asyncio.gather(*(town.runtime.write(lambda _: release.wait(30)) for _ in range(20)))

    town.write("ratings", rating(ANA, "punk-1"))
    blocked = town.http.portal.call(submit)
    try:
        assert len(town.ids(ITEMS, user=ANA)) == 10
        assert not blocked.done()
    finally:
        release.set()


def test_a_request_that_fails_takes_no_other_with_it(kith):
    def refuse(_):
        raise InvalidInput("no")

    outcomes = together(kith, rate(kith, "ana"), lambda: kith.runtime.write(refuse), rate(kith, "ben"))

    assert [type(outcome) for outcome in outcomes] == [dict, InvalidInput, dict]
    assert [row["user"] for row in kith.everything("ratings")] == ["ana", "ben"]
