"""New items, which have words but no feedback yet, so that the blend has nothing to go on.

A new item takes the place in a list that its words would earn it if the list were ranked by words alone. Several are
spread out, so that they fill at most every third place.
"""

import weakref
from dataclasses import dataclass, field

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.blend.sparse import Sparse
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.words import Words

BLOCK, BLOCKS = 32, 32  # The newest items are read in blocks, so that one more item costs one block.
PER_LIST = 12
SPACING = 2  # other items between two new ones


@dataclass(frozen=True, eq=False)
class Arrivals:
    """One process's view of a model's new items. It remembers the words that it has read."""

    catalogue: Catalogue
    words: Words
    first: int
    """No item from this number on had feedback at the fit."""
    _blocks: dict[int, tuple[object, Sparse]] = field(default_factory=dict)

    def newest(self, world: World) -> tuple[int, Sparse] | None:
        """The number at which the newest items start, and their words; None if they have none."""
        size = len(self.catalogue.register(world))
        starts = range(self.first, size, BLOCK)[-BLOCKS:]
        if not (starts and len(self.words.vocabulary)):
            return None
        words = Sparse.stack([self._block(world, start, min(start + BLOCK, size)) for start in starts])
        return (starts[0], words) if len(words.ids) else None

    def read(self, world: World, numbers: Array) -> Sparse:
        return self.words.read(self.catalogue.documents(world, numbers))

    def words_of(self, world: World, profile: Sparse) -> Sparse:
        """The words of a profile's items, also of those that are newer than the fit."""
        known = len(self.words.items)
        if profile.width <= known or not (newest := self.newest(world)):
            return profile.times(self.words.items)
        later = profile.where(profile.ids >= max(known, newest[0]))
        later = Sparse.build(later.starts, later.ids - newest[0], later.values)
        rows = np.arange(2 * len(profile)).reshape(2, -1).T
        return Sparse.from_padded(rows).times(Sparse.stack([profile.times(self.words.items), later.times(newest[1])]))

    def join(self, world: World, ids: Array, scores: Array, wanted: Sparse, seen: Sparse) -> tuple[Array, Array]:
        """Scored candidates, with the new items that best match each user's `wanted` words."""
        if not (len(wanted.ids) and (newest := self.newest(world))):
            return ids, scores
        start, words = newest
        places = np.tile(np.arange(len(words), dtype=np.int32), (len(ids), 1))
        matches = wanted.dots(words, places) * (seen.at(places + start) == 0)
        matches *= self.catalogue.offered(world, slice(start, start + len(words)))
        new, matches = (
            Sparse.from_padded(np.where(matches > 0, places + start, NOBODY), matches).top(PER_LIST).padded(PER_LIST)
        )
        ids = np.where(ids < start, ids, NOBODY)
        return np.hstack([ids, new]), np.hstack([scores, self._place(ids, scores, wanted, matches)])

    def rescore(self, world: World, ids: Array, scores: Array, wanted: Sparse) -> Array:
        """The scores of one user's given candidates, in which the new items among them have their places."""
        new = np.flatnonzero(ids[0] >= self.first)[-BLOCK * BLOCKS :]
        if not (len(new) and len(wanted.ids)):
            return scores
        matches = wanted.dots(self.read(world, ids[0, new]), np.arange(len(new), dtype=np.int32)[None])[0]
        order = np.argsort(-matches, kind="stable")[: np.count_nonzero(matches)]
        placed = self._place(np.where(ids < self.first, ids, NOBODY), scores, wanted, matches[None, order])
        scores = scores.copy()
        scores[0, new[order]] = placed[0]
        return scores

    def _place(self, ids: Array, scores: Array, wanted: Sparse, matches: Array) -> Array:
        """Scores for (queries, count) matches, best first, from those of the candidates at their places."""
        turns = np.arange(matches.shape[1], dtype=np.float32)
        if not ids.size:
            return matches
        ahead = (wanted.dots(self.words.items, ids)[:, None] > 1.001 * matches[..., None]).sum(axis=2)
        ranked = -np.sort(np.where(ids >= 0, -scores, np.inf), axis=1)
        places = np.minimum(ahead + SPACING * turns.astype(int) + 1, (ids >= 0).sum(axis=1, keepdims=True) - 1)
        return np.nan_to_num(np.take_along_axis(ranked, places, axis=1), neginf=0) - 1e-5 * (turns + 1)

    def _block(self, world: World, start: int, end: int) -> Sparse:
        entities = self.catalogue.register(world)
        stamp = weakref.ref(entities), entities.rows.text_row[start:end].tobytes()  # An edit moves the place.
        held = self._blocks.get(start)
        if held is None or held[0] != stamp:
            held = self._blocks[start] = stamp, self.read(world, np.arange(start, end, dtype=np.int32))
            self._blocks.pop(start - BLOCK * BLOCKS, None)
        return held[1]
