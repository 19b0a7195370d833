"""The hold-out that friend models are evaluated on: ties that none of them was fitted or tuned on."""

import numpy as np

from app.data.world import World
from app.models.blend.metrics import ListHoldOut
from app.models.friends.holdout import hold_outs

MOST_USERS = 500


def hold_out(world: World, seed: int) -> ListHoldOut | None:
    fold = next(hold_outs(world, np.random.default_rng([seed, 1]), MOST_USERS), None)
    return ListHoldOut(fold.known, fold.users, fold.answers, fold.cold) if fold else None
