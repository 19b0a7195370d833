"""What the benchmarks share: the public data sets, split and loaded, and tables to print."""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import splits
from benchmarks.datasets import SETS, Tables
from benchmarks.service import Client, Server, serve

BATCH = 10_000


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of the public data sets (docs/accuracy.md)")
    return parser


def split_for(data: Path, case: str, seed: int = 1) -> splits.Split:
    """`case` is a task and a set, as in `items/lastfm` or `mock_spammers/urv/paper`."""
    task, name, *style = case.split("/")
    return getattr(splits, task)(SETS[name](data), np.random.default_rng(seed), *style)


def load(client: Client, tables: Tables) -> None:
    for kind, rows in tables.items():
        timed_rows = rows if kind in ("users", "communities", "event_kinds") or "at" in rows else rows.assign(at=None)
        for start in range(0, len(rows), BATCH):
            client.write(kind, *json.loads(timed_rows[start : start + BATCH].to_json(orient="records")))


@contextmanager
def trained_on(tables: Tables) -> Iterator[Server]:
    with serve() as server:
        load(server, tables)
        server.refresh()
        yield server


def timed(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
