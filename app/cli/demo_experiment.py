"""The demo's experiment: two weeks of lists and clicks by simulated visitors, counted as the API would count them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import orjson

from app.data.fields import DAY
from app.data.kinds import EVENTS, SCENARIOS
from app.lists.experiments import ARMS, experiment_of
from app.serving.attribution import cell_of
from app.store import results
from app.store.batch import Batch
from app.store.log import Write
from app.store.numbering import Numbering
from app.store.replies import Retry
from app.store.writes import save

SCENARIO, ROUTE = "simulated-home", "recommendations/items"
TRIED = [
    {"name": "popular", "share": 0.5, "parameters": {"model": "popular"}},
    {"name": "personal", "share": 0.5, "parameters": {}},
]
CLICK_RATES = (0.10, 0.115)
"""Invented, and close enough that two weeks do not settle it."""
VISITS, DAYS = 6000, 14


def load_experiment(write: Write, numbering: Numbering, users: Sequence[str], books: Sequence[str], now: float) -> None:
    """Each visit draws one of these pairs. Its user gets a list, and may click its book."""
    scenario = {"id": [SCENARIO], "route": [ROUTE], "parameters": [{"type": "book"}], "arms": [TRIED]}
    save(write, numbering, Batch(SCENARIOS, scenario))
    experiment, rng = experiment_of(SCENARIO, ROUTE, orjson.dumps(TRIED).decode()), np.random.default_rng(0)
    lists, clicks = Counter[results.Cell](), []
    for pair, at in zip(rng.integers(len(users), size=VISITS), now - DAYS * DAY * rng.random(VISITS), strict=True):
        arm = experiment.assign(users[pair])
        cell = cell_of(experiment.id, arm, int(at * 10**6), users[pair])
        lists[cell] += 1
        if rng.random() < CLICK_RATES[arm]:
            clicks.append((users[pair], books[pair], "click", at, results.Credit(*cell, "click", 1.0)))
    definition = experiment.id, SCENARIO, ROUTE, ARMS.dump_json(experiment.arms).decode()
    results.add_lists(write.db, Retry(SCENARIO.encode(), b""), [definition], lists)
    columns = zip(("user", "item", "kind", "at", "credit"), map(list, zip(*clicks, strict=True)), strict=True)
    save(write, numbering, Batch(EVENTS, dict(columns)))
