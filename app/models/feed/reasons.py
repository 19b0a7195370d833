"""Why a post is in a feed: the ranker's own features, in words. None tells of another user's private act."""

import math
from collections.abc import Iterator

import numpy as np

from app.data.rows import Array
from app.data.world import CLOSED, UNSUGGESTED
from app.models.base import Reason
from app.models.feed.candidates import Context
from app.models.feed.features import FEATURES, post_features
from app.models.feed.model import FeedRanker
from app.models.feed.sorted_sets import are_in
from app.models.items.feedback import FEWEST_USERS
from app.models.phrases import counted_ties, titles

NAMED_USERS = 10
# The least value of a feature that is worth a reason.
TRENDING_FROM = math.log1p(3)  # Three users just now, or twenty a day ago.
NEIGHBOURS_FROM = math.log1p(1.5)  # Two users.
COSINE_FROM = 0.3


def explain(ranker: FeedRanker, context: Context, posts: Array) -> list[list[Reason]]:
    reasons = []
    for post, values in zip(posts.tolist(), post_features(context, ranker.content, posts).T.tolist(), strict=True):
        features = dict(zip(FEATURES, values, strict=True))
        found = [*_from_network(context, post, features), *_from_engagement(features)]
        reasons.append(found or list(_for_anyone(ranker, context, post)))
    return reasons


def _from_network(context: Context, post: int, features: dict[str, float]) -> Iterator[Reason]:
    """The ties of a CLOSED user appear in no reason, an undiscoverable user is not named, nor is a hidden community."""
    world, reader = context.world, context.reader
    author, community = world.items.rows.author[[post]], world.items.rows.community[[post]]
    open_ties = len(reader.followed) and not world.flags[reader.user] & CLOSED
    if features["followed"] and open_ties and not world.flags[author] & CLOSED:
        text = "From a friend" if features["friend"] else "From someone you follow"
        yield Reason("from_followed", text, _names(context, author))
    if features["community"] and world.communities.rows.hidden[community]:
        yield Reason("from_community", "Posted in one of your communities", [])
    elif features["community"]:
        (name,) = titles(world.communities, "name", community)
        yield Reason("from_community", f"Posted in {name}", world.communities.names(community))
    if features["endorsements"] and open_ties:
        users, posts = context.endorsements
        users = users[posts == post]
        who = counted_ties(len(users), mutual=bool(are_in(users, reader.friends).all()))
        yield Reason("followed_engaged", f"{who} engaged with this", _names(context, users))


def _from_engagement(features: dict[str, float]) -> Iterator[Reason]:
    if features["author_affinity"] and not features["followed"]:
        yield Reason("same_author", "You engaged with another post by this author", [])
    if max(features["words"], features["vector"]) >= COSINE_FROM:
        yield Reason("similar_content", "Similar to what you engaged with lately", [])
    if features["neighbours"] >= NEIGHBOURS_FROM:
        yield Reason("similar_users", "People with your taste engaged with this", [])
    if features["trending"] >= TRENDING_FROM:
        yield Reason("trending", "Trending now", [])


def _for_anyone(ranker: FeedRanker, context: Context, post: int) -> Iterator[Reason]:
    if context.index.counts.total(np.array([post])) >= FEWEST_USERS:
        yield Reason("popular", "Other people engaged with this", [])
    elif ranker.are_recent(context, np.array([post])):
        yield Reason("new", "Posted recently", [])


def _names(context: Context, users: Array) -> list[str]:
    return context.world.users.names(users[context.world.flags[users] & UNSUGGESTED == 0][:NAMED_USERS])
