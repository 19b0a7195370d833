"""Decisions spread over the links between users and items: accounts that push the same items are often one crew.

Label propagation (Zhu & Ghahramani 2002), read after a few steps rather than at convergence.
"""

import numpy as np
from scipy.sparse import csr_array

from app.data.event_kinds import IMPRESSION
from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.arrays import link_matrix
from app.models.phrases import counted

STEPS = (1, 2, 3, 6)


def item_links(world: World) -> csr_array:
    """(users, items): 1 where the user rated, tagged, commented on or acted on the item."""
    events, comments = world.events.rows, world.comments.rows
    acted, about = (
        world.semantics.meaning[events.kind] != IMPRESSION,
        (comments.author != NOBODY) & (comments.item != NOBODY),
    )
    users = np.concatenate([world.ratings.rows.user, world.tags.rows.user, events.user[acted], comments.author[about]])
    items = np.concatenate([world.ratings.rows.item, world.tags.rows.item, events.item[acted], comments.item[about]])
    return link_matrix(users, items, (len(world.users), len(world.items)))


def propagate(links: csr_array, examples: Array, spam: Array, folds: Array) -> dict[str, Array]:
    """Features for every user. An example's come from the other folds, or they would hold its own label."""
    features = _spread(links, examples, spam, slice(None))
    for fold in np.unique(folds):
        out = folds == fold
        for name, column in _spread(links, examples[~out], spam[~out], examples[out]).items():
            features[name][examples[out]] = column
    return features


def _spread(links: csr_array, examples: Array, spam: Array, users: Array | slice) -> dict[str, Array]:
    prior = float(spam.mean())
    mass = links[examples].T @ np.column_stack([spam, ~spam]).astype(np.float32)  # (items, 2): spam and cleared users
    own = links if isinstance(users, slice) else links[users]
    used = np.diff(own.indptr)
    shares = (mass[:, 0] + prior) / (mass.sum(axis=1) + 1)
    highest = np.full(len(used), prior)
    highest[used > 0] = np.maximum.reduceat(shares[own.indices], own.indptr[:-1][used > 0])
    met = own @ mass
    features = {
        "mean share of spammers among the decided users of its items": (own @ shares + prior / 10) / (used + 0.1),
        "highest share of spammers among the decided users of its items": highest,
        "times that a decided spammer used one of its items": met[:, 0].copy(),
        "times that a cleared account used one of its items": met[:, 1].copy(),
    }
    per_user, per_item = (1 / np.maximum(links.sum(axis=axis), 1)[:, None] for axis in (1, 0))
    for step in range(1, STEPS[-1] + 1):
        reached = (links @ (mass * per_item)) * per_user
        if step in STEPS:
            name = f"share of spammers among decided accounts {counted(step, 'shared item')} away"
            features[name] = (reached[users, 0] + prior * 1e-6) / (reached[users].sum(axis=1) + 1e-6)
        mass = links.T @ reached
    return features
