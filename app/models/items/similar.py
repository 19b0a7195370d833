"""Similar items for `auto`: the cosine of two items' users, plus the cosines of their content.

Shared users alone pair items that were merely popular at the same time, and content alone pairs an item with obscure
ones. The sum prefers items that are alike in both ways, and falls back on content where there is little feedback.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.base import NOTHING, Scored
from app.models.blend.sparse import Sparse, diagonal
from app.models.content.index import ContentIndex, add

SAMPLED_USERS, SAMPLED_ITEMS = 400, 1_000  # of an item and of a user; together they bound a request's work
ACTIVITY_DISCOUNT = 0.1  # A user counts (their items)^−this on each side: sharing a fan of everything says less.
SHRINKAGE = 10.0  # typical users added to each item's length, so that one or two shared users prove little
VECTOR_WEIGHT, WORD_WEIGHT, LABEL_WEIGHT = 0.5, 0.3, 0.3
"""Beside users, who weigh 1. On MovieLens, 0.3 raises the overlap of genres by half and keeps that of unseen fans."""
CANDIDATES = 1_000  # by users, and as many by content
SEARCHED_VECTORS = 2_000
SCANNED = 5_000  # A filter that passes no more items than this has them all scored.
NEAREST, NEAR_SHARE = 10, 1 / 3  # Past the first page of similar items, a reader seldom sees the connection.
RIVALS = 100  # by users, and as many by content, among which the NEAREST are looked for
COMPARED_AT_ONCE = 64


class Comparison(NamedTuple):
    """Each is (items, others). The similarity is the sum of the first two."""

    by_users: Array
    by_content: Array
    is_near: Mask
    """Whether the other is among the item's NEAREST, and not far behind the very nearest."""


@dataclass(frozen=True, eq=False)
class SimilarItems:
    content: ContentIndex
    item_users: Sparse  # (items, users), sampled, of expected length just under 1
    user_items: Sparse  # (users, items): the transpose, with long histories sampled instead

    @classmethod
    def fit(cls, likes: Sparse, content: ContentIndex, seed: int = 0) -> "SimilarItems":
        """`likes` is (users, items): positive strengths, with none for an item that may have no neighbours."""
        size, rng = len(content.items), np.random.default_rng(seed)
        likes = likes.with_values(np.sqrt(likes.values)).scaled(np.maximum(likes.lengths, 1) ** -ACTIVITY_DISCOUNT)
        squares = np.bincount(likes.ids, likes.values**2, size)
        lengths = np.sqrt(squares + SHRINKAGE * squares.sum() / max(len(likes.ids), 1)).astype(np.float32)
        likes = likes.with_values(likes.values / lengths[likes.ids])
        users_of_item = np.bincount(likes.ids, minlength=size).astype(np.float32)[likes.ids]
        items_of_user = likes.lengths.astype(np.float32).repeat(likes.lengths)
        item_users = _sample(likes, SAMPLED_USERS / users_of_item, rng).transposed(size)
        return cls(content, item_users, _sample(likes, SAMPLED_ITEMS / items_of_user, rng))

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        if not 0 <= number < len(self.content.table(world)):
            return NOTHING
        own = diagonal(np.array([number]))
        by_users, query = self._by_users(own), self._content_query(world, own)
        if eligible is not None and np.count_nonzero(eligible) <= SCANNED:
            ids = np.flatnonzero(eligible).astype(np.int32)
        else:
            found = [by_users, self.content.candidates(query, own, SEARCHED_VECTORS)]
            if eligible is not None:
                found = [part.where(fitted(eligible, part.ids, False)) for part in found]
            ids = distinct(add(*(part.top(CANDIDATES) for part in found)).ids, self.content.new_rows(world).ids)
        scores = by_users.at(ids[None])[0] + self.content.scores(world, query, ids[None])[0]
        wanted = (scores > 0) & (ids != number)
        return Scored(ids, scores).where(wanted if eligible is None else wanted & fitted(eligible, ids, False))

    def compare(self, world: World, items: Array, others: Array) -> Comparison:
        parts = [self._compare(world, own, others) for own in diagonal(items).blocks(COMPARED_AT_ONCE)]
        return Comparison(*map(np.concatenate, zip(*parts, strict=True)))

    def _compare(self, world: World, own: Sparse, others: Array) -> Comparison:
        shared, query = self._by_users(own), self._content_query(world, own)
        rivals = add(shared.top(RIVALS), self.content.candidates(query, own).top(RIVALS))
        ids = np.hstack([np.tile(others, (len(own), 1)), rivals.padded(2 * RIVALS)[0]])
        ids[ids == own.ids[:, None]] = NOBODY
        by_users, by_content = shared.at(ids), self.content.scores(world, query, ids)
        scores, rival_scores = np.hsplit(by_users + by_content, [len(others)])
        rival_scores = np.sort(rival_scores, axis=1)
        cut = np.maximum(rival_scores[:, [-NEAREST]], NEAR_SHARE * rival_scores[:, [-1]])
        return Comparison(by_users[:, : len(others)], by_content[:, : len(others)], scores >= cut)

    def _by_users(self, own: Sparse) -> Sparse:
        return own.times(self.item_users).times(self.user_items, without=own)

    def _content_query(self, world: World, own: Sparse) -> Sparse:
        """The items' rows, with each block of features at its weight."""
        rows = self.content.profiles(world, own)
        blocks = self.content.blocks(rows.ids)
        present = np.maximum(sum(rows.with_values(blocks == block).sums > 0 for block in range(3)), 1)
        weights = np.array([VECTOR_WEIGHT, WORD_WEIGHT, LABEL_WEIGHT])[blocks]
        return rows.with_values(rows.values * weights).scaled(present**2)  # Both sides were divided by it.


def _sample(matrix: Sparse, chances: Array, rng: np.random.Generator) -> Sparse:
    """Each entry with its chance, and scaled up so that sums keep their expected value."""
    if chances.min(initial=1) >= 1:
        return matrix
    return matrix.with_values(matrix.values / np.minimum(chances, 1)).where(rng.random(len(chances), "f4") < chances)
