"""Every rating model's error and coverage on ratings that were hidden from it."""

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Score, Training
from app.models.blend.metrics import COLD_UNDER
from app.models.ratings.reading import clipped
from app.models.ratings.registry import MODELS

MIN_RATINGS = 50
HIDDEN_SHARE = 0.2
MAX_CASES = 2_000  # of each group


def evaluate(world: World, training: Training) -> list[Score]:
    """Hides a random fifth of the ratings, and asks about a sample of them and a sample of the cold users' ones."""
    world = world.for_training()
    if len(world.ratings) < MIN_RATINGS:
        return []
    rng = np.random.default_rng(training.seed)
    order = rng.permutation(len(world.ratings))[: int(HIDDEN_SHARE * len(world.ratings))]
    hidden, kept = world.ratings.rows[order], np.ones(len(world.ratings), bool)
    kept[order] = False
    known = world.with_tables(ratings=world.ratings.where(kept))
    cold = known.ratings.counts("user", hidden.user) < COLD_UNDER
    groups = {"all": hidden[:MAX_CASES], "cold": hidden[cold][:MAX_CASES]}
    scores = []
    for name, spec in MODELS.items():
        model = spec.fit(known, training)
        for group, cases in groups.items():
            if len(cases):
                errors = model.predict(known, cases.user, cases.item).values - clipped(world.scale, cases.value)
                scores.append(Score("ratings", name, group, len(cases), measure(errors)))
    return scores


def measure(errors: Array) -> dict[str, float]:
    """NaN is a pair without a prediction. RMSE and MAE are over the others, and are left out if there are none."""
    made = errors[~np.isnan(errors)]
    figures = {"rmse": float(np.sqrt(np.mean(made**2))), "mae": float(np.abs(made).mean())} if len(made) else {}
    return figures | {"coverage": len(made) / len(errors)}
