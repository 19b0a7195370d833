"""Learning how much each kind of event says about what a user wants.

Two things tell a purchase from a view, whatever they are called. A deliberate act is rarer than a casual one, and its
item fits the rest of the user's history better. A kind's weight is the product of both, and the best kind has 1.
"""

import numpy as np

from app.data.event_kinds import INTEREST
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.arrays import link_matrix
from app.models.blend.sparse import Sparse
from app.models.items.auto.signals.low_rank import decompose
from app.models.items.feedback import EventWeights

SAMPLE = 500_000  # events, of whole users
RANK = 16  # enough to tell broad tastes apart
PSEUDO_EVENTS = 30  # of the usual coherence, which are added to each kind's
MOST_RARITY = 3.0  # A kind that is a tenth as common as the commonest is deliberate enough.
LEAST_WEIGHT = 0.05  # No kind of interest is ignored.
LEAST_SPREAD = 0.1  # of the scale, where nearly all ratings are equal
NEARLY_ALL = 0.995


def learn_event_weights(world: World, seed: int) -> EventWeights:
    events, rng = world.events.rows, np.random.default_rng(seed)
    acts = (world.semantics.meaning[events.kind] == INTEREST) & (events.weight > 0)
    chosen = rng.random(len(world.users)) * np.count_nonzero(acts) < SAMPLE
    events = events[acts & chosen[events.user]]
    counts = np.bincount(events.kind)
    units = np.exp(np.bincount(events.kind, np.log(events.weight.clip(1e-6))) / np.maximum(counts, 1))
    weights, kinds = np.ones(len(counts), np.float32), np.flatnonzero(counts)
    if len(kinds) > 1:
        merits = np.minimum((counts.max() / counts[kinds]) ** 0.5, MOST_RARITY) * _coherence(events, rng, seed)[kinds]
        weights[kinds] = np.maximum(merits / merits.max(), LEAST_WEIGHT)
    return EventWeights(weights, units.astype(np.float32), *_rating_levels(world))


def _rating_levels(world: World) -> tuple[float, float, float]:
    """The top rating in use, the mean and the standard deviation, as fractions of the scale."""
    values, scale = world.ratings.rows.value, world.scale
    if not len(values):
        return 1.0, 1.0, 0.0
    fractions = np.clip((values - scale.low) / (scale.high - scale.low), 0, 1)
    top = np.quantile(fractions, NEARLY_ALL, method="higher")
    return float(top), float(fractions.mean()), max(float(fractions.std()), LEAST_SPREAD)


def _coherence(events: Rows, rng: np.random.Generator, seed: int) -> Array:
    """For each kind, how well its items fit the same user's other items, in a space that other users' events span."""
    user_items = Sparse.from_scipy(
        link_matrix(events.user, events.item, (events.user.max() + 1, events.item.max() + 1))
    )
    tried = rng.random(len(user_items)) < 0.5
    vectors = decompose(user_items.where(~tried[user_items.owners]), user_items.width, RANK, seed)[0]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    vectors -= vectors[user_items.ids].mean(axis=0)
    trials, size = events[(tried & (user_items.lengths > 1))[events.user]], events.kind.max() + 1
    own, others = vectors[trials.item], user_items.lengths[trials.user] - 1
    fits = np.einsum("ij,ij->i", own, user_items.embed(vectors)[trials.user] - own) / others
    usual = max(fits.sum() / max(len(fits), 1), 0)
    totals, counts = np.bincount(trials.kind, fits, size), np.bincount(trials.kind, minlength=size)
    noise = np.sqrt(fits @ fits) / max(len(fits), 1) + 1e-6  # A smaller fit cannot be told from none.
    return np.maximum((totals + usual * PSEUDO_EVENTS) / (counts + PSEUDO_EVENTS), noise)
