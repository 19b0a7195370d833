"""Every model of every task, under the name that generations and /v1/models know it by."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from app.data.world import World
from app.models.base import Comparer, ModelSpec, RecQuery, Score, Training, UserComparer
from app.models.communities import registry as communities
from app.models.experts import registry as experts
from app.models.feed import registry as feed
from app.models.friends import registry as friends
from app.models.items import registry as items
from app.models.ratings import registry as ratings
from app.models.spam import registry as spam

TASKS: dict[str, dict[str, ModelSpec]] = {
    "items": items.MODELS | items.COMPLETERS,
    "feed": feed.MODELS,
    "ratings": ratings.MODELS,
    "friends": friends.MODELS,
    "communities": communities.MODELS | communities.COMPARERS,
    "experts": experts.MODELS,
    "spam": spam.MODELS,
}
RECOMMENDERS = {"items": items.MODELS, "friends": friends.MODELS, "communities": communities.MODELS}
LIST_TASKS = tuple(RECOMMENDERS)
FOLDING_TASKS = (*LIST_TASKS, "feed", "ratings")
"""Their models fold new records in, and so stay good while few have changed."""

NAMES: dict[ModelSpec, str] = {}
for _task, _models in TASKS.items():
    for _name, _spec in _models.items():
        NAMES.setdefault(_spec, f"{_task}/{_name}")  # A spec that serves two tasks is fitted once.
SPECS = {name: spec for spec, name in NAMES.items()}


def task_of(name: str) -> str:
    return name.partition("/")[0]


def view_for(task: str, world: World) -> World:
    """Only the spam models may see what spammers did."""
    return world if task == "spam" else world.for_training()


def evaluator(task: str) -> Callable[[World, Training], list[Score]]:
    """For a task that is not among LIST_TASKS."""
    return import_module(f"app.models.{task}.evaluation").evaluate


def warm_up(world: World, model: Any) -> None:
    """Ask a model each kind of question once, so that no request waits for a kernel to compile or load."""
    if hasattr(model, "recommend") and len(world.users):
        for table in (world.ratings, world.events, world.memberships, world.edges):
            for user in vars(table.rows)[table.kind.key[0]][:1].tolist():
                found = model.recommend(world, RecQuery(user))
                if len(found.ids):
                    model.recommend(world, RecQuery(user), found.ids[:2].copy())
                    if isinstance(model, Comparer):
                        model.similar(world, int(found.ids[0]))
        model.recommend(world, RecQuery())
    if isinstance(model, UserComparer) and len(world.users):
        model.similar_users(world, 0)
    if hasattr(model, "warm_up"):
        model.warm_up(world)
