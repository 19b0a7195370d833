"""How alike the items of a list are, for re-ranking by maximal marginal relevance (Carbonell & Goldstein, 1998)."""

from collections.abc import Iterable

import numpy as np

from app.data.event_kinds import INTEREST
from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.texts import split_labels
from app.data.world import World
from app.models.arrays import unit_length
from app.models.base import NOTHING
from app.models.blend.sparse import Sparse
from app.models.items.feedback import FEWEST_USERS
from app.models.text.tfidf import count_labels, item_documents, split_words

TEXT_CHARACTERS = 400  # of an item that are read
USERS = 200  # records of an item that are read
CATEGORY_WEIGHT, MAKER_WEIGHT, WORD_WEIGHT, USER_WEIGHT = 0.7, 0.7, 0.7, 0.9
"""How alike two items are for having the same of this alone."""


def likeness(world: World, items: Array) -> Array:
    """(items, items) similarities from 0 to 1, as a noisy OR of the cosines of categories, makers, words and users.

    They are read from the current records, so they need no fit, and a pair's does not depend on the other items.
    """
    categories, creators = (map(split_labels, world.items.text(name, items)) for name in ("categories", "creators"))
    authors = world.items.rows.author[items].tolist()
    features = (
        (CATEGORY_WEIGHT, _counted(categories)),
        (MAKER_WEIGHT, _counted(creators)),
        (MAKER_WEIGHT, _counted([str(author)] if author != NOBODY else [] for author in authors)),
        (WORD_WEIGHT, _counted(map(_long_words, item_documents(world, items)))),
        (USER_WEIGHT, _users(world, items)),
    )
    columns = np.tile(np.arange(len(items), dtype=np.int32), (len(items), 1))
    unlike = np.ones(columns.shape)
    for weight, rows in features:
        units = rows.with_values(unit_length(rows.owners, rows.values))
        unlike *= 1 - weight * units.times(units.transposed(units.width)).at(columns)
    return 1 - unlike


def _long_words(text: str) -> set[str]:
    """Most function words are short, in any language that is written with spaces."""
    return {word for word in split_words(text[:TEXT_CHARACTERS]) if len(word) > 3 or not word.isascii()}


def _counted(records: Iterable[Iterable[str]]) -> Sparse:
    return Sparse.from_scipy(count_labels(records)[1])


def _users(world: World, items: Array) -> Sparse:
    """(items, users): the first USERS who rated each item or showed interest. Under FEWEST_USERS, an item has none."""
    ratings, events = world.ratings.index("item"), world.events.index("item")
    users = []
    for item in items.tolist():
        rows = events.find(item)[:USERS]
        interested = world.events.rows.user[rows[world.semantics.meaning[world.events.rows.kind[rows]] == INTEREST]]
        users.append(np.concatenate([world.ratings.rows.user[ratings.find(item)[:USERS]], interested]))
    found = Sparse.build(np.cumsum([0, *map(len, users)]), np.concatenate([NOTHING.ids, *users])).summed()
    found = found.where(found.lengths[found.owners] >= FEWEST_USERS)
    return Sparse.build(found.starts, np.unique(found.ids, return_inverse=True)[1])
