"""One sparse feature row for each item or community, and content profiles (Pazzani & Billsus, 2007) over them.

A row has three blocks of columns: the embedding, the words and the labels. Each block has a length of about 1 and is
divided by the number of blocks that the item has. A dot product with a profile is thus the mean over those blocks, and
an item with only a vector competes fairly with one that has a description too.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import EntityTable
from app.data.vectors import vectors_of
from app.data.world import World
from app.models.blend.sparse import Sparse, diagonal
from app.models.content.embeddings import DIMENSIONS, InvertedFile, Projection, sampled
from app.models.content.labels import LabelEncoder, labels_of
from app.models.new_items import NewItems, NewRows
from app.models.text.tfidf import Vocabulary, community_documents, item_documents

DOCUMENTS = {"items": item_documents, "communities": community_documents}
ITEM_TERMS = 32  # the heaviest words of an item that are kept, and likewise labels
QUERY_TERMS = 16  # the heaviest words and labels of a profile, which find its candidates
POSTINGS = 50  # items that one word or label finds
SEARCHED_VECTORS = 300  # that one profile is compared with, which take about a fifth of a list's time
ROWS_AT_ONCE = 2_000  # whole vectors, which may have thousands of dimensions


@dataclass(frozen=True, eq=False)
class ContentIndex:
    kind: str  # "items" or "communities"
    projection: Projection
    vocabulary: Vocabulary
    labels: LabelEncoder
    item_terms: int
    items: Sparse  # (items, features), as of the fit
    postings: Sparse  # (features, items), for words and labels
    clusters: InvertedFile

    @classmethod
    def fit(cls, world: World, kind: str, seed: int = 0, item_terms: int = ITEM_TERMS) -> "ContentIndex":
        table = getattr(world, kind)
        vocabulary, counts = Vocabulary.fit(DOCUMENTS[kind](world, table.rows.n))
        labels, label_rows = LabelEncoder.fit(labels_of(table, table.rows.n))
        projection, embeddings = _fit_embeddings(world, kind, seed)
        word_rows = Sparse.from_scipy(vocabulary.weigh(counts))
        items = _join_blocks(embeddings, word_rows.top(item_terms), label_rows.top(item_terms), len(vocabulary))
        postings = items.where(items.ids >= DIMENSIONS).transposed(DIMENSIONS + len(vocabulary) + len(labels))
        clusters = InvertedFile.fit(embeddings, seed)
        return cls(kind, projection, vocabulary, labels, item_terms, items, postings.top(POSTINGS), clusters)

    def blocks(self, columns: Array) -> Array:
        """For each column: 0 if it is of the embedding, 1 for a word, and 2 for a label."""
        return np.digitize(columns, [DIMENSIONS, DIMENSIONS + len(self.vocabulary)])

    def table(self, world: World) -> EntityTable:
        return getattr(world, self.kind)

    def new_rows(self, world: World) -> NewRows:
        """The rows of what was written since the fit. They stand in for the fitted ones."""
        tags = world.tags if self.kind == "items" else None
        return self._new_items.current(self.table(world), tags, "item", partial(self._describe, world))

    def rows(self, world: World, numbers: Array) -> Sparse:
        """(numbers, features), as of now."""
        return self.profiles(world, diagonal(numbers))

    def profiles(self, world: World, weights: Sparse) -> Sparse:
        """(queries, features): the sums of the items' current rows, for (queries, items) weights."""
        new = self.new_rows(world)
        if not len(new.ids) or not (is_new := (rows := new.find(weights.ids)) != NOBODY).any():
            return weights.times(self.items)
        of_new = Sparse(weights.starts, rows, weights.values, len(new.ids)).where(is_new)
        return add(weights.where(~is_new).times(self.items), of_new.times(new.rows))

    def scores(self, world: World, profiles: Sparse, ids: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each profile's dot products with the current rows of its (queries, candidates) ids."""
        scores, new = profiles.dots(self.items, ids), self.new_rows(world)
        if not len(new.ids):
            return scores
        rows = new.find(ids)
        return np.where(rows == NOBODY, scores, profiles.dots(new.rows, rows))

    def candidates(self, profiles: Sparse, without: Sparse, vectors: int = SEARCHED_VECTORS) -> Sparse:
        """(queries, items): fitted items that are likely to match, at a cost that does not grow with the catalogue.

        They have a profile's heaviest words or labels, or are among the `vectors` in the clusters nearest to it.
        """
        is_term = profiles.ids >= DIMENSIONS
        found = profiles.where(is_term).top(QUERY_TERMS).times(self.postings, without=without)
        if is_term.all() or not len(self.clusters.centroids):
            return found
        columns = np.tile(np.arange(self.clusters.centroids.shape[1], dtype=np.int32), (len(profiles), 1))
        found = add(found.top(vectors // 4), self.clusters.search(profiles.at(columns), vectors, without))
        ids, _ = found.padded(int(found.lengths.max(initial=0)))
        found = found.with_values(profiles.dots(self.items, ids)[ids != NOBODY])
        return found.where(found.values > 0)

    def _describe(self, world: World, numbers: Array) -> Sparse:
        embeddings = self.projection.transform(_vectors(world, self.kind, numbers))
        words = Sparse.from_scipy(self.vocabulary.transform(DOCUMENTS[self.kind](world, numbers)))
        labels = self.labels.transform(labels_of(self.table(world), numbers))
        return _join_blocks(embeddings, words.top(self.item_terms), labels.top(self.item_terms), len(self.vocabulary))

    @cached_property
    def _new_items(self) -> NewItems:
        return NewItems(self.items.lengths > 0, edits=True)


def add(*parts: Sparse) -> Sparse:
    """The sum of matrices with equally many rows."""
    rows = np.arange(len(parts) * len(parts[0])).reshape(len(parts), -1).T
    return Sparse.build(np.arange(len(rows) + 1) * len(parts), rows.ravel()).times(Sparse.stack(list(parts)))


def _join_blocks(embeddings: Array, words: Sparse, labels: Sparse, vocabulary_size: int) -> Sparse:
    has_vector = embeddings.any(axis=1, keepdims=True)
    columns = np.where(has_vector, np.arange(embeddings.shape[1], dtype=np.int32), NOBODY)
    blocks = (
        Sparse.from_padded(columns, embeddings),
        Sparse.build(words.starts, words.ids + DIMENSIONS, words.values),
        Sparse.build(labels.starts, labels.ids + DIMENSIONS + vocabulary_size, labels.values),
    )
    present = np.sum([block.lengths > 0 for block in blocks], axis=0)
    return add(*blocks).scaled(1 / np.maximum(present, 1))


def _vectors(world: World, kind: str, numbers: Array) -> Array:
    return vectors_of(world.items, numbers) if kind == "items" else np.zeros((len(numbers), 0), np.float32)


def _fit_embeddings(world: World, kind: str, seed: int) -> tuple[Projection, Array]:
    """The projection, and (items, dimensions) embeddings. The whole vectors are read a part at a time."""
    numbers = getattr(world, kind).rows.n
    parts = np.array_split(numbers, len(numbers) // ROWS_AT_ONCE + 1)
    has_vector = np.concatenate([_vectors(world, kind, part).any(axis=1) for part in parts])
    if not has_vector.any():
        return Projection.fit(np.zeros((0, 0), np.float32)), np.zeros((len(numbers), 0), np.float32)
    projection = Projection.fit(_vectors(world, kind, sampled(numbers[has_vector])), seed)
    embeddings = np.zeros((len(numbers), projection.basis.shape[1]), np.float32)
    for part in np.array_split(numbers[has_vector], len(parts)):
        embeddings[part] = projection.transform(_vectors(world, kind, part))
    return projection, embeddings
