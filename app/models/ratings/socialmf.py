"""SocialMF (Jamali & Ester, 2010), for predictions and for lists.

There are two factorisations over the same ties. One fits the ratings' values. The other fits which items users rate
well or act on at all, because the items with the highest predicted ratings are mostly obscure and make a poor list.

A user's stored vector, which others are drawn to and compared with, rests on public acts alone. A user with private
acts also has an anonymous row without ties, from which the items learn.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import logit

from app.data.rows import Array, Groups, Rows
from app.data.scale import Scale
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.base import NOTHING, ModelSpec, RecQuery, Scored, Training
from app.models.items.feedback import all_histories, history, isolated_items
from app.models.public import are_public
from app.models.ratings.predictions import Numbers, Predictions
from app.models.ratings.reading import clipped, sums
from app.models.ratings.social_factors import Objective, SocialFactors, fit_factors
from app.models.ratings.trust import TrustGraph, trusted
from app.models.shortlist import all_but, best_of, cosines, lengths

RATINGS = Objective(rank=8, ridge=0.6, trust=0.5, logistic=True)
PREFERENCES = Objective(rank=32, ridge=20.0, trust=20.0, logistic=False, weight=6.0)
USUAL_VARIANCE = 0.07  # of ratings as shares of the scale. RATINGS suits this; noisier ratings weigh less.
SMALL = 300_000  # Fewer records get more sweeps, and the ratings' weight is tuned.
PRIOR_RATINGS = 8  # A user's own errors outweigh everybody's once they have rated this many items.


@dataclass(frozen=True, eq=False)
class SocialMF:
    ratings: SocialFactors
    preferences: SocialFactors
    scale: Scale
    full_weight: float
    raters: Array  # (items,): how many ratings each item had

    def predict(self, world: World, users: Numbers, items: Numbers) -> Predictions:
        distinct_users, user_of_pair = np.unique(users, return_inverse=True)
        rated = world.ratings.by("user", distinct_users)
        known = fitted(self.raters, rated.rows.item) > 0
        owners, rows = rated.owners[known], rated.rows[known]
        observed = _shares(self.scale, rows.replace(user=owners), (len(distinct_users), len(self.raters)))
        vectors = self._vectors(self.ratings, world, distinct_users, observed)
        errors = self._rate(vectors[owners], rows.item) - clipped(self.scale, rows.value)
        prior = ((self.scale.high - self.scale.low) / 5) ** 2
        counts, raters = np.diff(observed.indptr), fitted(self.raters, items)
        noise = (np.bincount(owners, errors**2, len(distinct_users)) + PRIOR_RATINGS * prior) / (counts + PRIOR_RATINGS)
        variances = noise[user_of_pair] * (1.05 + 0.4 / (1 + counts[user_of_pair]) + 0.4 / (1 + raters))
        has_basis = (raters > 0) & vectors[user_of_pair].any(axis=1)
        values = np.where(has_basis, self._rate(vectors[user_of_pair], items), np.nan)
        return Predictions.on_scale(self.scale, values, variances)

    def recommend(self, world: World, query: RecQuery, among: Numbers | None = None) -> Scored:
        vector, consumed = self._preference_vector(world, query)
        if not vector.any():
            return NOTHING
        if among is not None:
            among = among[fitted(self._has_vector, among)]
            return Scored(among, self.preferences.items[among] @ vector)
        candidates = self._has_vector & query.admits(np.arange(len(self._has_vector)))
        return best_of(self.preferences.items @ vector, candidates, query.barred(consumed))

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        vector = fitted(self.preferences.items, np.array([number]))[0]
        return all_but(number, cosines(self.preferences.items, self._item_lengths, vector), eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        vector, _ = self._preference_vector(world, RecQuery(user), public=True)
        return all_but(user, cosines(self.preferences.users, self._user_lengths, vector), eligible)

    def _rate(self, vectors: Array, items: Array) -> Array:
        shares = self.ratings.shares(vectors, fitted(self.ratings.items, items))
        return self.scale.low + (self.scale.high - self.scale.low) * shares

    def _preference_vector(self, world: World, query: RecQuery, public: bool = False) -> tuple[Array, Array]:
        """The user's vector as of now, and the items that they have consumed."""
        own = history(world, query, public=public)
        own = own[own.seen & fitted(self._has_vector, own.item)]
        observed = _likes(Groups(np.array([0, len(own)]), own), len(self.preferences.items))
        (vector,) = self._vectors(self.preferences, world, np.array([query.user], np.int32), observed)
        return vector, own.item[own.consumed]

    def _vectors(self, factors: SocialFactors, world: World, users: Array, observed: csr_array) -> Array:
        ties = trusted(world, users, self.full_weight)
        friends = fitted(factors.users, ties.rows.other)
        weights = ties.rows.weight * friends.any(axis=1)
        totals = sums(ties, weights)
        anchors = np.zeros((len(users), factors.objective.rank), np.float32)
        np.add.at(anchors, ties.owners, friends * (weights / np.where(totals > 0, totals, 1)[ties.owners])[:, None])
        start = fitted(factors.users, users) * (np.diff(observed.indptr) > 0)[:, None]
        return factors.fold_in(start, observed, anchors, totals > 0)

    @cached_property
    def _has_vector(self) -> Array:
        """Which items the fit found a vector for."""
        return np.asarray(self.preferences.items.any(axis=1))

    @cached_property
    def _item_lengths(self) -> Array:
        return lengths(self.preferences.items)

    @cached_property
    def _user_lengths(self) -> Array:
        return lengths(self.preferences.users)


def fit_socialmf(world: World, training: Training) -> SocialMF:
    graph, shape = TrustGraph.build(world), (len(world.users), len(world.items))
    trust = graph.ties.copy()
    trust.data /= np.repeat(trust.sum(axis=1), np.diff(trust.indptr))
    ratings = world.ratings.rows
    shares = _shares(world.scale, ratings, shape)
    public_shares = _shares(world.scale, ratings[are_public(world, "ratings", ratings)], shape)
    jobs = [(_fit_ratings, _with_anonymous_rows(public_shares, shares)), (_fit_preferences, _like_matrix(world))]
    by_rating, by_preference = training.workers.map(_fit_part, (trust, training.seed), jobs)
    raters = np.bincount(shares.indices, minlength=shape[1]).astype(np.int32)
    return SocialMF(by_rating, by_preference, world.scale, graph.full_weight, raters)


SPEC = ModelSpec(fit_socialmf, ("ratings", "events", "tags", "comments", "edges", "event_kinds", "communities"))


def _fit_part(shared: tuple[csr_array, int], job: tuple[Callable[..., SocialFactors], csr_array]) -> SocialFactors:
    (trust, seed), (fit, observed) = shared, job
    padded = trust.copy()
    padded.resize(observed.shape[0], observed.shape[0])
    factors = fit(observed, padded, seed)
    return replace(factors, users=factors.users[: trust.shape[0]].copy())


def _like_matrix(world: World) -> csr_array:
    everyone, size = all_histories(world), len(world.items)
    usable = ~isolated_items(everyone, size)
    likes = _likes(everyone.where(everyone.rows.seen & usable[everyone.rows.item]), size)
    public = all_histories(world, public=True)
    return _with_anonymous_rows(_likes(public.where(public.rows.seen), size), likes)


def _with_anonymous_rows(public: csr_array, whole: csr_array) -> csr_array:
    """The users' public rows, then the whole rows of those who have more."""
    return vstack([public, whole[np.diff(whole.indptr) > np.diff(public.indptr)]], format="csr")


def _fit_preferences(likes: csr_array, trust: csr_array, seed: int) -> SocialFactors:
    return fit_factors(PREFERENCES, likes, trust, 0.0, 12 if likes.nnz < SMALL else 6, seed)


def _fit_ratings(shares: csr_array, trust: csr_array, seed: int) -> SocialFactors:
    offset = float(logit((shares.data.sum(dtype=np.float64) + 1) / (shares.nnz + 2)))
    weight = USUAL_VARIANCE / max(float(shares.data.var()), 0.02) if shares.nnz else 1.0

    def fit(observed: csr_array, weight: float, sweeps: int) -> SocialFactors:
        return fit_factors(replace(RATINGS, weight=weight), observed, trust, offset, sweeps, seed)

    if 500 <= shares.nnz < SMALL:
        users, items = shares.tocoo().coords
        hidden = np.random.default_rng(seed).random(shares.nnz) < 0.15
        known = csr_array((shares.data[~hidden], (users[~hidden], items[~hidden])), shares.shape)

        def error(weight: float) -> float:
            trial = fit(known, weight, 12)
            guesses = trial.shares(trial.users[users[hidden]], trial.items[items[hidden]])
            return float(np.mean((guesses - shares.data[hidden]) ** 2))

        weight = min((weight * factor for factor in (0.6, 1, 1.7, 3)), key=error)
    return fit(shares, weight, 25 if shares.nnz < SMALL else 8)


def _shares(scale: Scale, ratings: Rows, shape: tuple[int, int]) -> csr_array:
    """Ratings, which are in their users' order, as shares of the scale."""
    shares = (clipped(scale, ratings.value) - scale.low) / (scale.high - scale.low)
    starts = np.searchsorted(ratings.user, np.arange(shape[0] + 1)).astype(np.int32)
    return csr_array((shares.astype(np.float32), ratings.item, starts), shape)


def _likes(seen: Groups, items: int) -> csr_array:
    """1 for each item in these histories, or a stored 0 if it is disliked."""
    parts = (~seen.rows.disliked).astype(np.float32), seen.rows.item, seen.starts.astype(np.int32)
    return csr_array(parts, (len(seen.starts) - 1, items))
