"""Every model of a list task on its hold-out. The lists come from the pipeline that serves them."""

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.lists.pipeline import recommended_page
from app.lists.request import RESULT_TYPES, ListRequest
from app.models.base import Recommender, RecQuery, Score, Training
from app.models.blend.metrics import TOP, measure
from app.models.communities import evaluation as communities
from app.models.friends import evaluation as friends
from app.models.items import evaluation as items
from app.models.registry import RECOMMENDERS

HOLD_OUTS = {"items": items.hold_out, "friends": friends.hold_out, "communities": communities.hold_out}
FEWEST_USERS = 10


def evaluate_lists(task: str, world: World, training: Training) -> list[Score]:
    """Nothing if there is too little to hold out."""
    held_out = HOLD_OUTS[task](world.for_training(), training.seed)
    if held_out is None or len(held_out.users) < FEWEST_USERS:
        return []
    known, size, scores = held_out.known, len(RESULT_TYPES[task].table(world)), []
    for name, spec in RECOMMENDERS[task].items():
        lists = first_pages(task, known, spec.fit(known, training), held_out.users)
        scores += measure(task, name, lists, held_out.answers, held_out.cold, size)
    return scores


def first_pages(task: str, world: World, model: Recommender, users: Array) -> NDArray[np.int32]:
    """(users, TOP), padded with NOBODY: what each would be served at the time of the snapshot."""
    lists = np.full((len(users), TOP), NOBODY, np.int32)
    for row, user in zip(lists, users.tolist(), strict=True):
        ids = recommended_page(
            world, ListRequest(RESULT_TYPES[task], RecQuery(user), TOP, world.now), model
        ).results.ids
        row[: len(ids)] = ids
    return lists
