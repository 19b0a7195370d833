"""Training examples for the feed: history is replayed, and at sampled engagements the feed of that moment is rebuilt.

The replay fills the same index and computes the same features as serving, from earlier records alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.fields import NOBODY
from app.data.live_counts import LiveCounts
from app.data.positives import ITEM_SOURCES, snapshot_positives, split_keys
from app.data.rows import Array, Rows, concatenate
from app.data.world import World
from app.models.feed.candidates import Context
from app.models.feed.content import Content
from app.models.feed.features import post_features
from app.models.feed.index import INDEXED_ENGAGEMENTS, FeedIndex, indexed_fields
from app.models.feed.reader import past_reader

CASES = 2000
"""Enough for a dozen weights, and replayed in about a second."""
DRAWN_FROM = 100_000  # the latest engagements with posts
CASES_PER_USER = 30
FEWEST_MINUTES = 50
"""Engagements in fewer distinct minutes bear the times of a few imports, which say nothing about age."""


@dataclass(frozen=True, eq=False)
class Example:
    """The candidates of a reader's feed just before they engaged with `post`, which need not be among them."""

    post: int
    candidates: Array
    features: Array  # (FEATURES, candidates)

    @property
    def chosen(self) -> Array:
        return self.candidates == self.post


def latest_positives(world: World) -> Rows:
    """The snapshot's latest dated positives on any item, oldest first."""
    kept = Rows(pair=np.empty(0, np.int64), at=np.empty(0), public_at=np.empty(0))
    for block in snapshot_positives(world, ITEM_SOURCES):
        kept = concatenate([kept, block[np.isfinite(block.at)]])
        if len(kept) > 2 * INDEXED_ENGAGEMENTS:
            kept = kept[np.argpartition(kept.at, -INDEXED_ENGAGEMENTS)[-INDEXED_ENGAGEMENTS:]]
    return kept[np.argsort(kept.at, kind="stable")[-INDEXED_ENGAGEMENTS:]]


def sample_cases(world: World, positives: Rows, seed: int) -> Rows:
    """Engagements with others' dated posts, oldest first: `user`, `post`, `at` and the post's `age` in seconds."""
    users, posts = split_keys(positives.pair)
    authors, age = world.items.rows.author[posts], positives.at - world.items.rows.at[posts]
    cases = Rows(user=users, post=posts, at=positives.at, age=age)
    cases = cases[(authors != NOBODY) & (authors != users) & (age > 0) & np.isfinite(age)][-DRAWN_FROM:]
    if len(np.unique(cases.at // 60)) < FEWEST_MINUTES:
        return cases[:0]
    shuffled = np.random.default_rng(seed).permutation(len(cases))
    by_user = np.argsort(cases.user[shuffled], kind="stable")
    sorted_users = cases.user[shuffled[by_user]]
    rank_for_user = np.arange(len(cases)) - sorted_users.searchsorted(sorted_users)
    return cases[np.sort(shuffled[np.sort(by_user[rank_for_user < CASES_PER_USER])[:CASES]])]


def replay(world: World, positives: Rows, cases: Rows, content: Content | None) -> Iterator[Example]:
    """An example for each case."""
    items = world.items.rows
    posts = indexed_fields(items, items.n[items.author != NOBODY])
    posts = posts[np.argsort(posts.at, kind="stable")]
    index = FeedIndex(LiveCounts(float(cases.at[0])))
    posts_added = positives_added = 0
    for user, post, now in zip(cases.user.tolist(), cases.post.tolist(), cases.at.tolist(), strict=True):
        posts_due, positives_due = posts.at.searchsorted(now), positives.at.searchsorted(now)
        if posts_due > posts_added:
            index.update_posts(posts[posts_added:posts_due])
        if positives_due > positives_added:
            due = positives[positives_added:positives_due]
            index.counts.add(due, np.ones(len(due), np.int8))
            index.read_journal(world, now)
        posts_added, positives_added = posts_due, positives_due

        context = Context(world, index, past_reader(world, user, now), now)
        candidates = context.candidates(None, context.reader.consumed)
        yield Example(post, candidates, post_features(context, content, candidates))
