"""The decided accounts that a classifier learns from, and which other accounts are enough like them to be judged.

Decisions on commenters say nothing of those who answer questions or only rate.
"""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.spam.calibration import MIN_TO_ACCUSE, MIN_TO_LEARN, draw_folds
from app.models.spam.minhash import NearCopyIndex, sketch
from app.models.spam.posts import WRITTEN, batches, post_counts, posts_of
from app.models.spam.profiles import with_profile
from app.models.spam.verdict import OK, SPAM, UNKNOWN

MAX_EXAMPLES = 5_000  # of each class, which keeps a fit to a few seconds
MAX_COPIES = 5  # spammers with the same text or link
MIN_ALIKE = 5  # examples with one kind of activity, for that kind to be covered


@dataclass(frozen=True, eq=False)
class Examples:
    users: Array  # (examples,)
    spam: Array  # (examples,)
    folds: Array  # (examples,)
    undecided: Array
    """The other active accounts, shuffled."""
    presumed: bool
    """Moderators have cleared too few, and random accounts stand in for the honest ones."""
    post_kinds: tuple[int, ...]
    """The kinds of post that are covered."""
    alike: Array  # (users,) most of the user's activity is of kinds that are covered
    like_spammers: Array  # (users,) some of it is of a kind that spammers were seen to have
    matched: Array  # (users,) all of it is of kinds that cleared accounts were seen to have
    mostly_writes: Array  # (users,) posts are at least half of it


def choose_examples(world: World, decided: Array, seed: int) -> Examples | None:
    """None if there are too few of either class."""
    rng, activities = np.random.default_rng(seed), _count_activities(world)
    active = activities.any(axis=1)
    spammers, cleared, undecided = (
        rng.permutation(np.flatnonzero(active & (decided == verdict))) for verdict in (SPAM, OK, UNKNOWN)
    )
    spammers, cleared, presumed = _thin_waves(world, spammers), cleared[:MAX_EXAMPLES], len(cleared) < MIN_TO_LEARN
    if presumed:
        cleared = np.append(cleared, undecided[: min(5 * len(spammers), len(undecided) // 2, MAX_EXAMPLES)])
    if min(len(spammers), len(cleared)) < MIN_TO_LEARN:
        return None
    users = np.append(spammers, cleared)
    spam = np.arange(len(users)) < len(spammers)
    by_spammers, by_cleared = ((activities[among] > 0).sum(axis=0) >= MIN_ALIKE for among in (spammers, cleared))
    covered = by_spammers | by_cleared
    return Examples(
        users,
        spam,
        draw_folds(spam, seed),
        undecided[~np.isin(undecided, users)],
        presumed,
        post_kinds=tuple(kind for kind in WRITTEN if covered[kind]),
        alike=activities[:, covered].sum(axis=1) > activities[:, ~covered].sum(axis=1),
        like_spammers=activities[:, by_spammers].sum(axis=1) > 0,
        matched=activities[:, ~by_cleared].sum(axis=1) == 0,
        mostly_writes=2 * activities[:, WRITTEN].sum(axis=1) >= activities.sum(axis=1),
    )


def _count_activities(world: World) -> Array:
    """(users, activities) counts of each WRITTEN kind of post, of acts on items, of ties, and of a bare profile."""
    users = world.users.rows.n
    on_items = sum(table.counts("user", users) for table in (world.ratings, world.events, world.tags))
    ties = world.edges.counts("source", users) + world.edges.counts("target", users)
    counts = np.column_stack([*post_counts(world, users), on_items, ties, np.zeros(len(users), int)])
    counts[with_profile(world, np.flatnonzero(~counts.any(axis=1))), -1] = 1
    return counts * world.users.rows.present[:, None]


def _thin_waves(world: World, spammers: Array) -> Array:
    """Up to MAX_EXAMPLES of them, with few whose latest post is the same.

    One decision on a wave would otherwise outweigh all others, and the classifier would know that wave alone.
    """
    spammers = spammers[: 2 * MAX_EXAMPLES]
    latest = [""] * len(spammers)
    for batch in batches(np.arange(len(spammers))):
        posts, texts = posts_of(world, spammers[batch])
        for owner, first in zip(*np.unique(posts.owner, return_index=True), strict=True):
            latest[batch[owner]] = texts[first]
    sketches, index = sketch(latest), NearCopyIndex(len(latest))
    index.extend(sketches.signature)
    links = sketches.links[:, 0]
    by_text = np.where(sketches.letters > 0, index.clusters(), len(latest) + np.arange(len(latest)))
    earlier_copies = np.maximum(_earlier_equals(by_text), _earlier_equals(links) * (links != 0))
    kept = max(np.count_nonzero(earlier_copies < MAX_COPIES), MIN_TO_ACCUSE)
    return spammers[np.sort(np.argsort(earlier_copies, kind="stable")[: min(kept, MAX_EXAMPLES)])]


def _earlier_equals(keys: Array) -> Array:
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
