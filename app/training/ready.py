"""Scoring users' lists in advance."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.kinds import STORED_KINDS
from app.data.rows import Array
from app.data.world import World, people_in
from app.errors import FitError
from app.generations.ready import READY_LENGTH, ReadyLists
from app.training.pools import Pool

USERS_A_PART = 2048


def last_active(world: World, kinds: Collection[str], count: int) -> NDArray[np.int32]:
    """Up to `count` users with records of these kinds, preferring those with the latest, in ascending order."""
    latest = np.full(len(world.users) + 1, -np.inf)  # The last entry is padding, indexed by NOBODY.
    for table in (world.table(STORED_KINDS[name]) for name in kinds):
        for people in people_in(table.kind, table.rows):
            np.maximum.at(latest, people, np.clip(table.rows.at, 0, world.now))
    active = np.flatnonzero(latest[:-1] >= 0)
    return np.sort(active[np.argsort(-latest[active], kind="stable")[:count]]).astype(np.int32)


def score_lists(
    world: World, model: Any, users: Array, kept: ReadyLists | None, pool: Pool, report: Callable[[float], None]
) -> ReadyLists:
    """Lists for these users. Those who have one in `kept` are not scored again."""
    ids = np.full((len(users), READY_LENGTH), NOBODY, np.int32)
    scores = np.zeros(ids.shape, np.float32)
    row_of = np.full(len(world.users), NOBODY, np.int32)
    due = np.arange(len(users))
    if kept:
        row_of[: len(kept.row_of)] = kept.row_of
        old = row_of[users]
        ids[old >= 0], scores[old >= 0], due = kept.ids[old[old >= 0]], kept.scores[old[old >= 0]], due[old < 0]
    parts = [due[first : first + USERS_A_PART] for first in range(0, len(due), USERS_A_PART)]
    scored = pool.each(_score, (world, model), [users[rows] for rows in parts])
    for done, (rows, lists) in enumerate(zip(parts, scored, strict=True), 1):
        ids[rows], scores[rows] = lists
        report(done / len(parts))
    scores[ids == NOBODY] = 0
    if not np.isfinite(scores).all():
        raise FitError("its lists hold NaN or infinity")
    row_of[:] = NOBODY
    row_of[users] = np.arange(len(users))
    return ReadyLists(row_of, ids, scores, (ids != NOBODY).sum(axis=1, dtype=np.uint8))


def _score(shared: tuple[World, Any], users: Array) -> tuple[Array, Array]:
    world, model = shared
    return model.recommend_many(world, users, READY_LENGTH)
