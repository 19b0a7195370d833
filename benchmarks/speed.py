"""Kith beside plain_service.py, in one run, on generated ratings and friendships: rates, refreshes and memory."""

import argparse
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import scipy.sparse as sp

from app.store.database import Database, driver
from app.store.embedded import EmbeddedPostgres
from benchmarks.harness import print_table, timed
from benchmarks.load import Rate, hammer
from benchmarks.service import Server, environment, running, scratch_folder, serve

CIRCLE = 200
ITEMS, FRIENDS = "/v1/recommendations/items", "/v1/recommendations/friends"


def generate(users: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """About 20 ratings and 10 friends a user, heavy-tailed, in circles that share a taste."""

    def draw(total: int, catalogue: int, own: int) -> tuple[np.ndarray, np.ndarray]:
        activity = rng.lognormal(0, 1, users)
        who = np.concatenate([np.arange(users), rng.choice(users, total, p=activity / activity.sum())])
        near = who // CIRCLE * own + (own * rng.random(len(who)) ** 2).astype(int)
        famous = (catalogue * rng.random(len(who)) ** 4).astype(int)
        return who, np.where(rng.random(len(who)) < 0.6, near % catalogue, famous)

    who, what = draw(22 * users, users // 2, CIRCLE // 2)
    ratings = pd.DataFrame({"user": who, "item": what}).drop_duplicates()
    ratings["value"] = rng.choice([1, 2, 3, 4, 5], len(ratings), p=[0.05, 0.05, 0.2, 0.35, 0.35])
    ratings["at"] = 1_700_000_000 + rng.integers(0, 365 * 86_400, len(ratings))
    ties = pd.DataFrame(np.sort(np.column_stack(draw(4 * users, users, CIRCLE))), columns=["source", "target"])
    return ratings, ties[ties.source != ties.target].drop_duplicates().assign(kind="friend")


def as_csv(rows: pd.DataFrame, **prefixes: str) -> bytes:
    named = {column: prefix + rows[column].astype(str) for column, prefix in prefixes.items()}
    return rows.assign(**named).to_csv(index=False).encode()


def memory_gib(server: Server) -> float:
    """Of all its processes, Postgres included, with shared pages counted once."""
    total, root = 0, psutil.Process(server.process.pid)
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**30


@contextmanager
def watching_memory(server: Server) -> Iterator[list[float]]:
    seen, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(2):
            seen.append(memory_gib(server))

    threading.Thread(target=watch, daemon=True).start()
    yield seen
    done.set()


def bare_copy_seconds(data_dir: Path, ratings: pd.DataFrame) -> float:
    rows = ratings.assign(at="2024-01-01").to_csv(index=False, header=False).encode()
    with closing(Database(EmbeddedPostgres(data_dir).url)) as database, database.connect() as db:
        db.exec_driver_sql("CREATE TABLE bare (LIKE ratings INCLUDING ALL)")  # It is never committed.
        started = time.perf_counter()
        with driver(db).cursor().copy("COPY bare FROM STDIN CSV") as copy:
            copy.write(rows)
        return time.perf_counter() - started


def write_then_read(server: Server, user: int) -> None:
    server.write("ratings", {"user": f"u{user}", "item": f"i{user // 2}", "value": 5})
    assert f"i{user // 2}" not in server.ids("recommendations/items", user=f"u{user}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--no-copy", action="store_true", help="skip the bare COPY that the import is compared with")
    parser.add_argument("--ready-users", type=int, help="KITH_READY_USERS")
    options = parser.parse_args()
    users, rng = options.users, np.random.default_rng(1)
    ratings, ties = generate(users, rng)
    print(f"{users:,} users, {len(ratings):,} ratings, {len(ties):,} friendships\n")
    seconds: dict[str, float] = {}
    rates: dict[str, Rate] = {}
    with scratch_folder() as folder:
        with serve(data_dir=folder / "data", ready_users=options.ready_users) as kith:
            if not options.no_copy:
                seconds["bare COPY"] = bare_copy_seconds(folder / "data", ratings)
            with watching_memory(kith) as memory:
                seconds["import"] = timed(kith.upload, "ratings", as_csv(ratings, user="u", item="i"))
                kith.upload("edges", as_csv(ties, source="u", target="u"))
                seconds["refresh"] = timed(kith.refresh)
            fits = [(f"{m['task']}/{m['name']}", m["seconds"]) for m in kith.get("models")["models"] if m["seconds"]]
            print_table(["fit, two at a time", "seconds"], [[name, f"{value:.0f}"] for name, value in fits])
            sp.save_npz(folder / "liked.npz", sp.csr_matrix((np.ones(len(ratings)), (ratings.user, ratings.item))))
            started = time.perf_counter()
            with running(
                [sys.executable, "-m", "benchmarks.plain_service", str(folder / "liked.npz")], environment()
            ) as plain:
                seconds["plain start and training"] = time.perf_counter() - started
                routes = {"empty FastAPI route": (plain, "/ceiling"), "plain service": (plain, ITEMS)}
                routes |= {"Kith items": (kith, ITEMS), "Kith friends": (kith, FRIENDS)}
                rounds = [[hammer(server, path, users) for server, path in routes.values()] for _ in range(3)]
                rates |= {name: Rate(*median) for name, median in zip(routes, np.median(rounds, axis=0), strict=True)}
                reads = [timed(plain.ids, "recommendations/items", user=f"u{user}") for user in rng.choice(users, 300)]
            seconds["plain read"] = statistics.median(reads)
            seconds["write and fresh read"] = statistics.median(
                timed(write_then_read, kith, u) for u in rng.choice(users, 300)
            )
            seconds["refresh after 300 writes"] = timed(kith.refresh)
            with ThreadPoolExecutor() as threads:
                training = threads.submit(kith.refresh)
                rates["Kith items, during a refresh"] = hammer(kith, ITEMS, users)
                training.result()
                measuring = threads.submit(timed, kith.get, "network/centrality", measure="betweenness")
                rates["Kith items, during betweenness"] = hammer(kith, ITEMS, users)
                seconds["betweenness"] = measuring.result()
            rates["Kith items, a tenth writes"] = hammer(kith, ITEMS, users, writes=0.1)
            rates["Kith single writes, 32 clients"] = hammer(kith, ITEMS, users, writes=1, clients=32)
        held = {}
        for processes in (1, 2):
            started = time.perf_counter()
            with serve("--no-worker", "--processes", str(processes), data_dir=folder / "data") as kith:
                seconds.setdefault("restart", time.perf_counter() - started)
                hammer(kith, ITEMS, users, clients=16, seconds=10)
                held[processes] = memory_gib(kith)

    print_table(
        ["", "requests/s", "p99, ms", "times the plain service"],
        [[name, f"{r:,.0f}", f"{p99:.1f}", f"{r / rates['plain service'][0]:.1f}"] for name, (r, p99) in rates.items()],
    )
    print_table(["", "seconds"], [[name, f"{value:.4g}"] for name, value in seconds.items()])
    print(f"Peak memory {max(memory):.1f} GiB. Serving: {held[1]:.2f} GiB with one process, {held[2]:.2f} with two.")


if __name__ == "__main__":
    main()
