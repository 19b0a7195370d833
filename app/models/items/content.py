"""Content-based profiles (Pazzani & Billsus, 2007): items by the cosine of their words to those of the user's items.

A profile adds up TF-IDF vectors, the disliked ones negatively. An item needs no feedback, nor even a fit, to be found.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import within
from app.models.base import RecQuery, Scored, Training
from app.models.items.profile import Profile, add_rows
from app.models.latecomers import Latecomers
from app.models.shortlist import shortlist
from app.models.text.lsh import Signatures
from app.models.text.tfidf import Vocabulary, item_documents

MAX_SCANNED_WORDS = 10_000_000
"""In a catalogue with more words than this, only the items that hashing finds are compared exactly."""
HASHED_CANDIDATES = 20_000


@dataclass(frozen=True, eq=False)
class Content:
    vocabulary: Vocabulary
    vectors: csr_array  # (items, words)
    signatures: Signatures | None

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        return self.match(world, Profile.of(world, query, len(world.items)), among)

    def similar(self, world: World, number: int) -> Scored:
        item = np.array([number], np.int32)
        return self.match(world, Profile(item, np.ones(1, np.float32), item))

    def match(self, world: World, profile: Profile, among: NDArray[np.int32] | None = None) -> Scored:
        late_ids, late = self._latecomers.current(
            world.items, world.tags, "item", lambda items: self.vocabulary.transform(item_documents(world, items))
        )
        fitted = within(profile.items, self.vectors.shape[0])
        _, own, rows = np.intersect1d(profile.items, late_ids, assume_unique=True, return_indices=True)
        words = add_rows(self.vectors, profile.items[fitted], profile.weights[fitted])
        words += add_rows(late, rows, profile.weights[own])
        scores = np.zeros(max(self.vectors.shape[0], len(world.items)))
        if words.any():
            words /= np.linalg.norm(words)
            self._compare(words, among, scores)
            scores[late_ids] = late @ words
            scores *= np.linspace(1 - 1e-9, 1, len(scores))  # Of items with the same words, the newest comes first.
        return shortlist(scores, among, profile.seen)

    def _compare(self, words: Array, among: Array | None, scores: Array) -> None:
        if among is None and self.signatures is not None:
            among = self.signatures.nearest(words, HASHED_CANDIDATES)
        if among is None:
            scores[: self.vectors.shape[0]] = self.vectors @ words
        else:
            among = among[within(among, self.vectors.shape[0])]
            scores[among] = self.vectors[among] @ words

    @cached_property
    def _latecomers(self) -> Latecomers:
        return Latecomers(np.diff(self.vectors.indptr) > 0, len(self.vocabulary))


def fit_content(world: World, training: Training) -> Content:
    vocabulary, counts = Vocabulary.fit(item_documents(world, world.items.rows.n))
    vectors, rng = vocabulary.weigh(counts), np.random.default_rng(training.seed)
    return Content(vocabulary, vectors, Signatures.build(vectors, rng) if vectors.nnz > MAX_SCANNED_WORDS else None)
