"""Filtered, boosted and batched lists, and pages with clicks, beside plain_service.py in one run. Needs wrk."""

import argparse
import json
import sys
from urllib.parse import urlencode

import numpy as np
import scipy.sparse as sp

from app import limits
from benchmarks.circles import as_csv, generate
from benchmarks.harness import print_table, timed
from benchmarks.load import ITEMS, Load
from benchmarks.service import Server, environment, running, scratch_folder, serve

ROUNDS = 3
LANGUAGES = ("de", "en", "fr", "ja", "pt")
HALF = "stock > 0 and price < 60"
HOME = {"filter": HALF, "boost": [{"if": "price < 20", "by": 1.5}], "max_per": {"creators": 2}}
SHELVES = {
    "no filter": {},
    "half of the items pass": {"filter": HALF},
    "one in fifty passes": {"filter": "price < 10 and lang == 'de'"},
    "the user's language, one in five": {"filter": "lang == user.lang"},
    "the user's budget, which few share": {"filter": "price <= user.budget"},
    "half pass, with a boost and a cap": {"scenario": "home"},
}


def stock_up(kith: Server, users: int, rng: np.random.Generator) -> None:
    items = (
        {
            "id": f"i{n}",
            "creators": [f"c{creator}"],
            "attributes": {"price": price, "stock": stock, "lang": LANGUAGES[k]},
        }
        for n, (price, stock, k, creator) in enumerate(rng.integers(0, [100, 6, 5, 2000], (users // 2, 4)).tolist())
    )
    readers = (
        {"id": f"u{n}", "attributes": {"lang": LANGUAGES[k], "budget": cents / 100}}
        for n, (k, cents) in enumerate(rng.integers([0, 1000], [5, 10_000], (users, 2)).tolist())
    )
    for kind, records in (("items", items), ("users", readers)):
        kith.upload(kind, "\n".join(map(json.dumps, records)).encode())
    kith.write("scenarios", {"id": "home", "route": "recommendations/items", "parameters": HOME})


def batch_all(kith: Server, users: int) -> None:
    for first in range(0, users, limits.BATCH_USERS):
        names = [f"u{n}" for n in range(first, min(first + limits.BATCH_USERS, users))]
        kith.call("POST", "recommendations/batch", {"users": names, "filter": HALF})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    users, rng = parser.parse_args().users, np.random.default_rng(1)
    ratings, ties = generate(users, rng)
    with scratch_folder() as folder, serve() as kith:
        load = Load.naming(folder, (f"u{n}" for n in range(users)), (f"i{n}" for n in range(users // 2)))
        kith.upload("ratings", as_csv(ratings, user="u", item="i"))
        kith.upload("edges", as_csv(ties, source="u", target="u"))
        stock_up(kith, users, rng)
        kith.refresh()
        liked = folder / "liked.npz"
        sp.save_npz(liked, sp.csr_matrix((np.ones(len(ratings)), (ratings.user, ratings.item))), compressed=False)
        with running([sys.executable, "-m", "benchmarks.plain_service", str(liked)], environment()) as plain:
            routes = {"plain service": (plain, ITEMS)}
            routes |= {name: (kith, f"{ITEMS}?{urlencode(query)}") for name, query in SHELVES.items()}
            rounds = [[load.rate(*route).per_second for route in routes.values()] for _ in range(ROUNDS)]
            rates = dict(zip(routes, np.median(rounds, axis=0), strict=True))
            rates["a batch of all users, half pass"] = users / timed(batch_all, kith, users)
            theirs, own = np.median([[load.pages(plain), load.pages(kith)] for _ in range(ROUNDS)], axis=0)[:, 0]
    rows = [[name, f"{rate:,.0f}", f"{rate / rates['plain service']:.1f}"] for name, rate in rates.items()]
    print_table(["list", "a second", "times the plain service"], rows)
    print(
        f"Pages of a click, a list and its impressions: {own:,.0f} a second, {own / theirs:.2f} times the plain service"
    )


if __name__ == "__main__":
    main()
