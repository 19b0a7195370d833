"""What a type checker must infer and refuse. `make check` reads this file; an `ignore` that is not needed fails it."""

from datetime import datetime
from typing import assert_type

from kith_client import AsyncKith, Kith, replies


def use(kith: Kith) -> None:
    assert_type(kith.ratings.write([{"user": 7, "item": "a", "value": 5, "at": datetime.now()}]).written, int)
    assert_type(kith.recommendations.items(user="ana", boost=[{"if": "new", "by": 2}])[0], replies.Result)
    assert_type(next(kith.paginate(kith.ratings.list, user=7)), replies.RatingsStored)
    assert_type(kith.models.refresh().generation, int)

    kith.ratings.write([{"user": "ana", "item": "a"}])  # type: ignore[typeddict-item]
    kith.edges.write([{"source": "a", "target": "b", "kind": "foe"}])  # type: ignore[typeddict-item]
    kith.recommendations.items(usr="ana")  # type: ignore[call-arg]
    kith.recommendations.friends(model="als")  # type: ignore[arg-type]
    kith.similar.items()  # type: ignore[call-arg]
    kith.paginate(kith.ratings.list, n="all")  # type: ignore[arg-type]


async def use_async(kith: AsyncKith) -> None:
    assert_type(await kith.feed(user="ana"), replies.Ranking)
    async for entry in kith.paginate(kith.audit.list, after=41):
        assert_type(entry, replies.AuditEntry)
