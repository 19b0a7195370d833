import numpy as np
import pytest

from app.lists.evaluation import evaluate_lists, first_pages
from app.lists.request import RESULT_TYPES
from app.models.base import Training
from app.models.registry import LIST_TASKS, TASKS
from tests.town import ANA, ITEMS, edge
from tests.worlds import make_world


@pytest.mark.parametrize("task", LIST_TASKS)
def test_with_too_little_data_nothing_is_evaluated(task):
    assert evaluate_lists(task, make_world(edges=[edge("a", "b")]), Training()) == []


def test_the_lists_that_are_evaluated_are_the_lists_that_are_served(town):
    muted, hidden, ignored = town.ids(ITEMS, user=ANA, n=3)
    town.write("items", {"id": muted, "author": "bore"}, {"id": hidden, "hidden": True})
    town.write("edges", edge(ANA, "bore", "mute"), edge(ANA, "jazz-fan-3", "dismiss"))
    town.write("events", *[{"user": user, "item": ignored, "kind": "impression"} for user in (ANA, ANA, "cookie")])
    town.refresh(full=True)
    state, users = town.runtime.state, [ANA, "punk-fan-0", "bore", "cookie"]
    world = state.world

    for task, name in (*((task, "auto") for task in LIST_TASKS), ("items", "als"), ("items", "popular")):
        model = state.models.get(f"{task}/{name}") or TASKS[task][name].fit(world, Training())
        evaluated = first_pages(task, world, model, world.users.numbers(users))

        served = [town.ids(f"recommendations/{task}", user=user, model=name) for user in users]
        assert np.reshape(RESULT_TYPES[task].table(world).names(evaluated.ravel()), (-1, 10)).tolist() == served
