"""A simulated year of posts that come and go: whether memory, disk and refresh time follow the live records.

python -m benchmarks.churn
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import print_table, timed
from benchmarks.service import Server, scratch_folder, serve

WEEK_SECONDS = 7 * 86_400
KEPT_WEEKS = 4
USERS, POSTS_A_WEEK, EVENTS_A_WEEK, LEAVERS_A_WEEK = 2_000, 4_000, 10_000, 20


def live_a_week(kith: Server, week: int, start: float, rng: np.random.Generator) -> None:
    """Some users leave and as many join. Posts, with their likes and comments, are deleted after four weeks."""

    def user() -> str:
        return f"u{week * LEAVERS_A_WEEK + rng.integers(USERS)}"

    def post() -> str:
        return f"p{week}-{int(POSTS_A_WEEK * rng.random() ** 3)}"

    def at() -> float:
        return start + WEEK_SECONDS * rng.random()

    posts = ({"id": f"p{week}-{k}", "title": f"topic{k % 300}", "at": at()} for k in range(POSTS_A_WEEK))
    kith.write("items", *posts)
    kith.write("events", *({"user": user(), "item": post(), "kind": "like", "at": at()} for _ in range(EVENTS_A_WEEK)))
    kith.write(
        "comments", *({"id": f"c{week}-{k}", "author": user(), "item": post(), "at": at()} for k in range(2_000))
    )
    kith.call("POST", "items/delete", before=start - (KEPT_WEEKS - 1) * WEEK_SECONDS)
    kith.call("POST", "users/delete", [f"u{(week - 1) * LEAVERS_A_WEEK + k}" for k in range(LEAVERS_A_WEEK)])


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=52)
    weeks = parser.parse_args().weeks
    rng, first_week, rows = np.random.default_rng(0), time.time() - weeks * WEEK_SECONDS, []
    with scratch_folder() as folder, serve(data_dir=folder) as kith:
        api = psutil.Process(kith.process.pid)
        worker = next(child for child in api.children() if "worker" in child.cmdline())
        for week in range(weeks):
            live_a_week(kith, week, first_week + week * WEEK_SECONDS, rng)
            kith.refresh()
            seconds = timed(lambda: kith.refresh(full=True)) if (week + 1) % (weeks // 4) == 0 else 0
            if seconds:
                memory = (process.memory_info().rss / 1e6 for process in (api, worker))
                disk = (megabytes(folder / part) for part in ("generations", "postgres/data/base"))
                rows.append([str(week + 1), f"{seconds:.1f}", *(f"{size:,.0f}" for size in (*memory, *disk))])
    print_table(["Week", "Full refresh, s", "API, MB", "Worker, MB", "Generations, MB", "Postgres, MB"], rows)


if __name__ == "__main__":
    main()
