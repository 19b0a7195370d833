"""Item cold start: new items have content but no feedback for a ranker to go on, so they are placed by their content.

A new item's position follows from how many of the list's best established items, its anchors, match the user's content
profile better. It is the same in a list of any length. New items fill at most every fifth position.
"""

import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import DAY, NOBODY
from app.data.rows import Array
from app.data.rules import offered_communities, offered_items
from app.data.sets import distinct
from app.data.tables import EntityTable
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.blend.sparse import Sparse
from app.models.content.index import ContentIndex
from app.models.items.feedback import FEWEST_USERS
from app.models.new_items import NewRows

PER_LIST = 12
POOL = 1024  # the newest items, which every list is matched against
ANCHORS = 32  # A ready list holds that many beside PER_LIST new items.
SPACING, TIED_SPACING = 4, 8
"""Established items before each new one; more if it only ties with an anchor, as when a category is all that is known.
On Ciao a tenth of what users chose next was new."""
SETBACK = 2  # positions for each anchor that matches better
TIE = 1e-3  # the relative difference under which two matches are equal
TAIL_GAP = 3.0  # log odds under the last anchor, for a new item that has no position among them
NEW_SECONDS = 7 * DAY
NEWER_THAN = 0.9  # of the items with feedback: a catalogue that was loaded this week is not new for that
LATER_ITEMS = 10


@dataclass(frozen=True, eq=False)
class _Pool:
    source: NewRows
    postings: Sparse  # (features, items), of the newest that are on offer


@dataclass(frozen=True, eq=False)
class ColdStart:
    content: ContentIndex
    is_new: Mask  # (items,), at the fit; every later item is new too
    has_feedback: Mask  # (items,)

    @classmethod
    def fit(cls, world: World, content: ContentIndex, user_counts: Array) -> "ColdStart":
        """`user_counts` has, for each item, how many users gave it feedback.

        An item is new if it is dated this week and has few users, or if it has none and hardly any later item has.
        """
        has_feedback = user_counts > 0
        later_with_feedback = has_feedback[::-1].cumsum()[::-1]
        is_new = ~has_feedback & (later_with_feedback <= min(LATER_ITEMS, has_feedback.sum() // 2))
        if content.kind == "items" and has_feedback.any():
            created = world.items.rows.at[: len(user_counts)]
            established = np.quantile(created[has_feedback], NEWER_THAN, method="lower")
            is_new |= (user_counts < FEWEST_USERS) & (created > max(established, world.now - NEW_SECONDS))
        return cls(content, is_new, has_feedback)

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to another machine without its caches."""
        return ColdStart, (self.content, self.is_new, self.has_feedback)

    def version(self, world: World) -> int:
        """0 at the fit. It rises with each write of a new item or of its tags, and reads no content."""
        table = self.content.table(world)
        stamp, known = (table.version, world.tags.version), self._versions.get(table)
        if known is None or known[0] != stamp:
            written = np.append(table.recent.n, world.tags.recent.item) if table is world.items else table.recent.n
            count = np.count_nonzero(fitted(self.is_new, written, True)) + max(len(table) - len(self.is_new), 0)
            known = self._versions[table] = stamp, int(count)
        return known[1]

    def has_new_items(self, world: World) -> bool:
        return len(self._pool(world).postings.ids) > 0

    def merge(
        self, world: World, ids: Array, scores: Array, profiles: Sparse, seen: Sparse, eligible: Mask | None = None
    ) -> tuple[Array, Array]:
        """Padded (queries, candidates) ids and log odds, with the PER_LIST new items that best match each profile.

        Merging a merged list again gives the same list.
        """
        if not (len(profiles.ids) and len((postings := self._pool(world).postings).ids)):
            return ids, scores
        matches = profiles.times(postings, without=seen)
        if eligible is not None:
            matches = matches.where(fitted(eligible, matches.ids, False))
        best = matches.top(PER_LIST)
        placed = self._place(world, ids, scores, profiles, best)
        return _join(*_contiguous(ids, scores), best.starts, best.ids, placed, self.has_feedback, self.is_new)

    def update(self, world: World, ids: Array, scores: Array, profiles: Sparse, seen: Sparse) -> tuple[Array, Array]:
        """`merge` for the starts of lists. New items that belong past a list's end are left out."""
        lowest = scores.min(axis=1, keepdims=True, initial=np.inf, where=ids != NOBODY)
        ids, scores = self.merge(world, ids, scores, profiles, seen)
        return np.where(scores >= lowest, ids, np.int32(NOBODY)), scores

    def rescore(self, world: World, ids: Array, scores: Array, profile: Sparse, count: int) -> Array:
        """The (1, count) scores of the last `count` of one query's candidates, with the new items among them placed."""
        first = ids.shape[1] - count
        asked, asked_scores = ids[0, first:], scores[:, first:].copy()
        new = np.flatnonzero(fitted(self.is_new, asked, True) & (asked != NOBODY))
        if len(new) and len(profile.ids):
            matches = self.content.scores(world, profile, asked[None, new])
            best = Sparse.from_padded(new[None], matches).top(int(np.count_nonzero(matches > 0)))
            placed = self._place(world, ids[:, :first], scores[:, :first], profile, best)
            own = np.where(fitted(self.has_feedback, asked[best.ids], False), asked_scores[0, best.ids], -np.inf)
            asked_scores[0, best.ids] = np.maximum(placed, own)
        return asked_scores

    def _place(self, world: World, ids: Array, scores: Array, profiles: Sparse, matches: Sparse) -> Array:
        """A score for each entry of `matches`, whose rows are best first; −inf for one that does not match."""
        anchors, anchor_scores = _anchors(*_contiguous(ids, scores), self.is_new)
        anchor_matches = self.content.scores(world, profiles, anchors)
        return _placed(matches.starts, matches.values, anchors, anchor_scores, anchor_matches)

    def _pool(self, world: World) -> _Pool:
        table, new = self.content.table(world), self.content.new_rows(world)
        pool = self._pools.get(table)
        if pool is None or pool.source is not new:
            ids = distinct(self._fitted_new, new.ids[fitted(self.is_new, new.ids, True)])
            ids = ids[offered_items(world, world.now, ids) if table is world.items else offered_communities(world, ids)]
            described = self.content.rows(world, ids)
            newest = np.flatnonzero(described.lengths)[-POOL:]
            postings = described.where(np.isin(described.owners, newest)).transposed(described.width)
            pool = self._pools[table] = _Pool(new, Sparse.build(postings.starts, ids[postings.ids], postings.values))
        return pool

    @cached_property
    def _fitted_new(self) -> NDArray[np.int32]:
        """The newest of the fit's new items that have content, with some to spare for those that are withdrawn."""
        return np.flatnonzero(self.is_new & (self.content.items.lengths > 0))[-2 * POOL :].astype(np.int32)

    @cached_property
    def _pools(self) -> weakref.WeakKeyDictionary[EntityTable, _Pool]:
        return weakref.WeakKeyDictionary()

    @cached_property
    def _versions(self) -> weakref.WeakKeyDictionary[EntityTable, tuple[tuple[int, int], int]]:
        return weakref.WeakKeyDictionary()


def _contiguous(ids: Array, scores: Array) -> tuple[Array, Array]:
    return np.ascontiguousarray(ids, np.int32), np.ascontiguousarray(scores, np.float32)


@numba.njit("Tuple((i4[:, ::1], f4[:, ::1]))(i4[:, ::1], f4[:, ::1], b1[::1])", cache=True, nogil=True)
def _anchors(ids: Array, scores: Array, is_new: Array) -> tuple[Array, Array]:
    """Each query's best ANCHORS established candidates and their scores, best first, by insertion."""
    anchors = np.full((len(ids), ANCHORS), NOBODY, np.int32)
    best = np.full((len(ids), ANCHORS), -np.inf, np.float32)
    for query in range(len(ids)):
        for k in range(ids.shape[1]):
            item, score, rank = ids[query, k], scores[query, k], ANCHORS - 1
            if 0 <= item < len(is_new) and not is_new[item] and score > best[query, rank]:
                while rank and score > best[query, rank - 1]:
                    anchors[query, rank], best[query, rank] = anchors[query, rank - 1], best[query, rank - 1]
                    rank -= 1
                anchors[query, rank], best[query, rank] = item, score
    return anchors, best


@numba.njit("f4[::1](i8[::1], f4[::1], i4[:, ::1], f4[:, ::1], f4[:, ::1])", cache=True, nogil=True)
def _placed(starts: Array, matches: Array, anchors: Array, anchor_scores: Array, anchor_matches: Array) -> Array:
    placed = np.full(len(matches), -np.inf, np.float32)
    for query in range(len(anchors)):
        count = before = 0
        while count < ANCHORS and anchors[query, count] != NOBODY:
            count += 1
        for k in range(starts[query], starts[query + 1]):
            if matches[k] <= 0:
                break
            better = tied = 0
            for rank in range(count):
                lead = anchor_matches[query, rank] / matches[k] - 1
                better += lead > TIE
                tied += abs(lead) <= TIE
            before = max(before, SETBACK * better) + (TIED_SPACING if tied else SPACING)
            if before <= count:
                score = anchor_scores[query, before - 1]
            else:
                score = (anchor_scores[query, count - 1] if count else 0.0) - TAIL_GAP
            placed[k] = score - 1e-5 * (k - starts[query] + 1)
    return placed


@numba.njit(
    "Tuple((i4[:, ::1], f4[:, ::1]))(i4[:, ::1], f4[:, ::1], i8[::1], i4[::1], f4[::1], b1[::1], b1[::1])",
    cache=True,
    nogil=True,
)
def _join(
    ids: Array, scores: Array, starts: Array, new: Array, placed: Array, has_feedback: Array, is_new: Array
) -> tuple[Array, Array]:
    """The candidates, followed by PER_LIST columns of new items. One with feedback keeps a higher score of its own."""
    width = ids.shape[1]
    joined = np.full((len(ids), width + PER_LIST), NOBODY, np.int32)
    joined_scores = np.zeros((len(ids), width + PER_LIST), np.float32)
    for query in range(len(ids)):
        first = starts[query]
        for k in range(first, starts[query + 1]):
            if placed[k] > -np.inf:
                joined[query, width + k - first], joined_scores[query, width + k - first] = new[k], placed[k]
        for k in range(width):
            item, score = ids[query, k], scores[query, k]
            if not 0 <= item < len(is_new) or (is_new[item] and not has_feedback[item]):
                continue
            joined[query, k], joined_scores[query, k] = item, score
            for column in range(width, width + PER_LIST if is_new[item] else 0):
                if joined[query, column] == item:
                    joined[query, k], joined_scores[query, column] = NOBODY, max(score, joined_scores[query, column])
    return joined, joined_scores
