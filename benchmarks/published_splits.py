"""The splits of published benchmarks, each by its authors' protocol.

Items are renamed at random and rows are shuffled, because in these files the numbering gives answers away.
"""

import gzip
import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.datasets import Tables, edges, last_ratings, table

MOST_QUERIES = 20_000
DAY = 86_400


class Query(NamedTuple):
    user: str | None
    liked: list[str]
    answers: set[str]


@dataclass(frozen=True)
class Case:
    known: Tables
    queries: list[Query]
    top: int
    seen: str = "exclude"
    late: Tables | None = None
    """What is written after the refresh."""


def gowalla(data: Path) -> Iterator[Case]:
    """LightGCN's files: a user, then their items, on each line."""
    known, hidden = (
        pd.DataFrame(
            [(user, item) for user, *items in map(str.split, _lines(data / "gowalla" / name)) for item in items],
            columns=["user", "item"],
        )
        for name in ("train.txt.gz", "test.txt.gz")
    )
    alias = _aliases([*known.item, *hidden.item])
    events = known.assign(item=known.item.map(alias), kind="visit")
    yield _case({"events": events}, queries_for(hidden.assign(item=hidden.item.map(alias))), 20)


def ciao_social(data: Path) -> Iterator[Case]:
    folder = data / "ciao-recdiff"
    known, hidden = (table(folder / name, "user item") for name in ("train.tsv.gz", "test.tsv.gz"))
    alias = _aliases([*known.item, *hidden.item])
    events = known.assign(item=known.item.map(alias), kind="like").drop_duplicates()
    ties = edges(table(folder / "trust.tsv.gz", "source target"), "trust")
    yield _case({"events": events, "edges": ties}, queries_for(hidden.assign(item=hidden.item.map(alias))), 20)


def beauty(data: Path) -> Iterator[Case]:
    """Each user's last item is the answer. The one before it is not trained on: it comes with the request."""
    folder, now = data / "amazon-beauty", int(time.time())
    orders = {user: items for user, *items in map(str.split, _lines(folder / "sequences.txt.gz"))}
    alias = _aliases(item for items in orders.values() for item in items)
    bought = [
        (user, alias[item], "buy", now - DAY * (len(items) - step))
        for user, items in orders.items()
        for step, item in enumerate(items[:-2])
    ]
    labels = json.loads(gzip.decompress((folder / "attributes.json.gz").read_bytes()))
    described = [(alias[item], [f"c{label}" for label in own]) for item, own in labels.items() if item in alias]
    known = {
        "items": pd.DataFrame(described, columns=["id", "categories"]),
        "events": pd.DataFrame(bought, columns=["user", "item", "kind", "at"]),
    }
    yield _case(known, [Query(user, [alias[items[-2]]], {alias[items[-1]]}) for user, items in orders.items()], 10)


def diginetica(data: Path) -> Iterator[Case]:
    """A visitor's clicks so far, and the next, which may repeat an earlier one. The files have order but no times."""
    folder, now = data / "diginetica", int(time.time())
    sessions = [line.split() for line in _lines(folder / "train_sessions.txt.gz")]
    tests = [line.split() for line in _lines(folder / "test_cases.tsv.gz")]
    alias = _aliases(item for session in sessions + tests for item in session)
    clicks = [
        (f"s{number}", alias[item], "view", now - 60 * (len(sessions) - number) + step)
        for number, session in enumerate(sessions)
        for step, item in enumerate(session)
    ]
    queries = [Query(None, [alias[item] for item in clicked], {alias[answer]}) for *clicked, answer in tests]
    yield _case({"events": pd.DataFrame(clicks, columns=["user", "item", "kind", "at"])}, queries, 20, seen="allow")


def ciao_later(data: Path, stale_days: int = 0) -> Iterator[Case]:
    """One moment for everybody, at four points in the data's life. The answers are what was liked in the next 90 days.

    The last `stale_days` before the moment are written after the refresh. The ties have no dates, and are left out.
    """
    rows = table(data / "ciao/ratings.tsv.gz", "user item category value at", skiprows=1)
    rows = rows.assign(item=rows.item.map(_aliases(rows.item)))
    categories = rows.groupby("item").category.first()
    items = pd.DataFrame({"id": categories.index, "categories": [[f"c{category}"] for category in categories]})
    ratings = last_ratings(rows.drop(columns="category"))
    for cut in ratings["at"].quantile([0.6, 0.7, 0.8, 0.9]):
        past, soon = ratings[ratings["at"] < cut], ratings[ratings["at"].between(cut, cut + 90 * DAY)]
        soon = soon[(soon.value >= 4) & soon.item.isin(past.item) & soon.user.isin(past.user)]
        past = past.assign(at=past["at"] - past["at"].max() + time.time())
        is_late = past["at"] > past["at"].max() - stale_days * DAY
        is_old = items.id.isin(past.item[~is_late])
        late = {"items": items[items.id.isin(past.item) & ~is_old], "ratings": past[is_late]}
        yield _case({"items": items[is_old], "ratings": past[~is_late]}, queries_for(soon), 10, late=late)


CASES: dict[str, Callable[[Path], Iterator[Case]]] = {
    "session/diginetica": diginetica,
    "fixed/gowalla": gowalla,
    "next/beauty": beauty,
    "social/ciao": ciao_social,
    "later/ciao": ciao_later,
    "live/ciao": lambda data: ciao_later(data, stale_days=90),
}


def queries_for(hidden: pd.DataFrame) -> list[Query]:
    return [Query(str(user), [], items) for user, items in hidden.groupby("user").item.agg(set).items()]


def _case(known: Tables, queries: list[Query], top: int, seen: str = "exclude", late: Tables | None = None) -> Case:
    chosen = np.random.default_rng(1).permutation(len(queries))[:MOST_QUERIES]
    shuffled = {kind: rows.sample(frac=1, random_state=1) for kind, rows in known.items()}
    return Case(shuffled, [queries[number] for number in chosen], top, seen, late)


def _lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def _aliases(names: Iterable[str]) -> dict[str, str]:
    distinct = sorted(set(names))
    numbers = np.random.default_rng(1).permutation(len(distinct))
    return {name: f"i{number}" for name, number in zip(distinct, numbers, strict=True)}
