"""Short ways to write ties and to read a model's answer."""

from app.models.base import RecQuery, Training
from app.models.friends.registry import MODELS


def ties(*pairs, kind="friend", **fields):
    """`ties("ab", ("ana", "ben"), (1, 2))`."""
    return [{"source": str(source), "target": str(target), "kind": kind, **fields} for source, target in pairs]


def fit(name, world):
    return MODELS[name].fit(world.for_training(), Training())


def scores(model, world, user):
    """By id, best first."""
    found = model.recommend(world, RecQuery(world.users.number(user))).best(10_000)
    return dict(zip(world.users.names(found.ids), found.scores.tolist(), strict=True))


def top(model, world, user, count=5):
    return list(scores(model, world, user))[:count]
