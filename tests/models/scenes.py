"""A world with known right answers: two scenes that share nothing, each with its fans, records and clubs."""

import numpy as np

from tests.worlds import NOW, make_world

SCENES = ("jazz", "punk")
SIZE, PICKS = 40, 14


def scene_records():
    rng = np.random.default_rng(0)
    records = {name: [] for name in ("items", "communities", "ratings", "edges", "memberships")}
    for scene in SCENES:
        for k in range(SIZE):
            fan = f"{scene}-fan-{k}"
            records["items"].append({"id": f"{scene}-{k}", "title": f"{scene} record", "categories": [scene]})
            records["communities"].append({"id": f"{scene}-club-{k}", "description": f"We talk about {scene}"})
            records["edges"] += [
                {"source": fan, "target": f"{scene}-fan-{(k + step) % SIZE}", "kind": "friend"} for step in (1, 2)
            ]
            for record, club in rng.permuted(np.tile(np.arange(SIZE), (2, 1)), axis=1).T[:PICKS].tolist():
                at = NOW - float(rng.integers(10**7))
                records["ratings"].append({"user": fan, "item": f"{scene}-{record}", "value": 4 + club % 2, "at": at})
                records["memberships"].append({"user": fan, "community": f"{scene}-club-{club}"})
    return records


def scene_world():
    return make_world(**scene_records())


def ranked(entities, scored, count=1000):
    return entities.names(scored.best(count).ids)


def share_of(scene, names):
    return np.mean([name.startswith(scene) for name in names]) if names else 0.0
