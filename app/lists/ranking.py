"""The rules and filters, and then the boosts and fatigue, over tiers of scored candidates."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from app.data.consumption import UNTOUCHED, consumption_of, disliked_by
from app.data.rows import Array, Mask
from app.data.sets import absent, occurrences
from app.data.world import World
from app.lists.request import ListRequest
from app.models.arrays import fitted
from app.models.base import NOTHING, Scored, joined

FATIGUE = 0.6
"""The log-odds that an item loses, times the logarithm of its ignored impressions (Lee et al., 2014). A hold-out
cannot teach this: hiding a user's feedback on an item hides the impressions that led to it."""


class Ranker:
    """Applies one request's rules, filters, boosts and fatigue."""

    def __init__(self, world: World, request: ListRequest, fatigue: bool) -> None:
        self._world, self._request = world, request
        query, of_items = request.query, request.result_type.task == "items"
        history = consumption_of(world, query.user, request.now) if of_items else UNTOUCHED
        consumed = np.concatenate([history.consumed, query.liked]) if len(query.liked) else history.consumed
        barred = [request.excluded, request.cursor.shown, consumed if query.seen == "exclude" else NOTHING.ids]
        if of_items and not (query.seen == "exclude" and world.semantics.ratings.consumes):  # Else `consumed` has them.
            barred.append(disliked_by(world, query.user))
        self._barred = list(filter(len, barred))
        self._required = consumed if query.seen == "only" else None
        self._ignored = history.ignored
        self._fatigue = fatigue and len(history.ignored) > 0

    def allows(self, ids: Array) -> Mask:
        request = self._request
        allowed = request.result_type.allowed(self._world, request.query.user, ids, request.now)
        if request.query.eligible is not None:
            allowed &= request.query.admits(ids)
        for barred in self._barred:
            allowed &= absent(ids, barred)
        if self._required is not None:
            allowed &= ~absent(ids, self._required)
        if request.max_impressions:
            allowed &= occurrences(ids, self._ignored) < request.max_impressions
        return allowed

    def rank(self, tiers: Iterable[Scored], without: Array = NOTHING.ids) -> Iterator[Scored]:
        """The allowed candidates, each once, in batches that together are best first.

        No tier's scores exceed the last of the tier before. Boosts and fatigue then move results across tiers, so one
        is held back until no later candidate could pass it, as in the threshold algorithm (Fagin et al., 2003).
        """
        boosts = self._request.boosts
        largest_boost = sum(max(boost.log_factor, 0) for boost in boosts)
        floor, met, held = math.inf, without, NOTHING
        for tier in tiers:
            if not len(tier.ids):
                continue
            if tier.scores[0] > floor:
                tier = Scored(tier.ids, np.minimum(tier.scores, floor))
            floor = tier.scores.item(-1)
            found = tier.where(self.allows(tier.ids) & absent(tier.ids, met) if len(met) else self.allows(tier.ids))
            if boosts or self._fatigue:
                held = joined(held, Scored(found.ids, found.scores + self._shifts(found.ids)))
                held = held.where(np.argsort(-held.scores, kind="stable"))
                settled = np.count_nonzero(held.scores >= floor + largest_boost)
                found, held = held.where(slice(settled)), held.where(slice(settled, None))
            yield found
            met = np.concatenate([met, tier.ids])
        yield held

    def _shifts(self, ids: Array) -> Array:
        """What boosts and fatigue add to the log-odds."""
        shifts = -FATIGUE * np.log1p(occurrences(ids, self._ignored)) if self._fatigue else np.zeros(len(ids))
        for boost in self._request.boosts:
            shifts += boost.log_factor * fitted(boost.matches, ids, False)
        return shifts
