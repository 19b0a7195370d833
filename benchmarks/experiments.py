"""How often an experiment names a winner wrongly, and how many users a real lift needs, on simulated visitors.

python -m benchmarks.experiments
"""

import argparse

import numpy as np

from app.models.experiments import lifts, winner
from app.serving.attribution import BUCKETS

MEAN_RATE = 0.1


def simulate(rng: np.random.Generator, lift: float, users: int, looks: int, arms: int = 2) -> tuple[int | None, int]:
    """The first winner of an experiment that is looked at after every batch, and how many users had come by then.

    Users differ in how often they come (log-normal: the busiest 1% have a sixth of the lists) and in how often they
    click (beta). They join one batch after another, and return at random in the later ones.
    """
    activity = rng.lognormal(0, 1.3, users)
    arm, bucket = rng.integers(arms, size=users), rng.integers(BUCKETS, size=users)
    chance = np.minimum(rng.beta(1, 1 / MEAN_RATE - 1, users) * (1 + lift * (arm > 0)), 1)
    joined = np.arange(users) * looks // users
    visitor = np.repeat(np.arange(users), 1 + rng.poisson(activity))
    first_visit = np.append(True, np.diff(visitor) > 0)
    batch = np.where(first_visit, joined[visitor], rng.integers(joined[visitor], looks))
    cell, shape = (batch * arms + arm[visitor]) * BUCKETS + bucket[visitor], (looks, arms, BUCKETS)
    clicked = rng.random(len(visitor)) < chance[visitor]
    lists, events = (np.bincount(cell, of, np.prod(shape)).reshape(shape).cumsum(axis=0) for of in (None, clicked))
    for look in range(looks):
        if (found := winner(lifts(lists[look], events[look]))) is not None:
            return found, (look + 1) * users // looks
    return None, users


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    for users, arms in ((2_000, 2), (50_000, 2), (50_000, 4)):
        wrong = sum(simulate(rng, 0, users, 100, arms)[0] is not None for _ in range(runs))
        print(f"{arms} equal arms, {users:,} users, 100 looks: a winner in {wrong} of {runs} runs")
    for lift, most in ((0.1, 200_000), (0.3, 30_000)):
        found, users = zip(*(simulate(rng, lift, most, 100) for _ in range(runs // 5)), strict=True)
        half, four_fifths = np.quantile(users, [0.5, 0.8])
        print(
            f"A {lift:.0%} lift: found in {found.count(1)} of {len(found)} runs, the control in {found.count(0)}; "
            f"half by {half:,.0f} users, four in five by {four_fifths:,.0f}"
        )


if __name__ == "__main__":
    main()
