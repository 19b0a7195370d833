"""Kith beside plain_service.py, in one run, on generated ratings and friendships: rates, refreshes and memory."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from app.store.database import Database, driver
from app.store.embedded import EmbeddedPostgres
from benchmarks.circles import as_csv, generate
from benchmarks.harness import print_table, timed
from benchmarks.load import FRIENDS, ITEMS, Load, Rate
from benchmarks.memory import memory_gib, watching_memory
from benchmarks.service import Server, environment, running, scratch_folder, serve

ROUNDS, SAMPLES = 3, 300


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


@dataclass
class Run:
    folder: Path
    users: int
    load: Load
    rng: np.random.Generator
    seconds: dict[str, float] = field(default_factory=dict)
    rates: dict[str, Rate] = field(default_factory=dict)
    gib: dict[str, float] = field(default_factory=dict)

    def train(self, kith: Server, ratings: pd.DataFrame, ties: pd.DataFrame) -> None:
        self.seconds["import"] = timed(kith.upload, "ratings", as_csv(ratings, user="u", item="i"))
        kith.upload("edges", as_csv(ties, source="u", target="u"))
        self.seconds["refresh"] = timed(kith.refresh)
        fits = [(f"{m['task']}/{m['name']}", m["seconds"]) for m in kith.get("models")["models"] if m["seconds"]]
        print_table(["fit, two at a time", "seconds"], [[name, f"{value:.0f}"] for name, value in fits])

    def compare(self, kith: Server, ratings: pd.DataFrame) -> None:
        """The servers take turns, so that a busy moment of the machine's hits both."""
        liked = self.folder / "liked.npz"
        sp.save_npz(liked, sp.csr_matrix((np.ones(len(ratings)), (ratings.user, ratings.item))), compressed=False)
        started = time.perf_counter()
        with running([sys.executable, "-m", "benchmarks.plain_service", str(liked)], environment()) as plain:
            self.seconds["plain start and training"] = time.perf_counter() - started
            rate = self.load.rate
            self._in_turns(
                {
                    "empty FastAPI route": lambda: rate(plain, "/ceiling"),
                    "plain service": lambda: rate(plain, ITEMS),
                    "items": lambda: rate(kith, ITEMS),
                    "friends": lambda: rate(kith, FRIENDS),
                }
            )
            self.seconds["plain read"] = self._median(lambda user: plain.ids("recommendations/items", user=f"u{user}"))
            self.seconds["write and fresh read"] = self._median(lambda user: write_then_read(kith, user))
            self._while_busy(kith)
            self.rates["items, a tenth writes"] = rate(kith, writes=0.1)
            self._in_turns(
                {
                    "empty FastAPI route, 32 clients": lambda: rate(plain, "/ceiling", clients=32),
                    "single writes, 32 clients": lambda: rate(kith, writes=1, clients=32),
                }
            )

    def restart(self, processes: int) -> None:
        started = time.perf_counter()
        with serve("--no-worker", "--processes", str(processes), data_dir=self.folder / "data") as kith:
            self.seconds.setdefault("restart", time.perf_counter() - started)
            self.load.rate(kith, clients=16, seconds=10)
            self.gib[f"serving, --processes {processes}"] = memory_gib(kith)

    def report(self) -> None:
        yardstick = self.rates["plain service"].per_second
        print_table(
            ["", "requests/s", "p99, ms", "times the plain service"],
            [[name, f"{r:,.0f}", f"{p99:.1f}", f"{r / yardstick:.1f}"] for name, (r, p99) in self.rates.items()],
        )
        print_table(["", "seconds"], [[name, f"{value:.4g}"] for name, value in self.seconds.items()])
        print_table(["", "GiB"], [[name, f"{value:.2f}"] for name, value in self.gib.items()])

    def _while_busy(self, kith: Server) -> None:
        self.seconds[f"refresh after {SAMPLES} writes"] = timed(kith.refresh)
        with ThreadPoolExecutor() as threads:
            training = threads.submit(kith.refresh)
            self.rates["items, during a refresh"] = self.load.rate(kith)
            training.result()
            measuring = threads.submit(timed, kith.get, "network/centrality", measure="betweenness")
            self.rates["items, during betweenness"] = self.load.rate(kith)
            self.seconds["betweenness"] = measuring.result()

    def _in_turns(self, measures: dict[str, Callable[[], Rate]]) -> None:
        rounds = [[measure() for measure in measures.values()] for _ in range(ROUNDS)]
        self.rates |= {name: Rate(*median) for name, median in zip(measures, np.median(rounds, axis=0), strict=True)}

    def _median(self, ask: Callable[[int], object]) -> float:
        return statistics.median(timed(ask, user) for user in self.rng.choice(self.users, SAMPLES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--no-copy", action="store_true", help="skip the bare COPY that the import is compared with")
    options = parser.parse_args()
    users, rng = options.users, np.random.default_rng(1)
    ratings, ties = generate(users, rng)
    print(f"{users:,} users, {len(ratings):,} ratings, {len(ties):,} friendships\n")
    with scratch_folder() as folder:
        load = Load.naming(folder, (f"u{n}" for n in range(users)), (f"i{n}" for n in range(users // 2)))
        run = Run(folder, users, load, rng)
        with serve(data_dir=folder / "data") as kith, watching_memory(kith) as memory:
            if not options.no_copy:
                run.seconds["bare COPY"] = bare_copy_seconds(folder / "data", ratings)
            run.train(kith, ratings, ties)
            run.compare(kith, ratings)
        run.gib["peak"] = max(memory)
        for processes in (1, 2):
            run.restart(processes)
    run.report()


if __name__ == "__main__":
    main()
