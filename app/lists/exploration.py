"""Exploration: a share of a page's positions goes to items on trial, chosen by Thompson sampling (Thompson, 1933)."""

from collections.abc import Callable

import numpy as np

from app.data.trials import items_on_trial
from app.data.world import World
from app.lists.ranking import Ranker

CONTENDERS = 50
"""Only the newest so many take part, or more on a large page. Spread over a whole catalogue, no trial would end."""

rng = np.random.default_rng()


def with_trials(
    world: World, pins: dict[int, int], share: float, count: int, ranker: Ranker, admit: Callable[[int], bool]
) -> dict[int, int]:
    """By ascending position, `pins` and the items on trial for a page of `count`. `admit` applies the page's caps."""
    # Evenly spaced from a random start, so that a share of less than one position is met on average.
    due = np.floor(share * np.arange(count + 1) + rng.random())
    positions = [position for position in np.flatnonzero(np.diff(due)).tolist() if position not in pins]
    if not positions:
        return pins
    trials, wanted = items_on_trial(world), max(CONTENDERS, 2 * len(positions))
    for newest in (trials[: 4 * wanted], trials):  # The first nearly always has enough that the request allows.
        contenders = newest[np.flatnonzero(ranker.allows(newest.item))[:wanted]]
        if len(contenders) == wanted or len(newest) == len(trials):
            break
    sampled_appeal = rng.gamma(contenders.shape, 1 / contenders.rate)
    best = (item for item in contenders.item[np.argsort(-sampled_appeal)].tolist() if item not in pins.values())
    return dict(sorted((pins | dict(zip(positions, filter(admit, best), strict=False))).items()))
