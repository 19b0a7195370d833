"""Maximal marginal relevance (Carbonell & Goldstein, 1998): each next item is good, and unlike those before it."""

from collections.abc import Iterable

import numpy as np

from app.data.rows import Array
from app.data.texts import split_labels
from app.data.world import World
from app.models.arrays import unit_length
from app.models.base import Scored
from app.models.blend.sparse import Sparse
from app.models.text.tfidf import count_labels, item_documents, split_words

SPARE = 200
"""How far past the wanted count of the list an item may come from."""
TEXT_CHARACTERS = 400
FANS = 200
CATEGORY_WEIGHT, AUTHOR_WEIGHT, WORD_WEIGHT, FAN_WEIGHT = 0.7, 0.7, 0.7, 0.9
"""How alike two items are for having the same of this alone."""


def diversify(world: World, scored: Scored, strength: float, count: int) -> Scored:
    """`count` of a best-first list, in the order to show and with their own scores. `strength` is from 0 to 1.

    Relevance goes by the place in the list, so a strength means the same for every model.
    """
    pool = scored.where(slice(count + SPARE))
    if not strength or len(pool.ids) < 3:
        return pool.where(slice(count))
    alike, size = likeness(world, pool.ids), len(pool.ids)
    merit = (1 - strength) * (1 - np.log1p(np.arange(size)) / np.log(size))
    redundancy, chosen = np.zeros(size), np.empty(min(count, size), np.int64)
    for place in range(len(chosen)):
        chosen[place] = best = np.argmax(merit - strength * redundancy)
        merit[best] = -np.inf
        np.maximum(redundancy, alike[best], out=redundancy)
    return pool.where(chosen)


def likeness(world: World, items: Array) -> Array:
    """From 0 to 1 for every two of a few items. Each thing that they share closes a part of the remaining gap."""
    authors = world.items.rows.author[items]
    gap = 1 - AUTHOR_WEIGHT * ((authors[:, None] == authors) & (authors >= 0))
    categories = _counted(map(split_labels, world.items.text("categories", items)))
    words = _counted(split_words(text[:TEXT_CHARACTERS]) for text in item_documents(world, items))
    words = words.with_values(words.values * np.log((len(items) + 1) / np.bincount(words.ids)[words.ids]))
    everything = np.tile(np.arange(len(items), dtype=np.int32), (len(items), 1))
    for weight, features in ((CATEGORY_WEIGHT, categories), (WORD_WEIGHT, words), (FAN_WEIGHT, _fans(world, items))):
        units = features.with_values(unit_length(features.owners, features.values))
        gap *= 1 - weight * units.times(units.transposed(units.width)).at(everything)
    return 1 - gap


def _counted(records: Iterable[Iterable[str]]) -> Sparse:
    return Sparse.from_scipy(count_labels(records)[1])


def _fans(world: World, items: Array) -> Sparse:
    """Who rated or used each item, numbered anew. A hit has too many to read, so its first stand for them all."""
    tables = [(table.rows.user, table.index("item")) for table in (world.ratings, world.events) if len(table)]
    none = np.empty(0, np.int32)
    fans = [
        np.concatenate([none, *(users.take(index.find(item)[:FANS]) for users, index in tables)])
        for item in items.tolist()
    ]
    found = Sparse.build(np.cumsum([0, *map(len, fans)]), np.concatenate(fans)).summed()
    return Sparse.build(found.starts, np.unique(found.ids, return_inverse=True)[1])
