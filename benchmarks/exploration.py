"""What `explore` gains and costs, on simulated visitors who get Kith's own lists.

A shop has 100 established items, which a visitor clicks with a chance of 2% to 8% when shown. Then 40 new ones arrive:
four are good (20%), and the rest poor (1%). Each visitor gets a list of ten, and one in ten also meets a random item by
search. An item is found once it is in the top ten of a list without exploration.
"""

import argparse
import time

import numpy as np

from app.data import pacing
from app.data.world import World
from app.lists import exploration
from app.lists.pipeline import recommended_page
from app.lists.request import ITEMS, Arrangement, ListRequest
from app.models.base import Recommender, RecQuery, Training
from app.models.registry import TASKS
from benchmarks.harness import print_table
from tests.worlds import make_world, write

ESTABLISHED, NEW, GOOD = 100, 40, 4
VISITS, VISITS_A_BATCH, SECONDS_A_VISIT = 4000, 20, 20
SEARCHING = 0.1
SHARES = (0, 0.05, 0.1, 0.3)


def shown(world: World, model: Recommender, now: float, explore: float) -> np.ndarray:
    request = ListRequest(ITEMS, RecQuery(now=now), 10, now, arrangement=Arrangement(explore=explore))
    return recommended_page(world, request, model).results.ids


def simulate(model_name: str, explore: float, good_count: int, seed: int) -> tuple[np.ndarray, float]:
    """The visit at which each good item was found, or VISITS; and the clicks for each list."""
    rng, exploration.rng = np.random.default_rng(seed).spawn(2)
    appeal = np.append(
        rng.uniform(0.02, 0.08, ESTABLISHED), rng.permutation([0.2] * good_count + [0.01] * (NEW - good_count))
    )
    start, good = time.time() - VISITS * SECONDS_A_VISIT, np.flatnonzero(appeal == 0.2)
    users, items = np.nonzero(rng.random((1500, ESTABLISHED)) < appeal[:ESTABLISHED])
    history = [
        {"user": f"u{user}", "item": f"i{item}", "kind": "click", "at": start - rng.random() * 30 * 86_400}
        for user, item in zip(users, items, strict=True)
    ]
    catalogue = [{"id": f"i{item}", "at": start - (item < ESTABLISHED) * 90 * 86_400} for item in range(len(appeal))]
    world = make_world(users=[{"id": f"v{k}"} for k in range(VISITS)], items=catalogue, events=history, now=start)
    model = TASKS["items"][model_name].fit(world, Training())
    found, clicks, events = np.full(good_count, VISITS), np.zeros(VISITS), []
    for visit in range(VISITS):
        now = start + visit * SECONDS_A_VISIT
        met = np.append(
            shown(world, model, now, explore), rng.integers(len(appeal), size=int(rng.random() < SEARCHING))
        )
        clicked = rng.random(len(met)) < appeal[met]
        clicks[visit] = clicked[:10].sum()
        for kind, numbers in (("impression", met), ("click", met[clicked])):
            events += [{"user": f"v{visit}", "item": f"i{item}", "kind": kind, "at": now} for item in numbers]
        if (visit + 1) % VISITS_A_BATCH == 0:
            write(world, "events", *events)
            events = []
            found[np.isin(good, shown(world, model, now, 0)) & (found == VISITS)] = visit + 1
    return found, clicks.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="trending")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    pacing.MAX_LAG_SECONDS = 0  # Simulated time runs far faster than the clock.
    rows = []
    for share in SHARES:
        found, clicks = zip(*(simulate(options.model, share, GOOD, seed) for seed in range(options.runs)), strict=True)
        in_vain = [simulate(options.model, share, 0, seed)[1] for seed in range(options.runs)]
        median = f"{np.median(found):,.0f}" if np.median(found) < VISITS else f"over {VISITS:,}"
        rows.append(
            [share, f"{np.less(found, VISITS).mean():.0%}", median, f"{np.mean(clicks):.3f}", f"{np.mean(in_vain):.3f}"]
        )
    print_table(["explore", "good items found", "median visits", "clicks a list", "if none is good"], rows)


if __name__ == "__main__":
    main()
