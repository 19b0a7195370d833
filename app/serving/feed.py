"""Ordering items that the app has chosen."""

import numpy as np

from app.data.fields import NOBODY
from app.data.popularity import item_popularity
from app.data.rules import rankable_items
from app.data.tombstones import Tombstones
from app.models.base import Recommender, RecQuery, Scored
from app.serving.state import State


def rank_feed(
    state: State, model: Recommender | None, query: RecQuery, names: list[str], now: float, tombstones: Tombstones
) -> list[tuple[str, float]]:
    """Best first. Items that the model has no basis for, unknown ones too, follow in the order given."""
    world, names = state.world, list(dict.fromkeys(names))
    numbers = world.items.numbers(names)
    known = numbers != NOBODY
    kept = np.ones(len(names), bool)
    kept[known] = rankable_items(world, query.user, numbers[known], now)
    kept[~known] = world.items.numbers(tombstones.of(names[k]) for k in np.flatnonzero(~known)) == NOBODY
    among = numbers[known & kept]
    if model and len(among):
        scored = model.recommend(world, query, among)
    else:
        scored = Scored(among, item_popularity(world).total(among))
    scores: dict[int, float] = dict(zip(scored.ids.tolist(), scored.scores.tolist(), strict=True))
    lowest: float = min([0.0, *scores.values()])
    order = sorted(np.flatnonzero(kept), key=lambda k: -scores.get(int(numbers[k]), -np.inf))
    return [(names[k], scores.get(int(numbers[k]), lowest)) for k in order]
