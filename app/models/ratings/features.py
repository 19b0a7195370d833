"""What the factorisation machine knows about users and items beside their ratings' values."""

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.ratings.gibbs import Features
from app.models.ratings.trust import TrustGraph
from app.models.text.tfidf import Vocabulary, item_documents

ACTIVITY, LINKS, TIES = range(3)
"""The indexes of a user's groups of features."""


def describe(world: World) -> tuple[list[Features], list[Features]]:
    """The users' features and the items'. One more item, with none, stands for those that the fit does not see."""
    ratings, shape = world.ratings.rows, (len(world.users), len(world.items) + 1)
    rated = csr_array((np.ones(len(ratings), np.float32), (ratings.user, ratings.item)), shape)
    raters = rated.T.tocsr()
    user_activity, item_activity = (log_count(np.diff(links.indptr)) for links in (rated, raters))
    vocabulary, words = Vocabulary.fit([*item_documents(world, world.items.rows.n), ""], min_texts=2)
    ties = TrustGraph.build(world).ties if world.semantics.ratings.public else csr_array((shape[0], shape[0]))
    users = [_dense(user_activity), Features(_members(rated)), Features(_members(ties), 1)]
    counts = np.diff(raters.indptr).clip(1)
    mean_time_rank = np.bincount(ratings.item, _time_ranks(ratings.at), shape[1]) / counts
    statistics = _dense(item_activity, mean_time_rank, raters @ user_activity / counts)
    items = [statistics, Features(_members(raters)), Features(vocabulary.weigh(words).T.tocsr())]
    return users, items


def log_count(counts: Array) -> Array:
    """Near 0 for usual counts."""
    return (np.log(counts.clip(1), dtype=np.float32) - 2) / 2


def _time_ranks(times: Array) -> Array:
    """Each time's rank, from −1.5 to 1.5, and 0 if it is unknown."""
    known = np.isfinite(times)
    marks = np.sort(times[known][:: 1 + len(times) // 1_000])
    return known * (3 * (np.searchsorted(marks, times) + 0.5) / (len(marks) + 1) - 1.5)


def _dense(*columns: Array) -> Features:
    """A constant, and these."""
    return Features(csr_array(np.stack([np.ones_like(columns[0]), *columns], dtype=np.float32)))


def _members(links: csr_array) -> csr_array:
    """Each row's links as a vector of length 1, turned to have a row for each feature."""
    counts = np.diff(links.indptr)
    values = np.repeat((counts.clip(1) ** -0.5).astype(np.float32), counts)
    return csr_array((values, links.indices.astype(np.int32), links.indptr.astype(np.int32)), links.shape).T.tocsr()
