"""The hold-out that `kith evaluate` scores every model on: the latest fifth of some users' histories."""

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.blend.metrics import COLD_UNDER
from app.models.blend.sparse import Sparse
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.folds import Feedback, hide_latest


def split_latest(catalogue: Catalogue, world: World, seed: int, most_users: int) -> tuple[World, Array, Sparse, Array]:
    """The world without the hold-out, its users, their unseen right answers, and which users have short histories."""
    rng = np.random.default_rng([seed, 1])  # not the seed of a fit's own hold-outs
    feedback = Feedback.of(catalogue.records(world), len(world.users), catalogue.weights)
    fold = hide_latest(feedback, np.sort(rng.permutation(feedback.testable())[:most_users]), rng)
    histories, answers = fold.examples(fold.queries)
    seen = Sparse.build(histories.starts, histories.rows.item)
    answers = answers.where(catalogue.offered(world)[answers.ids]).summed(without=seen)
    asked = np.flatnonzero(answers.lengths)
    answers = Sparse.build(np.append(answers.starts[asked], len(answers.ids)), answers.ids, answers.values)
    return catalogue.without(world, fold), fold.queries.user[asked], answers, seen.lengths[asked] < COLD_UNDER
