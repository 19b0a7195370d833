"""A small world with known right answers: two circles of friends, each with a taste of its own."""

import random

SIZE, PICKS = 40, 15
TASTES = ("jazz", "punk")
ANA = "jazz-fan-0"
ITEMS, FRIENDS, CLUBS = (f"recommendations/{kind}" for kind in ("items", "friends", "communities"))


def settle(service):
    """Each fan rates and joins a random part of what is theirs, dislikes the flop, and has four friends on a ring."""
    rng = random.Random(0)
    for taste in TASTES:
        fans = [f"{taste}-fan-{k}" for k in range(SIZE)]
        records, clubs = ([f"{taste}-{what}{k}" for k in range(SIZE)] for what in ("", "club-"))
        service.write("items", *({"id": id_, "title": f"{taste} record", "categories": [taste]} for id_ in records))
        service.write("communities", *({"id": club, "description": f"all about {taste}"} for club in clubs))
        liked = [{"user": fan, "item": item, "value": 5} for fan in fans for item in rng.sample(records, PICKS)]
        service.write("ratings", *liked, *({"user": fan, "item": "flop", "value": 1} for fan in fans))
        service.write("memberships", *({"user": f, "community": c} for f in fans for c in rng.sample(clubs, PICKS)))
        service.write("edges", *(edge(fans[k], fans[k - step]) for k in range(SIZE) for step in (1, 2)))
    service.refresh()
    return service


def edge(source, target, kind="friend"):
    return {"source": source, "target": target, "kind": kind}


def rating(user, item, value=5, **fields):
    return {"user": user, "item": item, "value": value, **fields}


def mostly(taste, ids):
    return bool(ids) and sum(name.startswith(taste) for name in ids) >= 0.8 * len(ids)
