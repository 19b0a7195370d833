"""Content-based matching: how close posts are to what a reader engaged with, by their words and by their vectors."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array, grown
from app.data.vectors import vector_length, vectors_of
from app.data.world import World
from app.models.arrays import entry_rows
from app.models.imports import importing
from app.models.text.tfidf import Vocabulary, item_documents

KEYWORDS = 12
BUCKETS = 8192
"""Words share this many buckets, so that a reader's profile is a small dense array."""
CHARACTERS = 1000  # of an item's text that are read
DIMENSIONS = 32  # that the app's vectors are reduced to
BLOCK_ITEMS = 10_000
PROFILE_ITEMS = 30
Encoded = tuple[Array, Array, Array]
"""For each item, its keywords' buckets and weights (items, KEYWORDS), and its vector. Rows have length 1 or 0."""

_ENCODING = threading.Lock()  # A model holds no lock, so that it can be pickled.


@dataclass(frozen=True, eq=False)
class Encoder:
    """An item as its heaviest TF-IDF words, and as the principal components of its vector."""

    vocabulary: Vocabulary
    mean: Array  # (the vectors' length,)
    components: Array  # (the vectors' length, at most DIMENSIONS)

    def encode(self, world: World, items: Array) -> Encoded:
        return (*_heaviest(self.vocabulary.transform(_documents(world, items))), self.reduce(world, items))

    def reduce(self, world: World, items: Array) -> Array:
        vectors = vectors_of(world.items, items) if len(self.mean) else None
        if vectors is None or vectors.shape[1] != len(self.mean):  # The app may have changed its embedding model.
            return np.zeros((len(items), self.components.shape[1]), np.float32)
        return _unit_rows((vectors - self.mean) @ self.components * vectors.any(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Content:
    """Every item, encoded. One that is newer than the fit is encoded when it is first asked for."""

    encoder: Encoder
    encoded: Encoded

    @classmethod
    def fit(cls, world: World) -> "Content":
        items = world.items.rows.n
        vocabulary, counts = Vocabulary.fit(_documents(world, items), min_texts=2)
        encoder = Encoder(vocabulary, *_principal_components(world))
        vectors = [encoder.reduce(world, block) for block in np.array_split(items, len(items) // BLOCK_ITEMS + 1)]
        return cls(encoder, (*_heaviest(vocabulary.weigh(counts)), np.concatenate(vectors)))

    def cosines(self, world: World, history: Array, posts: Array) -> Array:
        """(2, posts): by words and by vectors, with the sum of the first PROFILE_ITEMS of `history`."""
        history = history[:PROFILE_ITEMS]
        later = self._new_items.including(world, np.concatenate([history, posts]))
        return _cosines(self.encoded, later, history, posts)

    @cached_property
    def _new_items(self) -> "_NewItems":
        return _NewItems(self)


class _NewItems:
    def __init__(self, content: Content) -> None:
        buckets, weights, vectors = content.encoded
        self._encoder, self._first = content.encoder, len(buckets)
        self._encoded: Encoded = buckets[:0], weights[:0], vectors[:0]
        self._done = np.empty(0, bool)

    def including(self, world: World, items: Array) -> Encoded:
        """The items that follow the fitted ones, of which at least these are filled in."""
        if len(rows := items[items >= self._first] - self._first):
            with _ENCODING:
                self._done = grown(self._done, len(world.items) - self._first)
                if missing := len(self._done) - len(self._encoded[0]):
                    buckets, weights, vectors = (np.pad(table, ((0, missing), (0, 0))) for table in self._encoded)
                    self._encoded = buckets, weights, vectors
                if len(rows := rows[~self._done[rows]]):
                    for table, new in zip(self._encoded, self._encoder.encode(world, rows + self._first), strict=True):
                        table[rows] = new
                    self._done[rows] = True
        return self._encoded


def _documents(world: World, items: Array) -> list[str]:
    return [document[:CHARACTERS] for document in item_documents(world, items)]


def _heaviest(words: csr_array) -> tuple[Array, Array]:
    rows = entry_rows(words)
    order = np.lexsort((-words.data, rows))
    ranks = np.arange(len(rows)) - words.indptr[rows]
    kept, shape = ranks < KEYWORDS, (words.shape[0], KEYWORDS)
    buckets, weights = np.zeros(shape, np.uint16), np.zeros(shape, np.float32)
    buckets[rows[kept], ranks[kept]] = words.indices[order[kept]] % BUCKETS
    weights[rows[kept], ranks[kept]] = words.data[order[kept]]
    return buckets, _unit_rows(weights)


def _principal_components(world: World) -> tuple[Array, Array]:
    """The mean and the leading components of the latest items' vectors."""
    sample = vectors_of(world.items, world.items.rows.n[-BLOCK_ITEMS:] if vector_length(world) else [])
    sample = sample[sample.any(axis=1)]
    if not len(sample):
        return np.empty(0, np.float32), np.empty((0, 0), np.float32)
    with importing:
        from sklearn.utils.extmath import randomized_svd

    mean = sample.mean(axis=0)
    return mean, randomized_svd(sample - mean, DIMENSIONS, random_state=0)[2].T.copy()


def _unit_rows(matrix: Array) -> Array:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)


_ENCODED = "Tuple((u2[:, ::1], f4[:, ::1], f4[:, ::1]))"


@numba.njit(f"f4[:, ::1]({_ENCODED}, {_ENCODED}, i4[::1], i4[::1])", cache=True, fastmath=True)
def _cosines(fitted: Encoded, later: Encoded, history: Array, posts: Array) -> Array:
    first, dimensions = fitted[2].shape
    words, direction = np.zeros(BUCKETS, np.float32), np.zeros(dimensions, np.float32)
    for item in history:
        (buckets, weights, vectors), row = (fitted, item) if item < first else (later, item - first)
        for k in range(KEYWORDS):
            words[buckets[row, k]] += weights[row, k]
        for k in range(dimensions):
            direction[k] += vectors[row, k]
    cosines = np.zeros((2, len(posts)), np.float32)
    for position, item in enumerate(posts):
        (buckets, weights, vectors), row = (fitted, item) if item < first else (later, item - first)
        for k in range(KEYWORDS):
            cosines[0, position] += weights[row, k] * words[buckets[row, k]]
        for k in range(dimensions):
            cosines[1, position] += vectors[row, k] * direction[k]
    for row, profile in enumerate((words, direction)):
        squared_length = np.float32(1e-12)
        for value in profile:
            squared_length += value * value
        cosines[row] /= np.sqrt(squared_length)
    return cosines
