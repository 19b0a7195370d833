"""The order of a page where it is not that of the scores: pins, exploration, caps, a quota and diversity."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from app import limits
from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.lists.exploration import with_trials
from app.lists.filters.fields import Schema
from app.lists.ranking import Ranker
from app.lists.request import RANKED_RESULTS, ListRequest
from app.models.base import NOTHING, Scored
from app.models.items.diversity import likeness

Result = tuple[int, float]
CHUNK = 64  # results that are turned into Python values at a time
LOOKAHEAD, LOOKBACK = 32, 10
"""Diversity picks each result from the next LOOKAHEAD, for being unlike the last LOOKBACK. A ready list is long enough
for a page of ten."""
RELEVANCE = 1 - np.log1p(np.arange(LOOKAHEAD)) / np.log(LOOKAHEAD)
"""By rank within the lookahead, so that a strength of diversity means the same for every model."""


class Caps:
    """Counts the values on one page."""

    def __init__(self, schema: Schema, caps: tuple[tuple[str, int], ...]) -> None:
        self._schema, self._caps = schema, caps
        self._counts: dict[tuple[int, Any], int] = {}

    def fitting(self, results: Iterable[Result]) -> Iterator[Result]:
        """Those that still fit on the page. Each is counted when it is read."""
        return (result for result in results if self.admit(result[0])) if self._caps else iter(results)

    def leading(self, ids: Array) -> Array:
        """The ids up to the first that does not fit."""
        return ids[: next((k for k, number in enumerate(ids.tolist()) if not self.admit(number)), len(ids))]

    def admit(self, number: int) -> bool:
        """Count the result, unless one of its values is at its cap. A missing value has no cap."""
        keys = []
        for which, (field, cap) in enumerate(self._caps):
            value = self._value(field, number)
            for shared in set(value) if isinstance(value, tuple) else () if value is None else (value,):
                if self._counts.get((which, shared), 0) >= cap:
                    return False
                keys.append((which, shared))
        for key in keys:
            self._counts[key] = self._counts.get(key, 0) + 1
        return True

    def _value(self, field: str, number: int) -> Any:
        if field != "author":
            return self._schema.values(field, [number])[0]
        author = self._schema.table.rows.author.item(number)  # Every feed caps it, and needs no name for that.
        return None if author == NOBODY else author


def arrange(
    world: World, request: ListRequest, tiers: Iterable[Scored], count: int, caps: Caps, ranker: Ranker
) -> tuple[Scored, bool]:
    """Up to `count` results, and whether any are left. What a cap passes over stays for the next page."""
    quota = request.arrangement.quota
    pins = _pins(request, count, caps, ranker)
    if request.arrangement.explore:
        pins = with_trials(world, pins, request.arrangement.explore, count, ranker, caps.admit)
    pinned = np.array(list(pins.values()), np.int32)
    reserved = quota.results if quota else NOTHING
    sources = [ranker.rank([reserved], pinned), ranker.rank(tiers, np.concatenate([pinned, reserved.ids]))]
    read = [_Counted(_diversified(world, request, _one_by_one(source))) for source in sources]
    from_quota, from_tiers = (caps.fitting(islice(source, limits.CAPPED_CANDIDATES)) for source in read)

    page: list[Result] = []
    quota_taken = 0
    while len(page) + len(pins) < count:
        quota_due = quota is not None and quota_taken + 0.5 <= quota.share * (len(page) + 1)
        if quota_due and (result := next(from_quota, None)):
            quota_taken += 1
        elif not (result := next(from_tiers, None) or next(from_quota, None)):
            break
        page.append(result)
    more = sum(source.count for source in read) > len(page) or any(next(source, None) for source in read)

    for position, item in pins.items():
        neighbour = page[min(position, len(page) - 1)] if page else (item, 0.0)
        page.insert(position, (item, neighbour[1]))
    return _packed(page), more


def _pins(request: ListRequest, count: int, caps: Caps, ranker: Ranker) -> dict[int, int]:
    """By position, the pinned items that the first page may hold."""
    pins = [pin for pin in request.arrangement.pins if pin[0] < count]
    if not pins or len(request.cursor.shown):
        return {}
    allowed = ranker.allows(np.array([item for _, item in pins], np.int32))
    return {position: item for (position, item), kept in zip(pins, allowed, strict=True) if kept and caps.admit(item)}


def _diversified(world: World, request: ListRequest, results: Iterator[Result]) -> Iterator[Result]:
    """Maximal marginal relevance (Carbonell and Goldstein, 1998) over a sliding window, which carries across pages."""
    strength = request.arrangement.diversity
    latest: list[int] = request.cursor.shown[-LOOKBACK:].tolist()
    waiting: list[Result] = []
    step, picked = min(request.count + 1, 4 * CHUNK), 0
    while strength and picked < RANKED_RESULTS:
        waiting += islice(results, LOOKAHEAD + step - len(waiting))
        if not waiting:
            return
        ids = np.array([number for number, _ in waiting] + latest, np.int32)
        alike = likeness(world, ids)
        ahead, behind = list(range(len(waiting))), list(range(len(waiting), len(ids)))  # rows of `alike`
        for _ in range(min(step, len(waiting))):
            window = ahead[:LOOKAHEAD]
            redundancy = alike[behind[-LOOKBACK:]][:, window].max(axis=0, initial=0)
            best = np.argmax((1 - strength) * RELEVANCE[: len(window)] - strength * redundancy)
            behind.append(ahead.pop(best))
            yield waiting[behind[-1]]
        waiting, latest = [waiting[row] for row in ahead], ids[behind[-LOOKBACK:]].tolist()
        step, picked = CHUNK, picked + step
    yield from chain(waiting, results)


class _Counted(Iterator[Result]):
    """An iterator that knows how many results it has given."""

    def __init__(self, results: Iterator[Result]) -> None:
        self._results, self.count = results, 0

    def __next__(self) -> Result:
        result = next(self._results)
        self.count += 1
        return result


def _one_by_one(batches: Iterable[Scored]) -> Iterator[Result]:
    for ids, scores in batches:
        for first in range(0, len(ids), CHUNK):
            yield from zip(ids[first : first + CHUNK].tolist(), scores[first : first + CHUNK].tolist(), strict=True)


def _packed(results: list[Result]) -> Scored:
    ids, scores = zip(*results, strict=True) if results else ((), ())
    return Scored(np.array(ids, np.int32), np.array(scores, np.float32))
