"""Measuring every model on a hold-out of the stored data."""

from dataclasses import replace
from functools import partial

import numpy as np

from app.data.world import World
from app.generations.manifest import published
from app.lists.evaluation import evaluate_lists
from app.models.base import Score, Training
from app.models.registry import LIST_TASKS, TASKS, evaluator, view_for
from app.settings import Settings
from app.store.database import Database
from app.store.snapshot import Source
from app.training.pools import open_pool
from app.training.refresh import Progress


def evaluate_all(settings: Settings, database: Database, progress: Progress) -> list[Score]:
    progress("reading the records", 0)
    with database.frozen() as db:
        snapshot = Source(database, settings.rating_scale).read(db, {})
        accused = next((manifest.accused for manifest in published(db)), [])
    world = World(replace(snapshot, accused=np.array(accused, np.int32)))
    scores = []
    with open_pool(settings) as pool:
        for done, task in enumerate(TASKS):
            progress(f"evaluating {task}", done / len(TASKS))
            evaluate = partial(evaluate_lists, task) if task in LIST_TASKS else evaluator(task)
            scores += evaluate(view_for(task, world), Training(workers=pool))
    return scores
