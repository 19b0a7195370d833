"""Do walks over shared items find friends better than walks over ties alone (Symeonidis & Perentis, 2014)?

NDCG@10 on Last.fm with a random fifth of the friendships hidden, as a mean over several splits. The published cKatz
walks over ties and items, with no balancing. The `ckatz` that Kith serves adds tags, balances its links, and chooses
its weight without seeing the hidden ties. A short list is not filled up.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from app.data.world import World
from app.models import katz
from app.models.base import Recommender, RecQuery, Scored, Training
from app.models.friends.overlap import BETA
from app.models.friends.registry import MODELS
from app.models.shortlist import shortlist
from benchmarks.harness import parser_with_data, print_table, split_for
from benchmarks.metrics import TOP, ndcg
from benchmarks.splits import Split
from tests.worlds import make_world

WEIGHTS = (1.0, 0.3, 0.15, 0.05)


def served(model: Recommender, world: World, user: int) -> Scored:
    return model.recommend(world, RecQuery(user))


def published(graph: katz.Graph, weight: float, world: World, user: int) -> Scored:
    hop = katz.first_hop(world, user, world.events.of("user", user).item)
    scores = graph.walks(user, hop, closed=katz.closed_users(world), beta=BETA, weight=weight)
    return shortlist(scores, own=hop[katz.USERS].ids)


def methods(world: World) -> Iterator[tuple[str, Callable[[int], Scored]]]:
    yield "Katz, ties alone", partial(served, MODELS["katz"].fit(world, Training()), world)
    untagged = world.with_tables(tags=world.tags.where(np.zeros(len(world.tags), bool)))
    plays = world.events.rows
    graph = katz.Graph.build(katz.tie_blocks(world) | katz.item_blocks(untagged, plays.user, plays.item))
    for weight in WEIGHTS:
        yield f"cKatz as published, items at weight {weight:g}", partial(published, graph, weight, untagged)
    yield "`ckatz` as served", partial(served, MODELS["ckatz"].fit(world, Training()), world)


def measure(split: Split) -> dict[str, float]:
    records = {kind: json.loads(rows.to_json(orient="records")) for kind, rows in split.known.items()}
    world = make_world(**records | {"event_kinds": [{"id": "play", "public": True}]})  # Last.fm shows what users play.
    users = {name: world.users.number(name) for name in split.truth["query"].unique()}
    return {
        method: ndcg({name: world.users.names(find(user).best(TOP).ids) for name, user in users.items()}, split.truth)
        for method, find in methods(world)
    }


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()
    runs = [measure(split_for(arguments.data, "friends/lastfm", seed + 1)) for seed in range(arguments.splits)]
    figures = {method: np.array([run[method] for run in runs]) for method in runs[0]}
    plain = next(iter(figures.values())).mean()
    rows = (
        [method, f"{each.mean():.3f}", f"{each.min():.3f}–{each.max():.3f}", f"{each.mean() / plain - 1:+.0%}"]
        for method, each in figures.items()
    )
    print_table(["Method", "NDCG@10", "Range", "Against Katz"], rows)


if __name__ == "__main__":
    main()
