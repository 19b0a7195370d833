"""The feed's ranker: a linear model of the log-odds that a reader engages with a post."""

from dataclasses import dataclass, field

import numpy as np

from app.data.live_counts import HOUR
from app.data.rows import Array
from app.data.world import World
from app.models.base import Score, Scored
from app.models.feed.candidates import Context
from app.models.feed.content import Content
from app.models.feed.features import DEFAULT_WEIGHTS, NETWORK_FLAGS, post_features
from app.models.feed.index import feed_index

DEFAULT_RECENT_HOURS = 72.0
"""Long enough for a reader who was away for a weekend."""
OLD_NETWORK_SHARE = 0.25
"""How much of its network's weight a post keeps once it is not recent. With all, it would crowd out discovery."""
_NETWORK_SHARES = np.array([OLD_NETWORK_SHARE, 1], np.float32)


@dataclass(frozen=True, eq=False)
class FeedRanker:
    """With no arguments, it is the ranker of an app that has no data yet."""

    weights: Array = field(default_factory=lambda: np.array(list(DEFAULT_WEIGHTS.values()), np.float32))
    recent_hours: float = DEFAULT_RECENT_HOURS
    """Up to this age, a post from the reader's network has a claim to the network's share of a page."""
    content: Content | None = None
    scores: tuple[Score, ...] = ()

    def score(self, context: Context, posts: Array) -> Scored:
        features = post_features(context, self.content, posts)
        features[NETWORK_FLAGS] *= _NETWORK_SHARES.take(self.are_recent(context, posts))
        return Scored(posts, self.weights @ features)

    def are_recent(self, context: Context, posts: Array) -> Array:
        return np.abs(context.now - context.world.items.rows.at.take(posts)) <= self.recent_hours * HOUR

    def warm_up(self, world: World) -> None:
        """Build the index before a request needs it, in an app that has posts."""
        if self.content:
            feed_index(world, world.now)
