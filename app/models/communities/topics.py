"""What a fitted topic model answers (Chen, Zhang & Chang, 2008), whether it came from CCF, PLSA or LDA.

A community is a mixture of topics, P(z|c), and a user's mixture, P(z|u), is the mean of their communities'.
The paper takes P(c) to be uniform. Here it grows with the members, which finds a held-out membership far more often.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import rel_entr

from app.data.rows import Array
from app.data.rules import offered_communities
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import Mask, link_matrix, within
from app.models.base import NOTHING, RecQuery, Scored
from app.models.blend.sparse import Sparse
from app.models.communities.em import fold_in, normalised
from app.models.new_items import NewItems
from app.models.public import public_memberships
from app.models.shortlist import all_but, cosines, lengths, shortlist
from app.models.text.tfidf import Vocabulary, community_documents

MAX_TOPICS = 48
NAME_WORDS = 4
SIZE_PRIOR = 0.25
"""Every community counts this share of the median one's members on top of its own, so that a new one can be seen."""
SMOOTHING = 2.0
"""A user's mixture counts the whole site's topics as this many more communities."""


def membership_rows(world: World, users: Array, communities: int) -> csr_array:
    """(users, communities): 1 for each current public membership of the first so many communities."""
    joined = public_memberships(world, users)
    joined = joined.where(joined.rows.community < communities)
    return link_matrix(joined.owners, joined.rows.community, (len(users), communities))


def topic_count(communities: int) -> int:
    return int(np.clip(round(communities**0.5), 2, MAX_TOPICS))


@dataclass(frozen=True, eq=False)
class Topics:
    mixtures: NDArray[np.float32]  # (communities, topics): P(z|c); 0 for one with neither members nor words
    sizes: NDArray[np.float32]  # (communities,): proportional to P(c)
    user_mixtures: NDArray[np.float32]  # (users, topics): P(z|u); 0 for one who had joined nothing
    vocabulary: Vocabulary
    words: NDArray[np.float32]  # (words, topics): P(d|z)
    word_shares: csr_array  # (communities, words): P(d|c) in each description
    joined: NDArray[np.int32]  # (users,): how many communities each had joined

    @classmethod
    def build(
        cls, world: World, mixtures: Array, members: csr_array, vocabulary: Vocabulary, word_shares: csr_array
    ) -> Self:
        """From P(z|c), and each public community's members and words."""
        sizes = np.diff(members.indptr)
        mixtures = (mixtures * (sizes + np.diff(word_shares.indptr) > 0)[:, None]).astype(np.float32)
        sizes = (sizes + SIZE_PRIOR * (np.median(sizes[sizes > 0]) if sizes.any() else 1)).astype(np.float32)
        words = _topic_words(word_shares, mixtures, sizes)
        joined = np.bincount(world.memberships.rows.user, minlength=members.shape[1]).astype(np.int32)
        return cls(mixtures, sizes, _shares(members.T @ mixtures), vocabulary, words, word_shares, joined)

    def public(self, world: World) -> Self:
        """This model without the members and words of the communities that were hidden or deleted after its fit."""
        hidden = np.flatnonzero(self._known & ~offered_communities(world)[: len(self._known)])
        if not len(hidden):
            return self
        cached = self._without.get(hidden.tobytes())
        if cached is None:
            mixtures, user_mixtures = self.mixtures.copy(), self.user_mixtures.copy()
            members = distinct(world.memberships.by("community", hidden).rows.user)
            members = members[within(members, len(user_mixtures))]
            mixtures[hidden], user_mixtures[members] = 0, _mean_mixtures(world, mixtures, members)
            words = _topic_words(self.word_shares, mixtures, self.sizes)
            cached = replace(self, mixtures=mixtures, user_mixtures=user_mixtures, words=words)
            self._without.clear()
            self._without[hidden.tobytes()] = cached
        return cached

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        """P(c|u) = Σ_z P(c|z) P(z|u)."""
        joined = world.memberships.of("user", query.user).community
        mixtures = self.public(world).current_mixtures(world)
        user_mixture = self.user_mixture(mixtures, joined)
        return shortlist(self._chances(mixtures, user_mixture), among, joined, query.eligible)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        """The cosine of two mixtures. P(c'|c) would name the largest communities whatever was asked."""
        mixtures = self.public(world).current_mixtures(world)
        if not 0 <= number < len(mixtures):
            return NOTHING
        return all_but(number, cosines(mixtures, lengths(mixtures), mixtures[number]), eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        """The cosine of two users' mixtures."""
        model = self.public(world)
        user_mixture = model.current_user_mixtures(world, np.array([user]))[0]
        scores = model.score_users(world, lambda others: cosines(others, lengths(others), user_mixture))
        return all_but(user, scores, eligible)

    def user_mixture(self, mixtures: Array, joined: Array) -> Array:
        """P(z|u) for recommending to a member of these communities, or 0 if nothing is known of them."""
        total = mixtures[joined[within(joined, len(mixtures))]].sum(axis=0)
        return _shares(total + SMOOTHING * self.prior) if total.any() else total

    def current_user_mixtures(self, world: World, users: Array) -> Array:
        return _mean_mixtures(world, self.current_mixtures(world), users)

    def score_users(self, world: World, score: Callable[[Array], Array]) -> Array:
        """`score` of every user's mixture, with those who are new, or have lately joined or left, folded in."""
        # The fit may be older than the snapshot, so the recent writes alone would not tell.
        recounted = np.flatnonzero(world.memberships.counts("user", np.arange(len(self.joined))) != self.joined)
        new = np.arange(len(self.user_mixtures), len(world.users))
        changed = distinct(world.memberships.recent.user, recounted, new)
        scores = np.zeros(max(len(self.user_mixtures), changed.max(initial=-1) + 1), np.float32)
        scores[: len(self.user_mixtures)] = score(self.user_mixtures)
        scores[changed] = score(self.current_user_mixtures(world, changed))
        return scores

    def current_mixtures(self, world: World) -> Array:
        """P(z|c), with the public communities that the fit knew nothing about folded in."""
        fold = partial(self._fold_communities, world)
        new = self._new_items.current(world.communities, world.memberships, "community", fold)
        if not len(new.ids):
            return self.mixtures
        mixtures = np.pad(self.mixtures, ((0, max(new.ids[-1] + 1 - len(self.mixtures), 0)), (0, 0)))
        mixtures[new.ids] = new.rows.to_scipy(mixtures.shape[1]).toarray() * offered_communities(world)[new.ids, None]
        return mixtures

    @cached_property
    def prior(self) -> Array:
        """P(z)."""
        return normalised(self.sizes @ self.mixtures)

    @cached_property
    def names(self) -> list[list[str]]:
        """For each topic, the words that most set it apart: those of the highest P(d|z) ln(P(d|z) / P(d))."""
        usual = self.words @ self.prior
        distinctive = (shortlist(rel_entr(chances, usual)) for chances in self.words.T)
        named = (self.vocabulary.words(found.ids[: 5 * NAME_WORDS].tolist()) for found in distinctive)
        return [[word for word in words if len(word) > 1 and not word.isdigit()][:NAME_WORDS] for words in named]

    def _chances(self, mixtures: Array, user_mixture: Array) -> Array:
        sizes = np.pad(self.sizes, (0, len(mixtures) - len(self.sizes)), constant_values=self._new_size)
        return sizes * (mixtures @ (user_mixture / (sizes @ mixtures + 1e-12)))

    def _fold_communities(self, world: World, communities: Array) -> Sparse:
        """The mean of what the description suggests and of each member's mixture."""
        counts = self.vocabulary.count(community_documents(world, communities))
        described = fold_in(counts, self.words, 0.1 * self.prior) * (np.diff(counts.indptr) > 0)[:, None]
        joined = world.memberships.by("community", communities)
        known = within(joined.rows.user, len(self.user_mixtures))
        members = link_matrix(
            joined.owners[known], joined.rows.user[known], (len(communities), len(self.user_mixtures))
        )
        return Sparse.from_scipy(csr_array(_shares(described + members @ self.user_mixtures)))

    @cached_property
    def _known(self) -> Mask:
        return self.mixtures.sum(axis=1) > 0

    @cached_property
    def _without(self) -> dict[bytes, Self]:
        """The latest result of `public`, by the communities that it leaves out."""
        return {}

    @cached_property
    def _new_size(self) -> float:
        return SIZE_PRIOR * float(np.median(self.sizes)) if len(self.sizes) else 1.0

    @cached_property
    def _new_items(self) -> NewItems:
        return NewItems(self._known)


def _mean_mixtures(world: World, mixtures: Array, users: Array) -> Array:
    """(users, topics): P(z|u), from each user's current public communities."""
    return _shares(membership_rows(world, users, len(mixtures)) @ mixtures)


def _topic_words(word_shares: csr_array, mixtures: Array, sizes: Array) -> NDArray[np.float32]:
    """(words, topics): P(d|z), to which a community adds by its size. A word that none with a mixture uses has 0."""
    counts = word_shares.T @ (mixtures * sizes[:, None])
    return (normalised(counts, axis=0) * counts.any(axis=1, keepdims=True)).astype(np.float32)


def _shares(weights: Array) -> NDArray[np.float32]:
    """Each row scaled to sum 1, unless it is 0."""
    return (weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)).astype(np.float32)
