"""Learning how much each kind of event says about a user's taste.

Two things tell a purchase from a view, whatever they are called. A deliberate act is rarer than a casual one, and its
item fits the rest of the user's history better. A kind's weight is the product of both, and the best kind has 1.
"""

import numpy as np
from scipy.sparse import csr_array

from app.data.kinds import BUILT_IN_TERMS
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.items.feedback import Worth

SAMPLE = 200_000  # events, of whole users
TRIALS = 4000  # of one kind
KINDS = 32  # the most frequent, which are measured; the others count as the most frequent does
PSEUDO_TRIALS = 30
MOST_RARITY = 3.0
LEAST_WEIGHT = 0.02


def learn_worth(world: World, seed: int) -> Worth:
    ratings, events, rng = world.ratings.rows.value, world.events.rows, np.random.default_rng(seed)
    top = np.quantile(ratings, 0.995, method="higher") if len(ratings) else world.scale.high
    top_rating = float(np.clip((top - world.scale.low) / (world.scale.high - world.scale.low), 0, 1))
    acts = (events.kind >= len(BUILT_IN_TERMS)) & (events.weight > 0)
    chosen = rng.random(len(world.users)) * np.count_nonzero(acts) < SAMPLE
    events = events[acts & chosen[events.user]]
    counts = np.bincount(events.kind)
    kinds = np.argsort(-counts, kind="stable")[: min(KINDS, np.count_nonzero(counts))]
    weights, units = np.ones((2, len(counts)), np.float32)
    units[kinds] = [np.median(events.weight[events.kind == kind]) for kind in kinds]
    if len(kinds) > 1:
        worth = np.minimum((counts.max() / counts[kinds]) ** 0.5, MOST_RARITY) * _coherence(events, kinds, rng)
        worth = np.maximum(worth / worth.max(), LEAST_WEIGHT)
        weights[counts > 0], weights[kinds] = worth[0], worth
    return Worth(weights, units, top_rating)


def _coherence(events: Rows, kinds: Array, rng: np.random.Generator) -> Array:
    """For each kind, how much more its items resemble another item of the same user than one of anybody's."""
    fans = csr_array((np.ones(len(events), bool), (events.item, events.user))).astype(np.float32)
    sizes = fans.sum(axis=1)

    def likeness(first: Array, second: Array) -> Array:
        """The cosine of two events' items, without the first one's user if they are the same."""
        one, other = events[first], events[second]
        shared = fans[one.item].multiply(fans[other.item]).sum(axis=1) - (one.user == other.user)
        return shared / np.sqrt(sizes[one.item] * sizes[other.item])

    lifts, trials = np.zeros((2, len(kinds)))
    for place, kind in enumerate(kinds):
        own = rng.choice(np.flatnonzero(events.kind == kind), TRIALS)
        first, end = (events.user.searchsorted(events.user[own], side) for side in ("left", "right"))
        near, far = rng.integers(first, end), rng.integers(len(events), size=TRIALS)
        fair = (events.item[near] != events.item[own]) & (events.item[far] != events.item[own])
        if fair.any():
            lifts[place] = max(np.mean(likeness(own[fair], near[fair]) - likeness(own[fair], far[fair])), 0)
            trials[place] = len(np.unique(own[fair]))
    usual = lifts @ trials / max(trials.sum(), 1)
    return (lifts * trials + usual * PSEUDO_TRIALS) / (trials + PSEUDO_TRIALS) + 0.1 * usual + 0.002
