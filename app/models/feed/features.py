"""The features of a post for a reader, and their weights, in log-odds, in an app that has no data to learn from."""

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
NETWORK_FLAGS = slice(3)
AGE_UNITS_HOURS = (1.0, 24.0, 720.0)
OLDEST_HOURS = 100_000.0
"""The age of an undated post."""


def post_features(context: Context, content: Content | None, posts: Array) -> Array:
    """(FEATURES, posts)."""
    world, reader, counts, items = context.world, context.reader, context.index.counts, context.world.items.rows
    authors = items.author[posts]
    # A date in the future counts as an age too, or it would keep a post on top.
    age_hours = np.minimum(np.abs(context.now - items.at[posts]) / HOUR, OLDEST_HOURS)
    flags = (
        are_in(authors, reader.followed),
        are_in(authors, reader.friends),
        are_in(items.community[posts], reader.communities),
    )
    amounts = (
        counts_of(authors, *reader.authors),
        counts_of(authors, *reader.disliked_authors),
        counts_of(posts, *context.endorsed),
        counts_of(posts, *context.liked_by_neighbours),
        counts.total(posts),
        counts.trending(posts, context.now),
        *(age_hours / unit for unit in AGE_UNITS_HOURS),
    )
    cosines = content.cosines(world, reader.engaged, posts) if content else np.zeros((2, len(posts)))
    features = np.array([*flags, *amounts, *cosines], np.float32)
    logged = features[len(flags) : -len(cosines)]
    np.log1p(logged, out=logged)
    return features
