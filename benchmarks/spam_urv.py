"""Bouguessa (2011) adds 200 to 1,200 simulated spammers to the URV mail network, and finds them without labels.

This repeats that beside a supervised SVM, also with a fifth of the real arcs removed, since the published network holds
only pairs who wrote both ways. It then measures `auto`, and times the judging of 5 million sender-recipient pairs.
"""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from app.data.kinds import MESSAGES
from app.data.rows import Array, Rows, last_of_each
from app.data.tables import Frame
from app.data.world import World
from app.models.base import Training
from app.models.spam.contacts import all_contacts, reply_counts
from app.models.spam.evaluation import error_rates
from app.models.spam.registry import MODELS
from app.models.spam.verdict import SPAM, SUSPECT
from benchmarks.datasets import SETS
from benchmarks.harness import parser_with_data, print_table, split_for
from benchmarks.splits import paper_traffic
from tests.worlds import make_world

PARTS = ("published", "simulated", "labelled", "speed")
SEEDS = (1, 2, 3)


def world_of(messages: pd.DataFrame) -> World:
    """Much faster than `make_world`, for messages that have no text."""
    numbers, names = pd.factorize(pd.concat([messages.sender, messages.recipient]))
    sender, recipient = np.split(numbers.astype(np.int32), 2)
    at = messages["at"].to_numpy(float) if "at" in messages else np.full(len(messages), -np.inf)
    frame = Frame.build(
        MESSAGES,
        Rows(sender=sender, recipient=recipient, at=at, serial=np.zeros_like(sender)),
        {"text": [""] * len(at)},
    )
    snapshot = make_world(users=[{"id": str(name)} for name in names]).snapshot
    return World(replace(snapshot, frames=snapshot.frames | {"messages": frame}))


def verdicts(world: World, model: str, users: Array) -> Array:
    return MODELS[model].fit(world, Training()).judge(world, np.arange(len(world.users)), world.now).verdict[users]


def svm_flags(world: World, users: Array, spam: Array) -> Array:
    """Five-fold, on each sender's degrees, reciprocity and clustering."""
    contacts, size = all_contacts(world), len(world.users)
    counts = reply_counts(contacts, np.arange(size))
    wrote = csr_array((np.ones(len(contacts)), (contacts.sender, contacts.recipient)), shape=(size, size))
    tied = (wrote + wrote.T).sign()
    degree = tied.sum(axis=1)
    clustering = (tied @ tied).multiply(tied).sum(axis=1) / np.maximum(degree * (degree - 1), 1)
    reciprocity = counts.replied / np.maximum(counts.written, 1)
    features = np.column_stack([np.log1p(counts.written), np.log1p(wrote.sum(axis=0)), reciprocity, clustering])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(make_pipeline(StandardScaler(), SVC()), features[users], spam, cv=folds)


def experiment(real: pd.DataFrame, added: int, removed: float, seed: int) -> list[float]:
    rng, people = np.random.default_rng(seed), real.sender.unique()
    mock = [row[:2] for number in range(added) for row in paper_traffic(f"added-{number}", people, rng)]
    sent = pd.concat([real.sample(frac=1 - removed, random_state=rng), pd.DataFrame(mock, columns=real.columns)])
    world, senders = world_of(sent), pd.Series(sent.sender.unique())
    users, spam = world.users.numbers(senders), senders.str.startswith("added-").to_numpy()
    flags = verdicts(world, "beta_mixture", users) == SPAM, svm_flags(world, users, spam)
    return [error_rates(flagged, spam)[metric] for flagged in flags for metric in ("F1", "false alarms")]


def published(data: Path) -> Iterator[list[str]]:
    real = SETS["urv"](data)["messages"]
    for removed in (0, 0.2):
        for added in range(200, 1201, 200):
            f1, alarms, svm_f1, svm_alarms = np.mean([experiment(real, added, removed, seed) for seed in SEEDS], axis=0)
            yield [f"{removed:.0%}", f"{added:,}", f"{f1:.3f}", f"{alarms:.1%}", f"{svm_f1:.3f}", f"{svm_alarms:.1%}"]


def case_rates(data: Path, case: str, seed: int) -> list[list[float]]:
    """F1, recall and false alarms: of `spam`, of `spam` and `suspect` together, and of `beta_mixture`."""
    split = split_for(data, case, seed)
    if "messages" in split.known:
        world = world_of(split.known["messages"])
    else:
        world = make_world(**{kind: json.loads(rows.to_json(orient="records")) for kind, rows in split.known.items()})
    users, spam = world.users.numbers(split.truth.user), split.truth.spam.to_numpy()
    auto = verdicts(world, "auto", users)
    rates = (
        error_rates(each, spam)
        for each in (auto == SPAM, auto >= SUSPECT, verdicts(world, "beta_mixture", users) == SPAM)
    )
    return [[each["F1"], each["recall"], each["false alarms"]] for each in rates]


def case_rows(data: Path, cases: list[str]) -> Iterator[list[str]]:
    for case in cases:
        clean = case.endswith("clean")
        means = np.mean([case_rates(data, case, seed) for seed in SEEDS[: 1 if clean else None]], axis=0)
        cells = (
            f"{alarms:.2%}" if clean else f"{f1:.2f} / {recall:.0%} / {alarms:.2%}" for f1, recall, alarms in means
        )
        yield [case.partition("/")[2].replace("/", ", "), *cells]


def crowd(pairs: int) -> World:
    """People who mostly write to their neighbours and get two answers in three, and bulk senders who get none."""
    rng, people, begun = np.random.default_rng(1), pairs // 20, int(pairs * 0.63)
    sender = (people * rng.random(begun) ** 1.5).astype(int)
    near = (sender + rng.integers(1, 200, begun)) % people
    recipient = np.where(rng.random(begun) < 0.7, near, people * rng.random(begun) ** 2).astype(int)
    at, answered = rng.uniform(1.6e9, 1.7e9, begun), rng.random(begun) < 2 / 3
    bulk = np.repeat(people + np.arange(people // 100), 50)
    columns = {
        "sender": np.concatenate([sender, recipient[answered], bulk]),
        "recipient": np.concatenate([recipient, sender[answered], rng.integers(0, people, len(bulk))]),
        "at": np.concatenate([at, at[answered] + 3600, rng.uniform(1.6e9, 1.7e9, len(bulk))]),
    }
    return world_of(pd.DataFrame(columns).iloc[last_of_each(columns["sender"], columns["recipient"])])


def speed(pairs: int) -> Iterator[list[str]]:
    verdicts(crowd(10_000), "auto", np.arange(1))  # Compiling is not what is measured.
    world = crowd(pairs)
    for model in MODELS:
        started = time.process_time()
        accused = np.count_nonzero(verdicts(world, model, np.arange(len(world.users))) == SPAM)
        yield [f"`{model}`", f"{len(world.messages):,}", f"{accused:,}", f"{time.process_time() - started:.1f}"]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--pairs", type=int, default=5_000_000)
    arguments = parser.parse_args()
    data, header = arguments.data, ["Set", "`spam`", "`spam` or `suspect`", "`beta_mixture`"]
    networks, styles = ("college", "dnc", "eu-core"), ("clean", "bulk", "ring")
    tables = {
        "published": (["Arcs removed", "Added", "F1", "False alarms", "SVM F1", "SVM false alarms"], published(data)),
        "simulated": (header, case_rows(data, [f"mock_spammers/{n}/{style}" for style in styles for n in networks])),
        "labelled": (header, case_rows(data, ["labelled_spammers/amazon", "labelled_spammers/youtube"])),
        "speed": (["Model", "Pairs", "Accused", "Processor seconds"], speed(arguments.pairs)),
    }
    for part in arguments.only:
        print_table(*tables[part])


if __name__ == "__main__":
    main()
