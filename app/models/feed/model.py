"""The feed's ranker: a linear model of the log-odds that a reader engages with a post."""

from dataclasses import dataclass, field

import numpy as np

from app.data.live_counts import HOUR
from app.data.rows import Array
from app.models.base import Score, Scored
from app.models.feed.candidates import Context
from app.models.feed.content import Content
from app.models.feed.features import DEFAULT_WEIGHTS, post_features
from app.models.feed.sorted_sets import are_in

DEFAULT_RECENT_HOURS = 72.0
"""Long enough for a reader who was away for a weekend."""


@dataclass(frozen=True, eq=False)
class FeedRanker:
    """With no arguments, it is the ranker of an app that has no data yet."""

    weights: Array = field(default_factory=lambda: np.array(list(DEFAULT_WEIGHTS.values()), np.float32))
    recent_hours: float = DEFAULT_RECENT_HOURS
    """Up to this age, a post from the reader's network has a claim to the network's share of a page."""
    content: Content | None = None
    scores: tuple[Score, ...] = ()

    def score(self, context: Context, posts: Array) -> Scored:
        return Scored(posts, self.weights @ post_features(context, self.content, posts))

    def recent_from_network(self, context: Context, posts: Array) -> Array:
        """The recent ones among `posts` by people whom the reader follows, or in the reader's communities."""
        items, reader = context.world.items.rows, context.reader
        posts = posts[np.abs(context.now - items.at[posts]) <= self.recent_hours * HOUR]
        return posts[are_in(items.author[posts], reader.followed) | are_in(items.community[posts], reader.communities)]
