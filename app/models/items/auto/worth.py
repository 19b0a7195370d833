"""Learning how much each kind of event says about a user's taste.

Two things tell a purchase from a view, whatever they are called. A deliberate act is rarer than a casual one, and its
item fits the rest of the user's history better. A kind's weight is the product of both, and the best kind has 1.
"""

import numpy as np

from app.data.event_kinds import INTEREST
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.arrays import link_matrix
from app.models.blend.sparse import Sparse
from app.models.items.auto.low_rank import LowRank
from app.models.items.feedback import EventWeights

SAMPLE = 500_000  # events, of whole users
RANK = 16
PSEUDO_EVENTS = 30
MOST_RARITY = 3.0
LEAST_WEIGHT = 0.05


def learn_worth(world: World, seed: int) -> EventWeights:
    events, rng = world.events.rows, np.random.default_rng(seed)
    acts = (world.semantics.meaning[events.kind] == INTEREST) & (events.weight > 0)
    chosen = rng.random(len(world.users)) * np.count_nonzero(acts) < SAMPLE
    events = events[acts & chosen[events.user]]
    counts = np.bincount(events.kind)
    units = np.exp(np.bincount(events.kind, np.log(events.weight.clip(1e-6))) / np.maximum(counts, 1))
    weights, kinds = np.ones(len(counts), np.float32), np.flatnonzero(counts)
    if len(kinds) > 1:
        worth = np.minimum((counts.max() / counts[kinds]) ** 0.5, MOST_RARITY) * _coherence(events, rng, seed)[kinds]
        weights[kinds] = np.maximum(worth / worth.max(), LEAST_WEIGHT)
    return EventWeights(weights, units.astype(np.float32), _top_rating(world))


def _top_rating(world: World) -> float:
    values, scale = world.ratings.rows.value, world.scale
    top = np.quantile(values, 0.995, method="higher") if len(values) else scale.high
    return float(np.clip((top - scale.low) / (scale.high - scale.low), 0, 1))


def _coherence(events: Rows, rng: np.random.Generator, seed: int) -> Array:
    """For each kind, how well its items fit the same user's other items, in a space that other users' events span."""
    baskets = Sparse.from_scipy(link_matrix(events.user, events.item, (events.user.max() + 1, events.item.max() + 1)))
    tried = rng.random(len(baskets)) < 0.5
    vectors = LowRank.fit(baskets.where(~tried[baskets.owners]), baskets.width, RANK, seed).vectors
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    vectors -= vectors[baskets.ids].mean(axis=0)
    trials, size = events[(tried & (baskets.lengths > 1))[events.user]], events.kind.max() + 1
    own, others = vectors[trials.item], baskets.lengths[trials.user] - 1
    fits = np.einsum("ij,ij->i", own, baskets.embed(vectors)[trials.user] - own) / others
    usual = max(fits.sum() / max(len(fits), 1), 0)
    totals, counts = np.bincount(trials.kind, fits, size), np.bincount(trials.kind, minlength=size)
    noise = np.sqrt(fits @ fits) / max(len(fits), 1) + 1e-6  # A smaller fit cannot be told from none.
    return np.maximum((totals + usual * PSEUDO_EVENTS) / (counts + PSEUDO_EVENTS), noise)
