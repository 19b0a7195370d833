"""Every friend model on ties that none of them was fitted or tuned on."""

import numpy as np

from app.data.rows import Array
from app.data.ties import public_ties
from app.data.world import UNSUGGESTED, World
from app.models.base import Score, Training
from app.models.blend.metrics import evaluate_models
from app.models.friends.candidates import taken
from app.models.friends.holdout import hold_outs
from app.models.friends.registry import MODELS

FEWEST_USERS, MOST_USERS = 10, 500


def evaluate(world: World, training: Training) -> list[Score]:
    fold = next(hold_outs(world.for_training(), np.random.default_rng([training.seed, 1]), MOST_USERS), None)
    if fold is None or len(fold.users) < FEWEST_USERS:
        return []
    known, ties = fold.known, public_ties(fold.known)
    unsuggested = np.flatnonzero(known.flags[: len(known.users)] & UNSUGGESTED)
    degrees = np.bincount(np.append(ties.source, ties.target), minlength=len(known.users))

    def barred(user: int) -> Array:
        return np.append(taken(known, np.array([user], np.int32)).ids, unsuggested)

    popular = np.argsort(-degrees, kind="stable")
    return evaluate_models(
        "friends",
        MODELS,
        known,
        training,
        users=fold.users,
        answers=fold.answers,
        cold=fold.cold,
        barred=barred,
        popular=popular,
    )
