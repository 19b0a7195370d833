"""How alike two users are in their public items, tags or communities: the cosine of TF-IDF profiles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import unit_length
from app.models.blend.sparse import Sparse
from app.models.items.feedback import histories
from app.models.public import public_memberships, public_tags

PROFILE_SIZE = 100  # This and the next bound the entries that a search for similar users reads.
MAX_POSTINGS = 150
USERS_AT_ONCE = 20_000
STRENGTH_BASE, MAX_STRENGTH_STEPS = 1.3, 6
"""An item counts 1.3 times more for each doubling of its plays over the user's usual: their 0.4th power, up to 5."""


def _items(world: World, users: Array) -> Sparse:
    found = histories(world, users, public=True)
    liked = Sparse.build(found.starts, found.rows.item, found.rows.strength).where(found.rows.strength > 0)
    usual = liked.sums / np.maximum(liked.lengths, 1)
    steps = np.clip(liked.values - usual[liked.owners], -MAX_STRENGTH_STEPS, MAX_STRENGTH_STEPS)
    return liked.with_values(STRENGTH_BASE**steps)


def _tags(world: World, users: Array) -> Sparse:
    found = public_tags(world, users)
    uses = Sparse.build(found.starts, found.rows.tag).summed()
    return uses.with_values(np.log2(1 + uses.values))


def _communities(world: World, users: Array) -> Sparse:
    found = public_memberships(world, users)
    return Sparse.build(found.starts, found.rows.community)


INTERESTS: dict[str, Callable[[World, Array], Sparse]] = {"items": _items, "tags": _tags, "communities": _communities}
"""Each gives some users' current term frequencies, a row each."""


@dataclass(frozen=True, eq=False)
class InterestIndex:
    """The users' profiles in one of the INTERESTS."""

    idf: NDArray[np.float32]  # for each term, and last for any that is new since the fit
    profiles: Sparse  # users by terms
    postings: Sparse  # for each term, the users in whose profiles it weighs most


def fit_interests(world: World) -> dict[str, InterestIndex]:
    """An index for each of the INTERESTS that anybody has."""
    indexes, batches = {}, np.array_split(world.users.rows.n, len(world.users) // USERS_AT_ONCE + 1)
    for name, read in INTERESTS.items():
        parts = [read(world, users) for users in batches]
        counts = np.bincount(np.concatenate([part.ids for part in parts]))
        if len(counts):
            idf = np.log1p(len(world.users) / np.maximum(np.append(counts, 1), 1)).astype(np.float32)
            profiles = Sparse.stack([tfidf(part, idf) for part in parts])
            indexes[name] = InterestIndex(idf, profiles, profiles.transposed(len(counts)).top(MAX_POSTINGS))
    return indexes


def tfidf(frequencies: Sparse, idf: Array) -> Sparse:
    """Each user's heaviest terms, as a vector of length 1."""
    kept = frequencies.with_values(frequencies.values * idf.take(frequencies.ids, mode="clip")).top(PROFILE_SIZE)
    return kept.with_values(unit_length(kept.owners, kept.values.astype(np.float64)))
