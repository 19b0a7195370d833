"""For each item, the items that go with it, and those that come after it."""

import numpy as np

from app.data.rows import Array
from app.models.base import Workers
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.taste import Taste

FANS = 2000  # of an item, that its neighbours are found from
STEPS, STEP_DECAY = 20, 0.88
BLOCK = 1024  # items


def fit_walks(taste: Taste, fans: Sparse, count: int, workers: Workers) -> Sparse:
    """RP3beta (Paudel et al., 2016): two steps of a walk from item to user to item, held back from popular items."""
    baskets, sizes = taste.plain, np.maximum(fans.lengths, 1).astype(np.float32)
    baskets = baskets.with_values(baskets.values * sizes[baskets.ids] ** -0.3)
    fans = fans.with_values(fans.values * taste.latest.lengths[fans.ids].astype(np.float32) ** -0.8)
    walks = _neighbours(fans, baskets, count, workers)
    return _scale_rows(walks, sizes**0.2 / np.minimum(sizes, FANS))


def fit_sequels(taste: Taste, size: int, count: int, workers: Workers) -> Sparse:
    """Items that users had soon after each item, or, counting half, soon before it."""
    dated = taste.latest.where(taste.dated)
    order = np.argsort(dated.ids, kind="stable")
    sizes = np.bincount(dated.ids, minlength=size)
    places = Sparse.build(np.append(0, sizes.cumsum()), order, np.random.default_rng(0).random(len(order))).top(FANS)
    sizes = sizes.astype(np.float32)
    parts = workers.map(_sequels, (dated, sizes, count), enumerate(places.blocks(BLOCK)))
    return Sparse.stack(parts)


def _sequels(shared: tuple[Sparse, Array, int], part: tuple[int, Sparse]) -> Sparse:
    (dated, sizes, count), (block, places) = shared, part
    items = np.arange(len(places)) + block * BLOCK
    gaps = np.arange(-STEPS, STEPS + 1, dtype=np.int32)
    weights = (STEP_DECAY ** np.abs(gaps) * np.where(gaps < 0, 1, 0.5)).astype(np.float32)  # Newest come first.
    near, users = places.ids[:, None] + gaps, dated.owners[places.ids, None]
    inside = (near >= dated.starts[users]) & (near < dated.starts[users + 1])
    pairs = Sparse.build(
        places.starts * len(gaps), dated.ids.take(near.ravel(), mode="clip"), (weights * inside).ravel()
    )
    found = pairs.where(inside.ravel()).summed(without=diagonal(items))
    own = sizes[items]
    sampled = np.maximum(own / FANS, 1)[found.owners]
    return found.with_values(found.values * sampled / ((own**0.5)[found.owners] * sizes[found.ids] ** 0.3 + 3)).top(
        count
    )


def _neighbours(fans: Sparse, baskets: Sparse, count: int, workers: Workers) -> Sparse:
    return Sparse.stack(workers.map(_walk, (baskets, count), enumerate(fans.blocks(BLOCK))))


def _walk(shared: tuple[Sparse, int], part: tuple[int, Sparse]) -> Sparse:
    (baskets, count), (block, fans) = shared, part
    rows = np.arange(len(fans))
    sample = diagonal(rows).times(fans, reading=FANS)
    found = sample.times(baskets, without=diagonal(rows + block * BLOCK)).top(count)
    return found.where(found.values > 0)


def _scale_rows(matrix: Sparse, factors: Array) -> Sparse:
    return matrix.with_values(matrix.values * factors.repeat(matrix.lengths))
