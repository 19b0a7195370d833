"""The fitted `auto` model. A list is retrieved and ranked, then gains new items, then follows the live counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.base import RecQuery, Score, Scored
from app.models.blend.model import Blend, BlendedRecommender
from app.models.blend.sparse import Sparse
from app.models.content.cold_start import ColdStart
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.live import Momentum
from app.models.items.auto.profiles import Profiles, Weighting
from app.models.items.auto.queries import Queries
from app.models.items.auto.ranker import Retriever, log_odds, prior_blend
from app.models.items.auto.signals import NEWCOMER_SIGNALS, SIGNALS
from app.models.items.auto.signals.wider_network import WiderNetwork
from app.models.items.auto.similar_users import SimilarUsers
from app.models.items.similar import SimilarItems

PRIOR, NEWCOMER_PRIOR = prior_blend(SIGNALS), prior_blend(NEWCOMER_SIGNALS, newcomers=True)
_ACTIVE_FRIENDS = NEWCOMER_PRIOR.features.index("active_friends")


@dataclass(frozen=True, eq=False)
class Auto(BlendedRecommender):
    catalogue: Catalogue
    retriever: Retriever
    blend: Blend
    familiar: Mask
    """(items,): those with feedback at the fit, less the isolated ones where `blend` met too few such to learn from."""
    newcomer_retriever: Retriever
    newcomer_blend: Blend
    cold_start: ColdStart
    momentum: Momentum
    similar_items: SimilarItems
    people: SimilarUsers
    scores: tuple[Score, ...]

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        """Unlike `recommend_many`, whose lists are kept, this follows the live counts."""
        found, counts = super().recommend(world, query, among), self.catalogue.popularity(world)
        found = self.momentum.apply(world, counts, query.user, found, add=among is None and query.seen != "only")
        return found if query.eligible is None or among is not None else found.where(query.admits(found.ids))

    def score(
        self, world: World, users: NDArray[np.int32], query: RecQuery, among: Array | None
    ) -> tuple[Array, Array]:
        queries = self._queries(world, users, query.liked)
        if among is not None:
            return among[None], self._score_among(queries, among)
        has_history = queries.profiles.has_history
        if has_history.all() or not has_history.any():
            return self._score(queries, query)
        groups = np.flatnonzero(has_history), np.flatnonzero(~has_history)
        parts = [self._score(self._queries(world, users[rows]), query) for rows in groups]
        shape = len(users), max(found.shape[1] for found, _ in parts)
        ids, scores = np.full(shape, NOBODY, np.int32), np.zeros(shape, np.float32)
        for rows, (found, values) in zip(groups, parts, strict=True):
            ids[rows, : found.shape[1]], scores[rows, : found.shape[1]] = found, values
        return ids, scores

    def new_items_version(self, world: World) -> int:
        return self.cold_start.version(world)

    def with_new_items(self, world: World, user: int, scored: Scored) -> Scored:
        queries = self._queries(world, np.array([user], np.int32))
        return self.cold_start.update(world, scored, self._content_profiles(queries), queries.seen)

    def with_live_counts(self, world: World, user: int, scored: Scored) -> Scored:
        return self.momentum.apply(world, self.catalogue.popularity(world), user, scored)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        return self.similar_items.similar(world, number, eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        histories = self.catalogue.histories(world, np.array([user], np.int32), public=True)
        return self.people.find(user, Profiles.of(histories, self.catalogue.weights), eligible)

    def _queries(self, world: World, users: Array, liked: Array | None = None) -> Queries:
        histories = self.catalogue.histories(world, users, liked)
        return Queries.of(world, users, Profiles.of(histories, self.catalogue.weights))

    def _score(self, queries: Queries, query: RecQuery) -> tuple[Array, Array]:
        """Padded candidates and their log odds, for users who all have a history, or who all have none."""
        own = queries.returnable(consumed_too=query.seen != "exclude")
        ids, scores, _ = self._rank(queries, None if query.seen == "only" else query.eligible, own)
        if query.eligible is not None:
            ids = np.where(query.admits(ids), ids, np.int32(NOBODY))
        if own is not None:
            is_own = own.at(ids) > 0
            own_ids, ids = np.where(is_own, ids, np.int32(NOBODY)), np.where(is_own, np.int32(NOBODY), ids)
            if query.seen == "only":
                return own_ids, scores
        merged = ids, scores
        if self.cold_start.has_new_items(queries.world):
            profiles = self._content_profiles(queries)
            merged = self.cold_start.merge(queries.world, ids, scores, profiles, queries.seen, query.eligible)
        return merged if own is None else (np.hstack([merged[0], own_ids]), np.hstack([merged[1], scores]))

    def _score_among(self, queries: Queries, among: NDArray[np.int32]) -> Array:
        ids, scores, reference = self._rank(queries, None, Sparse.row(among))
        asked = Sparse.from_padded(ids, scores).at(among[None])
        ids, scores = np.hstack([ids[:, :reference], among[None]]), np.hstack([scores[:, :reference], asked])
        profile = self._content_profiles(queries)
        return self.cold_start.rescore(queries.world, ids, scores, profile, len(among))

    def _rank(self, queries: Queries, eligible: Mask | None, extra: Sparse | None) -> tuple[Array, Array, int]:
        """Padded candidates, their log odds, and how many of them are the reference.

        The prior stands in for users whom no hold-out shows: those with no familiar item, and those with neither a
        history nor an active friend.
        """
        if queries.profiles.has_history.any():
            candidates, blend, prior = self.retriever.retrieve(queries, eligible, extra), self.blend, PRIOR
            plain = queries.profiles.plain
            is_known = fitted(self.familiar, plain.ids, False)
            learned = is_known[:1] if is_known.all() else plain.where(is_known).sums > 0
        else:
            candidates = self.newcomer_retriever.retrieve(queries, eligible, extra)
            blend, prior = self.newcomer_blend, NEWCOMER_PRIOR
            learned = candidates.table[_ACTIVE_FRIENDS].any(axis=1)
        if learned.all() or not learned.any():
            scores = log_odds(blend if learned.all() else prior, candidates)
        else:
            scores = np.where(learned[:, None], log_odds(blend, candidates), log_odds(prior, candidates))
        return candidates.ids, scores, candidates.reference

    def _content_profiles(self, queries: Queries) -> Sparse:
        """(queries, content features), from the users' own items, or from their ties' if they have none."""
        items = queries.profiles.weighted(Weighting.VALUED)
        if queries.ties is not None and not queries.profiles.has_history.any():
            network = next(signal for signal in self.newcomer_retriever.signals if isinstance(signal, WiderNetwork))
            items = network.favourites(queries)
        return self.cold_start.content.profiles(queries.world, items)
