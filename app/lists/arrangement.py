"""The order of a page where it is not that of the scores: pins, caps, a quota and diversity."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from app import limits
from app.data.rows import Array
from app.data.world import World
from app.lists.exploration import with_trials
from app.lists.filters.fields import Schema
from app.lists.ranking import Ranker
from app.lists.request import RANKED_RESULTS, ListRequest
from app.models.base import NOTHING, Scored
from app.models.items.diversity import likeness

Result = tuple[int, float]
CHUNK = 16  # results that are turned into Python values at a time
DIVERSIFIED_AT_ONCE = 128  # Their likeness costs the square of this.
LOOKAHEAD, LOOKBACK = 32, 10
"""Diversity picks each result from the next LOOKAHEAD, for being unlike the last LOOKBACK. A ready list is long enough
for a page of ten."""
RELEVANCE = 1 - np.log1p(np.arange(LOOKAHEAD)) / np.log(LOOKAHEAD)
"""By rank within the lookahead, so that a strength of diversity means the same for every model."""


class Caps:
    """Counts the values on one page."""

    def __init__(self, world: World, request: ListRequest) -> None:
        self._schema, self._caps = Schema(world, request.result_type.table(world)), dict(request.arrangement.caps)
        self._values: dict[str, dict[int, Any]] = {field: {} for field in self._caps}  # by field and number
        self._counts: dict[tuple[str, Any], int] = {}

    def read(self, numbers: list[int]) -> None:
        """Look up the values of results that `admit` will be asked about, which is quicker for many at once."""
        for field, values in self._values.items():
            values.update(zip(numbers, self._schema.values(field, numbers, as_ids=False), strict=True))

    def admit(self, number: int) -> bool:
        """Count the result, unless one of its values is at its cap."""
        pairs, counts = [], self._counts
        for field, values in self._values.items():
            if number not in values:
                self.read([number])
            if (value := values[number]) is not None:  # A missing value has no cap.
                pairs += [(field, one) for one in set(value)] if isinstance(value, tuple) else [(field, value)]
        for pair in pairs:
            if counts.get(pair, 0) >= self._caps[pair[0]]:
                return False
        for pair in pairs:
            counts[pair] = counts.get(pair, 0) + 1
        return True


def arrange(
    world: World, request: ListRequest, tiers: Iterable[Scored], count: int, ranker: Ranker
) -> tuple[Scored, bool, Array]:
    """Up to `count` results, whether any are left, and those pinned. What a cap passes over stays for the next page."""
    quota, caps = request.arrangement.quota, Caps(world, request)
    pins = _pins(request, count, caps, ranker)
    if request.arrangement.explore:
        pins = with_trials(world, pins, request.arrangement.explore, count, ranker, caps.admit)
    pinned = np.array(list(pins.values()), np.int32)
    reserved = quota.results if quota else NOTHING
    sources = [ranker.rank([reserved], pinned), ranker.rank(tiers, np.concatenate([pinned, reserved.ids]))]
    streams = [_one_by_one(source, caps) for source in sources]
    if request.arrangement.diversity:
        streams = [_diversified(world, request, stream) for stream in streams]
    read = list(map(_Counted, streams))
    from_quota, from_tiers = (_fitting(source, caps) for source in read)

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
    return _packed(page), more, pinned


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
    step, picked = min(request.count + 1, DIVERSIFIED_AT_ONCE), 0
    while picked < RANKED_RESULTS:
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
        step, picked = DIVERSIFIED_AT_ONCE, picked + step
    yield from chain(waiting, results)


class _Counted(Iterator[Result]):
    """An iterator that knows how many results it has given."""

    def __init__(self, results: Iterator[Result]) -> None:
        self._results, self.count = results, 0

    def __next__(self) -> Result:
        result = next(self._results)
        self.count += 1
        return result


def _one_by_one(batches: Iterable[Scored], caps: Caps) -> Iterator[Result]:
    for ids, scores in batches:
        for first in range(0, len(ids), CHUNK):
            caps.read(numbers := ids[first : first + CHUNK].tolist())
            yield from zip(numbers, scores[first : first + CHUNK].tolist(), strict=True)


def _fitting(results: Iterator[Result], caps: Caps) -> Iterator[Result]:
    """Those that still fit on the page. Each is counted when it is read."""
    return (result for result in islice(results, limits.CAPPED_CANDIDATES) if caps.admit(result[0]))


def _packed(results: list[Result]) -> Scored:
    ids, scores = zip(*results, strict=True) if results else ((), ())
    return Scored(np.array(ids, np.int32), np.array(scores, np.float32))
