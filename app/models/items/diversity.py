"""Maximal marginal relevance (Carbonell & Goldstein, 1998): each next item is good, and unlike those before it."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from app.data.index import Index
from app.data.rows import Array
from app.data.texts import split_labels
from app.data.world import World
from app.models.arrays import link_matrix
from app.models.base import Scored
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
    alike = likeness(world, pool.ids)
    merit = (1 - strength) * (1 - np.log1p(np.arange(len(alike))) / np.log(len(alike)))
    redundancy, chosen = np.zeros(len(alike)), np.empty(min(count, len(alike)), np.int64)
    for place in range(len(chosen)):
        chosen[place] = best = np.argmax(merit - strength * redundancy)
        merit[best] = -np.inf
        np.maximum(redundancy, alike[best], out=redundancy)
    return pool.where(chosen)


def likeness(world: World, items: Array) -> Array:
    """From 0 to 1 for every two of a few items. Each thing that they share closes a part of the remaining gap."""
    authors = world.items.rows.author[items]
    gap = 1 - AUTHOR_WEIGHT * ((authors[:, None] == authors) & (authors >= 0))
    _, categories = count_labels(map(split_labels, world.items.text("categories", items)))
    _, words = count_labels(split_words(text[:TEXT_CHARACTERS]) for text in item_documents(world, items))
    words.data *= np.log((len(items) + 1) / np.bincount(words.indices))[words.indices]
    for weight, features in ((CATEGORY_WEIGHT, categories), (WORD_WEIGHT, words), (FAN_WEIGHT, _fans(world, items))):
        if features.nnz:
            units = diags_array((features.power(2).sum(axis=1) + 1e-12) ** -0.5) @ features
            gap *= 1 - weight * (units @ units.T).toarray()
    return 1 - gap


def _fans(world: World, items: Array) -> csr_array:
    """Who rated or used each item. A hit has too many to read, so its lowest-numbered stand for them all."""
    places, users = [], []
    for table in (world.ratings, world.events):
        index = table.frame.indexes.get("item") or Index.build(table.rows.item)
        found = [index.find(item)[:FANS] for item in items.tolist()]
        places.append(np.repeat(np.arange(len(items)), [len(positions) for positions in found]))
        users.append(table.rows.user[np.concatenate(found)])
    distinct, columns = np.unique(np.concatenate(users), return_inverse=True)
    return link_matrix(np.concatenate(places), columns, (len(items), len(distinct)))
