"""Short ways to write ties and to read a model's answer."""

from app.models.base import RecQuery, Training
from app.models.friends.candidates import Retrieved
from app.models.friends.registry import MODELS
from app.models.friends.signals import describe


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


def described(index, world, user, *others):
    """The signals and statistics of some candidates for a user."""
    found = Retrieved.around(world, world.users.numbers([user]), index)
    return describe(index, found, world.users.numbers(others)[None])
