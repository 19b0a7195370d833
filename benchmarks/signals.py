"""What each signal of `auto` adds: the change in NDCG@10 on its own hold-out when the blend may not read it.

Candidates and features are computed once a set. Only one small network is fitted again for each signal.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from app.models.base import Training
from app.models.blend.examples import ExamplePool
from app.models.blend.network import fit_network
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.event_weights import learn_event_weights
from app.models.items.auto.fit import Learner
from app.models.items.auto.signal import Signal
from app.models.items.auto.signals import NEWCOMER_SIGNALS, SIGNALS
from benchmarks.datasets import SETS, Tables
from benchmarks.harness import parser_with_data, print_table
from benchmarks.published_splits import CASES
from tests.worlds import make_world

NAMES = ("movielens", "lastfm", "ciaodvd", "next/beauty", "fixed/gowalla", "session/diginetica")
UNITS, TRAINING_QUERIES = 16, 6000


def ablate(pool: ExamplePool, signals: tuple[type[Signal], ...]) -> Iterator[list[str]]:
    """Each signal's name, the loss without it in per cent, and the standard error of that loss."""
    held, (examples, users) = pool.validation(), pool.training()
    assert held is not None
    tested = np.unique(held.queries)[::2]
    rows, asked = np.flatnonzero(~np.isin(users, tested))[:TRAINING_QUERIES], np.isin(held.queries, tested)
    examples, features = examples.where(rows), np.array(pool.prior.features)
    means, spreads = examples.inputs.mean(axis=(0, 1)), examples.inputs.std(axis=(0, 1))
    varies = np.ptp(examples.inputs, axis=(0, 1)) > 0
    means[-1], spreads[-1], varies[-1] = 0, 1, True
    names = np.array([*features, *features[pool.prior.relative], ""])

    def ndcg(without: list[str]) -> np.ndarray:
        scales = (varies & ~np.isin(names, without)) / np.maximum(spreads, 0.02)
        batch, start = examples._replace(inputs=(examples.inputs - means) * scales), np.zeros(len(names), np.float32)
        linear, hidden, output = fit_network(batch, np.arange(len(rows)), start, UNITS, np.random.default_rng(0))
        inputs = (held.inputs - means[:, None]) * scales[:, None]
        return held.ndcg(linear @ inputs + output @ np.maximum(hidden @ inputs, 0))[asked]

    whole = ndcg([])
    for signal in signals:
        own = [feature.name for feature in signal.features]
        if varies[np.isin(names, own)].any():
            losses = 100 * (whole - ndcg(own)) / whole.mean()
            yield [signal.__name__, f"{losses.mean():.1f}", f"{losses.std() / np.sqrt(len(losses)):.1f}"]


def tables_of(name: str, data: Path) -> Tables:
    return next(CASES[name](data)).known if name in CASES else SETS[name](data)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    options = parser.parse_args()

    def rows() -> Iterator[list[str]]:
        for name in options.names:
            tables = tables_of(name, options.data)
            world = make_world(**{kind: records.to_dict("records") for kind, records in tables.items()})
            learner = Learner.prepare(Catalogue(learn_event_weights(world, 0)), world, Training())
            members, newcomers = learner.pools()
            learner.collect(members, newcomers)
            yield from ([name, *row] for row in ablate(members, SIGNALS))
            if newcomers.useful:
                yield from ([f"{name}, newcomers", *row] for row in ablate(newcomers, NEWCOMER_SIGNALS))

    print_table(["Set", "Signal", "Loss without it, %", "Standard error"], rows())


if __name__ == "__main__":
    main()
