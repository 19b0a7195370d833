"""Features from the graph: accounts that push the same items, or are tied to one another, are often run together.

Label propagation (Zhu & Ghahramani 2002), read after a few steps rather than at convergence.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from app.data.event_kinds import IMPRESSION
from app.data.fields import NOBODY
from app.data.kinds import TRUST
from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import link_matrix
from app.models.phrases import counted
from app.models.spam.examples import Examples
from app.models.spam.features import Features

STEPS = (1, 2, 3, 6)


def item_links(world: World) -> csr_array:
    """(users, items): 1 where the user rated, tagged, commented on or acted on the item."""
    events, comments = world.events.rows, world.comments.rows
    acted = world.semantics.meaning[events.kind] != IMPRESSION
    about = (comments.author != NOBODY) & (comments.item != NOBODY)
    users = np.concatenate([world.ratings.rows.user, world.tags.rows.user, events.user[acted], comments.author[about]])
    items = np.concatenate([world.ratings.rows.item, world.tags.rows.item, events.item[acted], comments.item[about]])
    return link_matrix(users, items, (len(world.users), len(world.items)))


def propagate(links: csr_array, examples: Examples) -> Features:
    """From the decided users of each user's items."""
    return _out_of_fold(partial(_spread, links), examples) if links.nnz else {}


def neighbour_features(world: World, own: Features, examples: Examples) -> Features:
    """Over ties in either direction: the neighbours' features `own` and their degrees, and the decisions on them."""
    edges, size = world.edges.rows, len(world.users)
    edges = edges[(edges.kind <= TRUST) & (edges.source != edges.target)]
    if not len(edges):
        return {}
    ties = link_matrix(np.append(edges.source, edges.target), np.append(edges.target, edges.source), (size, size))
    degree = np.diff(ties.indptr).astype(np.float32)

    def mean(column: Array) -> Array:
        known = ~np.isnan(column)
        counts = ties @ known.astype(np.float32)
        return (ties @ np.where(known, column, 0)) / np.where(counts > 0, counts, np.nan)

    features = {"number of ties": degree}
    for name, column in (features | own).items():
        near = mean(column)
        features[f"mean {name} among its ties"] = near
        features[f"mean {name} two ties away"] = mean(near)
        features[f"variation in {name} among its ties"] = np.sqrt(np.maximum(mean(column**2) - near**2, 0))
    return features | _out_of_fold(partial(_decided_neighbours, ties), examples)


def _out_of_fold(spread: Callable[[Array, Array, Array | slice], Features], examples: Examples) -> Features:
    """Features for every user. An example's come from the other folds, or they would hold its own label."""
    features = spread(examples.users, examples.spam, slice(None))
    for fold in distinct(examples.folds):
        out = examples.folds == fold
        for name, column in spread(examples.users[~out], examples.spam[~out], examples.users[out]).items():
            features[name][examples.users[out]] = column
    return features


def _decided_neighbours(ties: csr_array, examples: Array, spam: Array, users: Array | slice) -> Features:
    counts = ties[examples].T @ np.column_stack([spam, ~spam]).astype(np.float32)  # (users, 2): spam and cleared
    shares = (counts[:, 0] + spam.mean()) / (counts.sum(axis=1) + 1)
    further = (ties @ shares + spam.mean()) / (np.diff(ties.indptr) + 1)
    return {
        "share of spammers among its decided ties": shares[users],
        "share of spammers among decided accounts two ties away": further[users],
    }


def _spread(links: csr_array, examples: Array, spam: Array, users: Array | slice) -> Features:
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
