"""The hold-out that item models are evaluated on: the latest fifth of some users' histories."""

from dataclasses import replace

import numpy as np

from app.data.world import World
from app.models.blend.metrics import COLD_UNDER, ListHoldOut
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.folds import hide_latest, testable
from app.models.items.auto.taste import Taste, of_users
from app.models.items.auto.worth import learn_worth

MOST_USERS = 1000


def hold_out(world: World, seed: int) -> ListHoldOut:
    return hold_out_latest(Catalogue(learn_worth(world, seed)), world, seed)


def hold_out_latest(catalogue: Catalogue, world: World, seed: int) -> ListHoldOut:
    rng = np.random.default_rng([seed, 1])
    histories = catalogue.all_histories(world)
    fold = hide_latest(histories, np.sort(rng.permutation(testable(histories))[:MOST_USERS]), rng)
    offered = catalogue.offered(world)
    fold = replace(fold, asked=fold.asked & offered[histories.rows.item])
    users = fold.users[fold.answers(fold.users).lengths > 0]
    cold = Taste(of_users(fold.known(), users)).seen.lengths < COLD_UNDER
    return ListHoldOut(catalogue.without(world, fold), users, fold.answers(users), cold)
