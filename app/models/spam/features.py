"""What accounts do, as numbers to learn from. Each is named in the words that a reason will use.

NaN stands for "does not apply", as for the mean rating of an account that has rated nothing.
"""

import numpy as np
from scipy.sparse import csr_array

from app.data.attributes import attribute_types, attributes_of
from app.data.fields import NOBODY
from app.data.kinds import BLOCK, MUTE, TRUST, USERS
from app.data.rows import Array, Rows
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import pair_keys, split_keys
from app.models.spam.minhash import sketch
from app.models.spam.posts import batches
from app.models.spam.profiles import with_profile

Features = dict[str, Array]
MAX_ATTRIBUTES = 16  # the commonest numbers and flags. Each makes four columns, with its neighbours' features.


def item_features(links: csr_array) -> Features:
    used = np.diff(links.indptr)
    users = links.sum(axis=0)
    busyness = (links.T @ np.log1p(used).astype(np.float32)) / np.maximum(users, 1)
    return {
        "items used": used,
        **_count_summary("number of users of its items", np.log1p(users)[links.indices], links.indptr),
        **_count_summary("number of items that its items' users have", busyness[links.indices], links.indptr),
    }


def rating_features(world: World) -> Features:
    ratings, scale = world.ratings.rows, world.scale
    starts = np.searchsorted(ratings.user, np.arange(len(world.users) + 1))
    values = np.clip(ratings.value, scale.low, scale.high)
    raters = np.maximum(np.bincount(ratings.item), 1)
    means = (np.bincount(ratings.item, values) / raters).astype(np.float32)[ratings.item]
    spreads = np.sqrt(np.bincount(ratings.item, (values - means) ** 2) / raters).astype(np.float32)
    return {
        **_summary("rating", values, starts),
        "share of top ratings": _means(values == scale.high, starts),
        "share of bottom ratings": _means(values == scale.low, starts),
        **_summary("average rating of its items", means, starts),
        **_summary("disagreement about its items", spreads[ratings.item], starts),
        **_summary("distance from an item's average rating", np.abs(values - means), starts),
    }


def social_features(world: World, contacts: Rows) -> Features:
    size, edges, answers = len(world.users), world.edges.rows, world.answers.rows
    starts = np.searchsorted(contacts.sender, np.arange(size + 1))
    ties, shunning = edges.kind <= TRUST, (edges.kind == BLOCK) | (edges.kind == MUTE)
    return {
        "people written to": np.diff(starts),
        "people who wrote to it": np.bincount(contacts.recipient, minlength=size),
        "strangers who did not answer": np.bincount(contacts.sender[contacts.cold], minlength=size),
        "share of recipients who answered": _means(contacts.mutual, starts),
        "ties and requests that it began": np.bincount(edges.source[~shunning], minlength=size),
        "ties that others began": np.bincount(edges.target[ties], minlength=size),
        "people who muted or blocked it": np.bincount(edges.target[shunning], minlength=size),
        "accepted answers": np.bincount(answers.author[answers.accepted & (answers.author != NOBODY)], minlength=size),
        "communities joined": np.bincount(world.memberships.rows.user, minlength=size),
    }


def attribute_features(world: World) -> Features:
    """The users' numbers and flags. Their texts are read as part of the profile."""
    names = [name for name, type_ in attribute_types(world, USERS).items() if type_ in ("number", "flag")]
    if not names:
        return {}
    users = with_profile(world, world.users.rows.n)
    sample = attributes_of(world.users, users[:: len(users) // 10_000 + 1])
    names = sorted(names, key=lambda name: -sum(name in attributes for attributes in sample))[:MAX_ATTRIBUTES]
    table = np.full((len(names), len(world.users)), np.nan, np.float32)
    for batch in batches(users):
        values = [[each.get(name, np.nan) for name in names] for each in attributes_of(world.users, batch)]
        table[:, batch] = np.transpose(values)
    return {f"`{name}`": column for name, column in zip(names, table, strict=True)}


def post_features(posts: Rows, texts: list[str], size: int) -> Features:
    """For the `size` owners of these posts."""
    starts = np.searchsorted(posts.owner, np.arange(size + 1))
    sketches = sketch(texts)
    text_hashes = sketches.signature.view(np.uint32).sum(axis=1, dtype=np.uint32)
    original, _ = split_keys(distinct(pair_keys(posts.owner, text_hashes)))
    return {
        "texts written": np.diff(starts),
        "texts that repeat another": np.diff(starts) - np.bincount(original, minlength=size),
        "share of texts with a link": _means(sketches.links[:, 0] != 0, starts),
        **_summary("length of its texts", np.array([len(text) for text in texts], np.float32), starts),
    }


def _summary(name: str, values: Array, starts: Array) -> Features:
    """Of each user's values, which are `values[starts[user] : starts[user + 1]]`."""
    mean = _means(values, starts)
    return {
        f"mean {name}": mean,
        f"variation in {name}": np.sqrt(_means((values - np.repeat(mean, np.diff(starts))) ** 2, starts)),
        f"lowest {name}": _reduced(np.minimum, values, starts),
        f"highest {name}": _reduced(np.maximum, values, starts),
    }


def _count_summary(name: str, logs: Array, starts: Array) -> Features:
    """Counts are averaged as logarithms, or one best-seller would drown the rest, and then turned back."""
    return {name: np.expm1(column) for name, column in _summary(name, logs, starts).items()}


def _means(values: Array, starts: Array) -> Array:
    return _reduced(np.add, values, starts) / np.maximum(np.diff(starts), 1).astype(np.float32)


def _reduced(operation: np.ufunc, values: Array, starts: Array) -> Array:
    some, result = np.diff(starts) > 0, np.full(len(starts) - 1, np.nan, np.float32)
    result[some] = operation.reduceat(values, starts[:-1][some], dtype=np.float32)
    return result
