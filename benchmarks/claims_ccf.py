"""Chen, Zhang & Chang (2008) report that CCF recalls twice as many hidden memberships as members-only PLSA, on Orkut.

This measures both models' recall in the top 20, as Kith serves them and with two of the paper's choices put back:
every membership is paired with the words, and P(c) is uniform.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from app.data.world import World
from app.models.base import Recommender, RecQuery, Training
from app.models.communities.ccf import fit_ccf, fit_plsa
from app.models.communities.popular import fit_popular
from app.models.communities.topics import Topics
from benchmarks.harness import parser_with_data, print_table, split_for
from tests.worlds import make_world

TOP = 20
SEEDS = (1, 2, 3)


def recall(world: World, model: Recommender, truth: pd.DataFrame) -> float:
    hits = []
    for user, hidden in zip(world.users.numbers(truth["query"]), world.communities.numbers(truth.target), strict=True):
        found = model.recommend(world, RecQuery(int(user)))
        unjoined = ~np.isin(found.ids, world.memberships.of("user", user).community)
        hits.append(hidden in found.where(unjoined).best(TOP).ids)
    return float(np.mean(hits))


def uniform(topics: Topics) -> Topics:
    return replace(topics, sizes=np.ones_like(topics.sizes))


def measure(data: Path, name: str, seed: int) -> list[float]:
    split, training = split_for(data, f"communities/{name}", seed), Training(seed)
    world = make_world(**{kind: json.loads(rows.to_json(orient="records")) for kind, rows in split.known.items()})
    plsa = fit_plsa(world, training)
    served = fit_ccf(world, training), plsa
    published = uniform(fit_ccf(world, training, repeats=math.inf)), uniform(plsa)
    return [recall(world, model, split.truth) for model in (*served, *published, fit_popular(world, training))]


def rows(data: Path) -> Iterator[list[str]]:
    for name in ("meetup", "reddit"):
        *figures, popular = np.mean([measure(data, name, seed) for seed in SEEDS], axis=0)
        for form, (ccf, plsa) in (("as served", figures[:2]), ("the paper's choices", figures[2:])):
            yield [name, form, f"{ccf:.3f}", f"{plsa:.3f}", f"{ccf / plsa:.2f}", f"{popular:.3f}"]


if __name__ == "__main__":
    folder = parser_with_data(__doc__).parse_args().data
    print_table(["Set", "Form", "`ccf`", "`plsa`", "Ratio", "`popular`"], rows(folder))
