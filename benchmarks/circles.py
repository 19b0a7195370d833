"""Ratings and friendships at any size, quickly: the world on which rates and refreshes are timed."""

import numpy as np
import pandas as pd

CIRCLE = 200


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
