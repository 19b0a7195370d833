"""For each item, the items that go with it, and those that come after it."""

import numpy as np

from app.data.rows import Array
from app.models.base import Workers
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.taste import Taste

FANS = 2000  # of an item, that its neighbours are found from
STEPS, STEP_DECAY = 20, 0.88
BLOCK = 128  # items that are worked on together: 300 MB if all have that many fans


def fans_of(taste: Taste, size: int) -> Sparse:
    """Each item's users, with their chance of leading on to any one item."""
    chances = taste.plain.scaled(np.maximum(taste.plain.lengths, 1) ** -0.8)
    return chances.where(chances.values > 0).transposed(size)


def fit_walks(taste: Taste, fans: Sparse, count: int, workers: Workers) -> Sparse:
    """RP3beta (Paudel et al., 2016): a walk from item to user to item, held back from popular items."""
    sizes = np.maximum(fans.lengths, 1).astype(np.float32)
    baskets = taste.plain.with_values(taste.plain.values * (sizes**-0.3)[taste.plain.ids])
    walks = Sparse.stack(workers.map(_walks, (baskets, count), enumerate(fans.blocks(BLOCK))))
    return walks.scaled(sizes**-0.8)


def _walks(shared: tuple[Sparse, int], part: tuple[int, Sparse]) -> Sparse:
    (baskets, count), (block, fans) = shared, part
    sample = fans.top(FANS)
    sample = sample.scaled(fans.sums / np.maximum(sample.sums, 1e-9))
    return sample.times(baskets, without=diagonal(np.arange(len(fans)) + block * BLOCK)).top(count)


def fit_sequels(taste: Taste, size: int, count: int, workers: Workers) -> Sparse:
    """Items that users had soon after each item or, counting half, soon before it."""
    dated = taste.dated & (taste.plain.values > 0)
    paths = taste.latest.where(dated)
    # Each item's places in the paths, valued so that the latest are kept.
    places = diagonal(paths.ids).with_values(taste.rows.at[dated]).transposed(size)
    shared = paths, paths.owners, places.lengths.astype(np.float32), count
    return Sparse.stack(workers.map(_sequels, shared, enumerate(places.blocks(BLOCK))))


def _sequels(shared: tuple[Sparse, Array, Array, int], part: tuple[int, Sparse]) -> Sparse:
    (paths, owners, sizes, count), (block, places) = shared, part
    items, places = np.arange(len(places)) + block * BLOCK, places.top(FANS)
    gaps = np.arange(-STEPS, STEPS + 1, dtype=np.int32)
    weights = (STEP_DECAY ** np.abs(gaps) * np.where(gaps < 0, 1, 0.5)).astype(np.float32)  # A path runs backwards.
    near, users = places.ids[:, None] + gaps, owners[places.ids, None]
    inside = np.flatnonzero((near >= paths.starts[users]) & (near < paths.starts[users + 1]))
    starts = inside.searchsorted(places.starts * len(gaps))
    pairs = Sparse.build(starts, paths.ids[near.ravel()[inside]], weights[inside % len(gaps)])
    found = pairs.summed(without=diagonal(items)).scaled(np.maximum(sizes[items] / FANS, 1))
    return found.with_values(found.values / ((sizes[items] ** 0.5)[found.owners] * sizes[found.ids] ** 0.3 + 3)).top(
        count
    )
