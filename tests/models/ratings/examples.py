"""Small worlds whose right answers are known."""

import numpy as np

from app.models.base import Training
from app.models.ratings.registry import MODELS
from tests.worlds import make_world

TEXTBOOK = {
    "u1": {"a": 5, "b": 3, "c": 4},
    "u2": {"a": 4, "b": 2, "c": 5, "d": 5},
    "u3": {"a": 1, "b": 5, "c": 2, "d": 2},
    "u4": {"a": 5, "b": 2, "c": 3, "d": 4},
}
WEB_OF_TRUST = "s a .9, s b .9, s c .4, a x .8, b x .6, b y .5, c x 1, x z .7, y z 1"


def ratings(table):
    return [{"user": user, "item": item, "value": value} for user, row in table.items() for item, value in row.items()]


def ties(text, kind="trust"):
    """`ties("a b .5, b c")`: source, target and, if it is not 1, the weight."""
    parts = [(*tie.split(), 1)[:3] for tie in text.split(",")]
    return [{"source": a, "target": b, "kind": kind, "weight": float(weight)} for a, b, weight in parts]


def fit(name, world):
    return MODELS[name].fit(world.for_training(), Training())


def ask(model, world, *pairs):
    users, items = zip(*pairs, strict=True)
    return model.predict(world, world.users.numbers(users), world.items.numbers(items))


def value(model, world, user, item):
    return ask(model, world, (user, item)).values[0]


def two_camps(size=60, picks=24, seed=0):
    """Records, and hidden ratings. Users like the items of their parity and trust their camp; a third are erratic."""
    rng, rows = np.random.default_rng(seed), []
    for user in range(size):
        for item in rng.choice(size, picks, replace=False):
            liking = 3 + (1 if (user + item) % 2 == 0 else -1) + rng.normal(0, 1.5 if user % 3 == 0 else 0.3)
            rows.append({"user": f"u{user}", "item": f"i{item}", "value": float(np.clip(round(liking), 1, 5))})
    edges = ties(",".join(f"u{user} u{(user + step) % size}" for user in range(size) for step in (2, 4, 10)), "friend")
    return {"ratings": [row for k, row in enumerate(rows) if k % 6], "edges": edges}, rows[::6]


def errors(model, world, hidden):
    made = ask(model, world, *((row["user"], row["item"]) for row in hidden))
    return made.values - [row["value"] for row in hidden], made.confidence


def rmse(differences):
    return np.sqrt(np.nanmean(differences**2))


def camps_world(**changes):
    return make_world(**two_camps()[0] | changes)
