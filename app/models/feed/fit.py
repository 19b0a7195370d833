"""Learning the feed's weights, the rate of ageing among them, as a conditional logit (McFadden, 1974).

The model is the chance that a reader engages with one post rather than with the other candidates of that moment.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from app.data.fields import NOBODY
from app.data.live_counts import HOUR
from app.data.rows import Array
from app.data.world import World
from app.models.base import Score, Training
from app.models.blend.metrics import DISCOUNTS, TOP
from app.models.feed.content import Content
from app.models.feed.features import FEATURES
from app.models.feed.model import FeedRanker
from app.models.feed.replay import Example, latest_positives, replay, sample_cases

FEWEST_CASES = 100
HELD_OUT = 0.25  # of the cases, the latest
PRIOR_PRECISION = 4.0
"""Before any data, a weight is taken to be within about 0.5 of its default."""
LEAST_SHARE = 0.1
"""A weight keeps its default's sign and this share of its size. An app that never showed friends' posts, or old ones,
teaches little about them, and newer or better liked must never rank lower."""
RECENT_QUANTILE, RECENT_HOURS = 0.9, (24, 14 * 24)
"""A post is recent until the age by which posts have had this share of their engagement, within these bounds."""
BASELINES = {"newest": {"age_hours": -1}, "newest_followed": {"age_hours": -1, "followed": 100, "community": 100}}
"""Newest first, and the same with the reader's network before everybody else."""


def fit_feed(world: World, training: Training) -> FeedRanker:
    default = FeedRanker()
    if (world.items.rows.author == NOBODY).all():
        return default
    content, positives = Content.fit(world), latest_positives(world)
    cases = sample_cases(world, positives, training.seed)
    if len(cases) < FEWEST_CASES:
        return FeedRanker(content=content)
    examples = list(replay(world, positives, cases, content))
    split = round(len(examples) * (1 - HELD_OUT))
    rankings = {"auto": fit_weights(examples[:split]), "unlearned": default.weights}
    rankings |= {name: np.array([given.get(feature, 0) for feature in FEATURES]) for name, given in BASELINES.items()}
    scores = tuple(measure(name, weights, examples[split:]) for name, weights in rankings.items())
    recent_hours = np.clip(np.quantile(cases.age, RECENT_QUANTILE) / HOUR, *RECENT_HOURS)
    return FeedRanker(fit_weights(examples), float(recent_hours), content, scores)


def fit_weights(examples: Sequence[Example]) -> Array:
    """The most probable weights under a Gaussian prior around the defaults."""
    defaults = FeedRanker().weights
    examples = [example for example in examples if example.chosen.any()]
    if not examples:
        return defaults
    features = np.concatenate([example.features for example in examples], axis=1)  # (FEATURES, all candidates)
    lengths = np.array([len(example.candidates) for example in examples])
    starts = lengths.cumsum() - lengths
    chosen_sum = features[:, np.concatenate([example.chosen for example in examples])].sum(axis=1, dtype=np.float64)

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        logits = weights.astype(np.float32) @ features
        highest = np.maximum.reduceat(logits, starts)
        odds = np.exp(logits - highest.repeat(lengths))
        totals = np.add.reduceat(odds, starts)
        log_likelihood = weights @ chosen_sum - (highest + np.log(totals)).sum(dtype=np.float64)
        expected_sum = features @ (odds / totals.repeat(lengths))
        shift = weights - defaults
        return PRIOR_PRECISION / 2 * shift @ shift - log_likelihood, PRIOR_PRECISION * shift + expected_sum - chosen_sum

    bounds = [(least, None) if least > 0 else (None, least) for least in (LEAST_SHARE * defaults).tolist()]
    found = minimize(loss_and_gradient, defaults.astype(np.float64), jac=True, bounds=bounds, tol=1e-6)
    return found.x.astype(np.float32)


def measure(name: str, weights: Array, examples: Sequence[Example]) -> Score:
    """NDCG and recall of the top ten. A post that was no candidate is a miss, and it loses every tie."""
    gains = np.zeros(len(examples))
    for k, example in enumerate(examples):
        if example.chosen.any():
            logits = weights @ example.features
            rank = np.count_nonzero(logits >= logits[example.chosen]) - 1
            gains[k] = DISCOUNTS[rank] if rank < TOP else 0
    return Score("feed", name, "all", len(gains), {"ndcg": float(gains.mean()), "recall": float((gains > 0).mean())})
