"""The features of a post for a reader, and their weights, in log-odds, in an app that has no data to learn from."""

import numba
import numpy as np

from app.data.live_counts import HOUR
from app.data.rows import Array
from app.models.feed.candidates import Context
from app.models.feed.content import Content
from app.models.feed.sorted_sets import are_in, counts_of

DEFAULT_WEIGHTS = {
    # Flags. A followed author's post of yesterday ranks with a stranger's that is an hour old.
    "followed": 2.0,
    "friend": 0.3,
    "community": 1.0,
    # ln(1 + a count), so a weight is the power of the count that the odds grow with.
    "author_affinity": 1.0,  # the author's items among those that the reader lately engaged with
    "author_aversion": -1.5,  # and among those that the reader disliked
    "endorsements": 0.8,  # followed users who engaged with the post in public
    "neighbours": 0.5,  # users of like taste who engaged with it
    "users": 0.2,  # all who did
    "trending": 0.6,  # the same, weighted by recency
    # ln(1 + age in this unit). The odds fall as age^-0.6 in the first day, then as age^-1.2, and faster after a month.
    "age_hours": -0.6,
    "age_days": -0.6,
    "age_months": -0.6,
    # Cosines with what the reader lately engaged with.
    "words": 2.0,
    "vector": 2.0,
}
FEATURES = tuple(DEFAULT_WEIGHTS)
NETWORK_FLAGS, _LOGGED, _COSINES = slice(3), slice(3, -2), slice(-2, None)
_TALLIES, _USERS, _AGES = map(FEATURES.index, ("author_affinity", "users", "age_hours"))
"""The first rows of three runs of features."""
OLDEST_HOURS = 100_000.0
"""The age of an undated post."""


def post_features(context: Context, content: Content | None, posts: Array) -> Array:
    """(FEATURES, posts)."""
    world, reader, counts, items = context.world, context.reader, context.index.counts, context.world.items.rows
    features = _features(
        posts,
        (items.author, items.community, items.at),
        (reader.followed, reader.friends, reader.communities),
        (reader.authors, reader.disliked_authors, context.endorsed, context.liked_by_neighbours),
        (counts.total(posts), counts.trending(posts, context.now)),
        context.now,
    )
    np.log1p(features[_LOGGED], out=features[_LOGGED])
    if content:
        features[_COSINES] = content.cosines(world, reader.engaged, posts)
    return features


@numba.njit(
    "f4[:, ::1](i4[::1], Tuple((i4[::1], i4[::1], f8[::1])), UniTuple(i4[::1], 3),"
    " UniTuple(UniTuple(i4[::1], 2), 4), UniTuple(f4[::1], 2), f8)",
    cache=True,
)
def _features(posts: Array, items: tuple, network: tuple, tallies: tuple, counts: tuple, now: float) -> Array:
    """Before the logarithms, and with cosines of 0."""
    all_authors, all_communities, all_times = items
    authors, communities, times = all_authors[posts], all_communities[posts], all_times[posts]
    users, trending = counts
    followed, friends, joined = network
    liked_authors, disliked_authors, endorsed, liked_by_neighbours = tallies
    features = np.zeros((len(FEATURES), len(posts)), np.float32)
    for row, flags in enumerate((are_in(authors, followed), are_in(authors, friends), are_in(communities, joined))):
        for k, flag in enumerate(flags):
            features[row, k] = flag
    pairs = (authors, liked_authors), (authors, disliked_authors), (posts, endorsed), (posts, liked_by_neighbours)
    for row, (numbers, tallied) in enumerate(pairs, _TALLIES):
        for k, count in enumerate(counts_of(numbers, *tallied)):
            features[row, k] = count
    for k, time in enumerate(times):
        # A date in the future counts as an age too, or it would keep a post on top.
        hours = min(abs(now - time) / HOUR, OLDEST_HOURS)
        features[_USERS, k], features[_USERS + 1, k] = users[k], trending[k]
        features[_AGES, k], features[_AGES + 1, k], features[_AGES + 2, k] = hours, hours / 24, hours / 720
    return features
