"""The fitted `auto` model. A list is retrieved and ranked, then gains new items, then follows the live counts."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.base import RecQuery, Score, Scored
from app.models.blend.candidates import best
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


class Familiarity(StrEnum):
    """What a user's history holds, which decides how their list is ranked."""

    NEWCOMER = "nothing that they chose"
    UNFAMILIAR = "only items that the fit did not learn from"
    FAMILIAR = "some item that it did"


@dataclass(frozen=True, eq=False)
class Auto(BlendedRecommender):
    catalogue: Catalogue
    retriever: Retriever
    blend: Blend
    prior_retriever: Retriever
    """With the signals that `blend` may have dropped, for users who have no familiar item."""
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
        [found] = self.momentum.apply(world, counts, [query.user], [found], add=among is None and query.seen != "only")
        return found if query.eligible is None or among is not None else found.where(query.admits(found.ids))

    def score(
        self, world: World, users: NDArray[np.int32], query: RecQuery, among: Array | None
    ) -> tuple[Array, Array]:
        queries = self._queries(world, users, query.liked)
        if among is not None:
            return among[None], self._score_among(queries, among)
        return self._by_familiarity(queries, lambda alike, familiarity, _: self._score(alike, familiarity, query))

    def new_items_version(self, world: World) -> int:
        return self.cold_start.version(world)

    def with_new_items(self, world: World, users: Array, ids: Array, scores: Array) -> tuple[Array, Array]:
        def update(alike: Queries, _: Familiarity, rows: list[int]) -> tuple[Array, Array]:
            return self.cold_start.update(world, ids[rows], scores[rows], self._content_profiles(alike), alike.seen)

        merged_ids, merged_scores = self._by_familiarity(self._queries(world, users), update)
        return best(merged_ids, merged_scores, merged_ids.shape[1])

    def with_live_counts(self, world: World, users: list[int], lists: list[Scored]) -> list[Scored]:
        return self.momentum.apply(world, self.catalogue.popularity(world), users, lists)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        return self.similar_items.similar(world, number, eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        histories = self.catalogue.histories(world, np.array([user], np.int32), public=True)
        return self.people.find(user, Profiles.of(histories, self.catalogue.weights), eligible)

    def _queries(self, world: World, users: Array, liked: Array | None = None) -> Queries:
        histories = self.catalogue.histories(world, users, liked)
        return Queries.of(world, users, Profiles.of(histories, self.catalogue.weights))

    def _by_familiarity(
        self, queries: Queries, make: Callable[[Queries, Familiarity, list[int]], tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        """Padded ids and scores, which `make` gives for the queries of each familiarity. It also gets their rows."""
        rows_of: dict[Familiarity, list[int]] = {}
        for row, familiarity in enumerate(self._familiarities(queries.profiles)):
            rows_of.setdefault(familiarity, []).append(row)
        if len(rows_of) == 1:
            return make(queries, *rows_of.popitem())
        parts = [
            make(self._queries(queries.world, queries.users[rows]), familiarity, rows)
            for familiarity, rows in rows_of.items()
        ]
        shape = len(queries), max(found.shape[1] for found, _ in parts)
        ids, scores = np.full(shape, NOBODY, np.int32), np.zeros(shape, np.float32)
        for rows, (found, values) in zip(rows_of.values(), parts, strict=True):
            ids[rows, : found.shape[1]], scores[rows, : found.shape[1]] = found, values
        return ids, scores

    def _familiarities(self, profiles: Profiles) -> list[Familiarity]:
        is_known, has_history = fitted(self.familiar, profiles.plain.ids, False), profiles.has_history
        is_familiar = has_history if is_known.all() else profiles.plain.where(is_known).sums > 0
        return [
            Familiarity.FAMILIAR if familiar else Familiarity.UNFAMILIAR if history else Familiarity.NEWCOMER
            for familiar, history in zip(is_familiar.tolist(), has_history.tolist(), strict=True)
        ]

    def _score(self, queries: Queries, familiarity: Familiarity, query: RecQuery) -> tuple[Array, Array]:
        """Padded candidates and their log odds, for users of one familiarity."""
        own = queries.returnable(consumed_too=query.seen != "exclude")
        ids, scores, _ = self._rank(queries, familiarity, None if query.seen == "only" else query.eligible, own)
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
        [familiarity] = self._familiarities(queries.profiles)
        ids, scores, reference = self._rank(queries, familiarity, None, Sparse.row(among))
        asked = Sparse.from_padded(ids, scores).at(among[None])
        ids, scores = np.hstack([ids[:, :reference], among[None]]), np.hstack([scores[:, :reference], asked])
        profile = self._content_profiles(queries)
        return self.cold_start.rescore(queries.world, ids, scores, profile, len(among))

    def _rank(
        self, queries: Queries, familiarity: Familiarity, eligible: Mask | None, extra: Sparse | None
    ) -> tuple[Array, Array, int]:
        """Padded candidates, their log odds, and how many of them are the reference.

        The prior stands in for users whom no hold-out shows: those with no familiar item, and those with neither a
        history nor an active friend.
        """
        if familiarity is Familiarity.FAMILIAR:
            candidates = self.retriever.retrieve(queries, eligible, extra)
            scores = log_odds(self.blend, candidates)
        elif familiarity is Familiarity.UNFAMILIAR:
            candidates = self.prior_retriever.retrieve(queries, eligible, extra)
            scores = log_odds(PRIOR, candidates)
        else:
            candidates = self.newcomer_retriever.retrieve(queries, eligible, extra)
            scores, learned = log_odds(NEWCOMER_PRIOR, candidates), candidates.table[_ACTIVE_FRIENDS].any(axis=1)
            if learned.any():
                scores[learned] = log_odds(self.newcomer_blend, candidates)[learned]
        return candidates.ids, scores, candidates.reference

    def _content_profiles(self, queries: Queries) -> Sparse:
        """(queries, content features), from the users' own items, or from their ties' if they have none."""
        items = queries.profiles.weighted(Weighting.VALUED)
        if queries.ties is not None and not queries.profiles.has_history.any():
            network = next(signal for signal in self.newcomer_retriever.signals if isinstance(signal, WiderNetwork))
            items = network.favourites(queries)
        return self.cold_start.content.profiles(queries.world, items)
