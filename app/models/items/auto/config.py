"""How much work a fit and a list get, by the size of the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    up_to: float
    """The most pairs of a user and an item that it is for."""
    neighbours: int
    """Of each item, in an item-to-item table."""
    rank: int
    """Of the singular value decomposition."""
    als_factors: int
    """0 leaves that signal out: it adds nothing on large data."""
    folds: int
    """Hold-outs, for each of which the signals are fitted anew. Few users need several to give enough examples."""
    fold_users: int
    newcomer_folds: int
    """Further hold-outs that hide whole users. With none, the first fold hides those too."""
    refit: bool = True
    """If not, the hold-out is under 1% of the data, and the slow signals serve as they were fitted without it."""


CONFIGS = (
    Config(up_to=150_000, neighbours=100, rank=192, als_factors=32, folds=4, fold_users=3_000, newcomer_folds=5),
    Config(up_to=500_000, neighbours=100, rank=192, als_factors=32, folds=2, fold_users=6_000, newcomer_folds=2),
    Config(up_to=1_500_000, neighbours=200, rank=512, als_factors=0, folds=1, fold_users=12_000, newcomer_folds=0),
    Config(up_to=10_000_000, neighbours=64, rank=64, als_factors=0, folds=1, fold_users=6_000, newcomer_folds=0),
    Config(
        up_to=1e18, neighbours=50, rank=64, als_factors=0, folds=1, fold_users=10_000, newcomer_folds=0, refit=False
    ),
)
"""Chosen so that a refresh takes at most 8 times as long as plain ALS, and a list under a millisecond."""


def config_for(pairs: int) -> Config:
    return next(config for config in CONFIGS if pairs <= config.up_to)
