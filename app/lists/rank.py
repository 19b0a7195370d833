"""Ordering candidates that the app has chosen, such as search results."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from app.data.fields import NOBODY
from app.data.popularity import item_popularity
from app.data.rows import Array, Mask
from app.data.rules import rankable_items
from app.data.tombstones import Tombstones
from app.data.world import World
from app.lists.feed import context_for
from app.models.base import Recommender, RecQuery, Scored
from app.models.feed.model import FeedRanker


def rankable(world: World, tombstones: Tombstones, names: Sequence[str], user: int, now: float) -> Mask:
    """The first mention of each id that the rules allow. An unknown id stays, unless it is a deleted item's."""
    numbers = world.items.numbers(names)
    known, kept = numbers != NOBODY, np.zeros(len(names), bool)
    kept[known] = rankable_items(world, user, numbers[known], now)
    unknown = list(map(tombstones.of, compress(names, ~known)))
    kept[~known] = (world.items.numbers(unknown) == NOBODY) & ~world.snapshot.reclaimed.has_items(unknown)
    first_mention = {name: k for k, name in reversed(list(enumerate(names)))}
    return kept & np.array([first_mention[name] == k for k, name in enumerate(names)], bool)


def score_items(
    world: World, query: RecQuery, items: Array, model: Recommender | None, feed: FeedRanker | None
) -> Array:
    """A score for each item, or NaN if it is NOBODY or there is no basis for one.

    `feed` also judges the posts among them. Its log-odds are shifted to the model's mean over the posts, and averaged
    with the model's for a post that the fit knew. For a newer one they stand alone.
    """
    known = items[items != NOBODY]
    if model and len(known):
        scored = model.recommend(world, query, known)
    else:
        scored = Scored(known, np.log1p(item_popularity(world).total(known)))
    by_item = dict(zip(scored.ids.tolist(), scored.scores.tolist(), strict=True))
    scores = np.array([by_item.get(item, np.nan) for item in items.tolist()])

    is_post = items != NOBODY
    is_post[is_post] = world.items.rows.author[known] != NOBODY
    if feed and is_post.any():
        posts, own = items[is_post], scores[is_post]
        as_posts = feed.score(context_for(world, query, query.now or world.now), posts).scores
        level = own[~np.isnan(own)] if not np.isnan(own).all() else scored.scores
        as_posts = as_posts - as_posts.mean() + (level.mean() if len(level) else 0)
        fitted = (posts < len(world.items.frame.rows)) & ~np.isnan(own) & (model is not None)
        scores[is_post] = np.where(fitted, (own + as_posts) / 2, as_posts)
    return scores


def blend(own: Array, given: Array, weight: float) -> Array:
    """The weighted mean of standard scores, as the two have unrelated scales. A NaN of `own` counts as average."""
    return (1 - weight) * _standardised(own) + weight * _standardised(given)


def best_first(scores: Array) -> tuple[Array, Array]:
    """The order, and the scores in it. Ties keep the order given, and NaNs follow last with the lowest score."""
    order = np.argsort(-scores, kind="stable")
    return order, np.nan_to_num(scores[order], nan=np.nanmin(scores, initial=0))


def _standardised(scores: Array) -> Array:
    known = scores[~np.isnan(scores)]
    if not len(known) or known.min() == known.max():
        return np.zeros(len(scores))
    return np.nan_to_num((scores - known.mean()) / known.std())
