"""Feed pages beside plain_service.py's lists, in one run, while posts and likes arrive.

Both get the same generated world. For Kith its items are the last week's posts, and its ratings are likes of them.
"""

import argparse
import itertools
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import scipy.sparse as sp

from benchmarks.circles import CIRCLE, as_csv, generate
from benchmarks.harness import print_table, timed
from benchmarks.load import DAY, ITEMS, Load
from benchmarks.service import Server, environment, running, scratch_folder, serve

FEED = "/v1/feed"
ROUNDS, SAMPLES = 3, 50
BATCHES_A_SECOND, LIKES_A_POST = 10, 20
FOLLOWED = 5000


def load_world(kith: Server, users: int, ratings: pd.DataFrame, ties: pd.DataFrame, rng: np.random.Generator) -> None:
    """`reader` follows FOLLOWED people, and everybody follows `star`."""
    now, numbers = time.time(), np.arange(users // 2)
    posted = now - 7 * DAY * rng.random(len(numbers))
    authors = numbers * 2 // CIRCLE * CIRCLE + rng.integers(0, CIRCLE, len(numbers))
    titles = [" ".join(f"word{word}" for word in row) for row in rng.zipf(1.3, (len(numbers), 8)) % 20_000]
    posts = pd.DataFrame({"id": numbers, "author": authors % users, "title": titles, "at": posted})
    kith.upload("items", as_csv(posts, id="i", author="u"))
    at = posted[ratings.item] + (now - posted[ratings.item]) * rng.random(len(ratings)) ** 4
    kith.upload("events", as_csv(ratings[["user", "item"]].assign(kind="like", at=at), user="u", item="i"))
    kith.upload("edges", as_csv(ties, source="u", target="u"))
    followed = pd.DataFrame({"source": "reader", "target": rng.permutation(users)[:FOLLOWED], "kind": "follow"})
    kith.upload("edges", as_csv(followed, target="u"))
    kith.upload("edges", as_csv(pd.DataFrame({"source": range(users), "target": "star", "kind": "follow"}), source="u"))


@contextmanager
def posts_and_likes(kith: Server, users: int, rng: np.random.Generator) -> Iterator[None]:
    done = threading.Event()

    def write() -> None:
        prefix = time.time_ns()
        for count in itertools.takewhile(lambda _: not done.wait(1 / BATCHES_A_SECOND), itertools.count()):
            author = f"u{rng.integers(users)}" if count % 20 else "star"
            kith.write("items", {"id": f"{prefix}-{count}", "author": author, "title": f"word1 word{count}"})
            likes = zip(rng.integers(0, users, LIKES_A_POST), rng.integers(0, count + 1, LIKES_A_POST), strict=True)
            kith.write("events", *({"user": f"u{user}", "item": f"{prefix}-{k}", "kind": "like"} for user, k in likes))

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write)
        try:
            yield
        finally:
            done.set()
        writing.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    users, rng = parser.parse_args().users, np.random.default_rng(1)
    ratings, ties = generate(users, rng)
    print(f"{users:,} users, {users // 2:,} posts, {len(ratings):,} likes, {len(ties):,} friendships\n")
    with scratch_folder() as folder, serve(ready_users=0) as kith:
        load = Load.naming(folder, (f"u{n}" for n in range(users)), ["unused"])
        load_world(kith, users, ratings, ties, rng)
        kith.refresh()
        sp.save_npz(folder / "liked.npz", sp.csr_matrix((np.ones(len(ratings)), (ratings.user, ratings.item))), False)
        command = [sys.executable, "-m", "benchmarks.plain_service", str(folder / "liked.npz")]
        rounds = []
        with running(command, environment()) as plain:
            for _ in range(ROUNDS):
                with posts_and_likes(kith, users, rng):
                    feed = load.rate(kith, FEED)
                rounds.append([load.rate(plain, ITEMS), feed])
        with posts_and_likes(kith, users, rng):
            readers = {"an ordinary reader": "u1", f"follows {FOLLOWED:,}": "reader", f"{users:,} followers": "star"}
            times = [
                [name, f"{1000 * statistics.median(timed(kith.get, 'feed', user=user) for _ in range(SAMPLES)):.1f}"]
                for name, user in readers.items()
            ]
    rates = dict(zip(["plain service", "feed"], np.median(rounds, axis=0), strict=True))
    print_table(
        ["", "requests/s", "p99, ms", "times the plain service"],
        [[name, f"{r:,.0f}", f"{p99:.1f}", f"{r / rates['plain service'][0]:.2f}"] for name, (r, p99) in rates.items()],
    )
    print_table(["one page, with the client's time", "ms"], times)


if __name__ == "__main__":
    main()
