"""Content-based filtering (Pazzani & Billsus, 2007): items by the cosine of their features to the user's profile.

A profile adds up the rows of the user's items, the disliked ones negatively. An item needs no feedback to be found.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import Mask, fitted
from app.models.base import NOTHING, RecQuery, Scored, Training
from app.models.blend.sparse import Sparse
from app.models.content.index import ContentIndex
from app.models.items.profile import Profile
from app.models.shortlist import shortlist
from app.models.text.lsh import Signatures

ITEM_TERMS = 1_000  # in effect all words, since this model has nothing else to go by
MAX_SCANNED_FEATURES = 10_000_000
"""In a catalogue with more entries than this, only the items that hashing finds are compared exactly."""
HASHED_CANDIDATES = 20_000


@dataclass(frozen=True, eq=False)
class Content:
    index: ContentIndex
    signatures: Signatures | None

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        return self.match(world, Profile.of(world, query, len(world.items)), among, query.eligible)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        return self.match(world, Profile.of_item(number), None, eligible)

    def match(self, world: World, profile: Profile, among: Array | None = None, eligible: Mask | None = None) -> Scored:
        wanted = self.index.profiles(world, profile.row)
        if not wanted.values.any():
            return NOTHING
        wanted = wanted.with_values(wanted.values / np.linalg.norm(wanted.values))
        ids = self._candidates(world, wanted, eligible) if among is None else among
        scores = np.zeros(max(len(world.items), ids.max(initial=-1) + 1))
        scores[ids] = self.index.scores(world, wanted, ids[None])[0]
        if among is None:  # Of items with the same content, the newest comes first, by a step that float32 keeps.
            scores *= np.linspace(1 - 1e-4, 1, len(scores))
        return shortlist(scores, among, profile.barred, eligible)

    def _candidates(self, world: World, wanted: Sparse, eligible: Mask | None) -> NDArray[np.int32]:
        ids = world.items.rows.n
        if eligible is not None:
            ids = ids[fitted(eligible, ids, False)]
        if self.signatures is None or len(ids) <= HASHED_CANDIDATES:
            return ids
        dense = wanted.at(np.arange(len(self.signatures.planes), dtype=np.int32)[None])[0]
        nearest = self.signatures.nearest(dense, HASHED_CANDIDATES, ids[ids < len(self.index.items)])
        return distinct(nearest, self.index.new_rows(world).ids)


def fit_content(world: World, training: Training) -> Content:
    index = ContentIndex.fit(world, "items", training.seed, ITEM_TERMS)
    if len(index.items.ids) <= MAX_SCANNED_FEATURES:
        return Content(index, None)
    rows = index.items.to_scipy(len(index.postings))
    return Content(index, Signatures.build(rows, np.random.default_rng(training.seed)))
