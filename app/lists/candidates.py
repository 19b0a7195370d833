"""Candidates and their scores, in tiers. A tier is computed only when those before it have not filled the page.

No tier depends on the page's size or on the cursor, so neither does a result's position.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.data.consumption import consumption_of
from app.data.rows import Array, Mask
from app.data.sets import absent, distinct, marked
from app.data.world import World
from app.lists.request import RANKED_RESULTS, ListRequest
from app.models.base import NOTHING, LiveRecommender, Recommender, RecQuery, Scored

REACHED_BY_A_BOOST = 200
"""How many of the model's best, and of the most popular, each boost adds to the candidates."""


def gives_log_odds(model: object) -> bool:
    return getattr(model, "log_odds", False)


def on_request_scale(scored: Scored, model: object, request: ListRequest) -> Scored:
    """A boost is added to log-odds, so with boosts a model's positive strengths are read as odds."""
    if gives_log_odds(model) or not request.boosts:
        return scored
    return Scored(scored.ids, np.log(np.maximum(scored.scores, np.finfo(np.float32).tiny)))


class Candidates:
    """The tiers of a recommended list, each best first.

    A server may give the user's `ready` list from the last refresh, and the model's `own` candidates if it has them.
    """

    def __init__(
        self,
        world: World,
        request: ListRequest,
        model: Recommender | None,
        ready: Scored | None = None,
        own: Scored | None = None,
    ) -> None:
        self._world, self._request, self._model, self._ready, self._own = world, request, model, ready, own
        self.scored: list[Scored] = []
        """The tiers that the model has scored so far."""

    def __iter__(self) -> Iterator[Scored]:
        world, model = self._world, self._model
        if self._ready is not None:
            yield self._noted(self._ready)
        query = narrowed_to_seen(world, self._request.query)
        if model:
            yield self._noted(self._own or _sorted(model.recommend(world, query)))
            yield self._noted(self._score_further(model, query))
        if query.window_hours is None:  # A list of one period holds nothing from outside it.
            yield from self._popular(query.eligible)

    def unscored(self, ids: Array) -> Mask:
        """Which of these results the model had no basis for."""
        return absent(ids, np.concatenate([NOTHING.ids, *(tier.ids for tier in self.scored)]))

    def _noted(self, tier: Scored) -> Scored:
        self.scored.append(on_request_scale(tier, self._model, self._request))
        return self.scored[-1]

    def _score_further(self, model: Recommender, query: RecQuery) -> Scored:
        """The model's scores for its next best, for the most popular that are eligible, and for what boosts favour."""
        world, wanted = self._world, [self._most_popular(query.eligible, RANKED_RESULTS)]
        if isinstance(model, LiveRecommender):  # `auto` has as few as 100 candidates; a named model, thousands.
            rest = ~marked(self.scored[-1].ids, len(self._request.result_type.table(world)))
            wanted.append(model.recommend(world, replace(query, eligible=_both(query.eligible, rest))).ids)
        for boost in (boost for boost in self._request.boosts if boost.log_factor):
            favoured = _both(query.eligible, boost.matches if boost.log_factor > 0 else ~boost.matches)
            wanted.append(model.recommend(world, replace(query, eligible=favoured)).best(REACHED_BY_A_BOOST).ids)
            wanted.append(self._most_popular(favoured, REACHED_BY_A_BOOST))
        among = distinct(*wanted)
        among = among[self.unscored(among)]
        scored = model.recommend(world, query, among) if len(among) else NOTHING
        return _sorted(scored if gives_log_odds(model) else scored.where(scored.scores > 0))

    def _popular(self, eligible: Mask | None) -> Iterator[Scored]:
        """Everything, scored under the model's last by the logarithm of its share of the top count."""
        floor = min([0.0, *(float(tier.scores[-1]) for tier in self.scored if len(tier.ids))])
        top_count = None
        for ids, counts in self._by_popularity(eligible):
            if len(ids):
                top_count = counts[0] if top_count is None else top_count
                yield Scored(ids, floor + np.log((1 + counts) / (1 + top_count)))

    def _most_popular(self, eligible: Mask | None, count: int) -> Array:
        for found in self._by_popularity(eligible):
            if len(found.ids) >= count:
                break
        return found.ids[:count]

    def _by_popularity(self, eligible: Mask | None) -> Iterator[Scored]:
        """The eligible with their counts of users: first a cached top, which is nearly always enough, then all."""
        result_type, query = self._request.result_type, RecQuery(eligible=eligible)
        popularity = result_type.popularity(self._world)
        for ids in (popularity.top(), None):
            ids = np.arange(len(result_type.table(self._world)), dtype=np.int32) if ids is None else ids
            ids = ids[query.admits(ids)]
            yield _sorted(Scored(ids, popularity.total(ids)))


def narrowed_to_seen(world: World, query: RecQuery) -> RecQuery:
    if query.seen != "only":
        return query
    consumed = np.concatenate([consumption_of(world, query.user, world.now).consumed, query.liked])
    return replace(query, eligible=_both(query.eligible, marked(consumed, len(world.items))))


def _both(first: Mask | None, second: Mask) -> Mask:
    """Masks by number differ in length when the table grew between their making."""
    return second if first is None else first[: len(second)] & second[: len(first)]


def _sorted(scored: Scored) -> Scored:
    return scored.best(len(scored.ids))
