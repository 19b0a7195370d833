"""Every item model on feedback that none of them was fitted or tuned on: the latest fifth of some users' histories."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import ModelSpec, Score, Training
from app.models.blend.metrics import COLD_UNDER, evaluate_models
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.folds import hide_latest, testable
from app.models.items.auto.taste import Taste, of_users
from app.models.items.auto.worth import learn_worth
from app.models.items.registry import MODELS

FEWEST_USERS, MOST_USERS = 10, 1000


def evaluate(world: World, training: Training) -> list[Score]:
    worth = learn_worth(world.for_training(), training.seed)
    return evaluate_catalogue(Catalogue(worth), MODELS, world, training)


def evaluate_catalogue(
    catalogue: Catalogue, models: Mapping[str, ModelSpec], world: World, training: Training
) -> list[Score]:
    world, rng = world.for_training(), np.random.default_rng([training.seed, 1])
    histories = catalogue.all_histories(world)
    fold = hide_latest(histories, np.sort(rng.permutation(testable(histories))[:MOST_USERS]), rng)
    offered = catalogue.offered(world)
    fold = replace(fold, asked=fold.asked & offered[histories.rows.item])
    users = fold.users[fold.answers(fold.users).lengths > 0]
    if len(users) < FEWEST_USERS:
        return []
    known, withheld = fold.known(), np.flatnonzero(~offered)
    likes = np.bincount(known.rows.item[known.rows.liked], minlength=len(offered))

    def barred(user: int) -> Array:
        rows = known.rows[known.starts[user] : known.starts[user + 1]]
        return np.append(rows.item[rows.seen], withheld)

    return evaluate_models(
        catalogue.task,
        models,
        catalogue.without(world, fold),
        training,
        users=users,
        answers=fold.answers(users),
        cold=Taste(of_users(known, users)).seen.lengths < COLD_UNDER,
        barred=barred,
        popular=np.argsort(-likes, kind="stable"),
    )
