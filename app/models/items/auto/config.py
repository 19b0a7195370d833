"""How much work a fit and a list get, by the size of the data."""

from dataclasses import dataclass, replace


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
    units: int
    """Hidden units in each of the blend's networks."""
    folds: int
    """Hold-outs, for each of which the signals are fitted anew. Few users need several to give enough examples."""
    fold_users: int
    newcomer_folds: int
    """Further hold-outs that hide whole users. With none, the first fold hides those too."""
    candidates: int = 200
    """That the blend scores for a list. Half of them cost a third less time, and about 0.4% of the NDCG@20."""
    prune: bool = False
    """Whether signals that add nothing on the hold-out are left out of lists."""
    shrink: bool = False
    """Whether the decomposition is regularised, which little data needs."""
    refit: bool = True
    """If not, the hold-out is under 1% of the data, and the slow signals serve as they were fitted without it."""


_SMALL = Config(150_000, neighbours=100, rank=192, als_factors=32, units=32, folds=4, fold_users=3000, newcomer_folds=5)
_TINY = replace(_SMALL, up_to=50_000, shrink=True)
_MEDIUM = replace(_SMALL, up_to=500_000, folds=2, fold_users=6000, newcomer_folds=2)
_LARGE = Config(1.5e6, neighbours=200, rank=512, als_factors=0, units=32, folds=1, fold_users=12_000, newcomer_folds=0)
_HUGE = replace(_LARGE, up_to=1e7, neighbours=48, rank=64, units=10, fold_users=4000, candidates=100, prune=True)
_VAST = replace(_HUGE, up_to=1e18, fold_users=8000, refit=False)
CONFIGS = (_TINY, _SMALL, _MEDIUM, _LARGE, _HUGE, _VAST)
"""Up to _LARGE they favour accuracy. Beyond it they favour the time of a refresh, which scores every user's list."""


def config_for(pairs: int) -> Config:
    return next(config for config in CONFIGS if pairs <= config.up_to)
