"""How alike two users are in their items, their tags or their communities: the cosine of IDF-weighted profiles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import unit_length
from app.models.blend.sparse import Sparse
from app.models.items.feedback import histories
from app.models.public import public_memberships, public_tags

PROFILE_SIZE = 100
MOST_FANS = 150
USERS_AT_ONCE = 20_000
FAVOURITISM = 1.3
"""How much more an item counts for each step of strength, which is a doubling of its plays."""


def _items(world: World, users: Array) -> Sparse:
    found = histories(world, users, public=True)
    liked = Sparse.build(found.starts, found.rows.item, found.rows.strength).where(found.rows.strength > 0)
    usual = liked.sums / np.maximum(liked.lengths, 1)
    return liked.with_values(FAVOURITISM ** np.clip(liked.values - usual[liked.owners], -6, 6))


def _tags(world: World, users: Array) -> Sparse:
    found = public_tags(world, users)
    uses = Sparse.build(found.starts, found.rows.tag).summed()
    return uses.with_values(np.log2(1 + uses.values))


def _communities(world: World, users: Array) -> Sparse:
    found = public_memberships(world, users)
    return Sparse.build(found.starts, found.rows.community)


INTERESTS: dict[str, Callable[[World, Array], Sparse]] = {"items": _items, "tags": _tags, "communities": _communities}
"""What each of some users cares for now, and how much."""


@dataclass(frozen=True, eq=False)
class Taste:
    rarity: NDArray[np.float32]  # for each interest, and last for any that is new since the fit
    profiles: Sparse  # for each user
    fans: Sparse  # for each interest, the users in whose profiles it weighs most

    @cached_property
    def breadth(self) -> NDArray[np.float32]:
        """log(1 + the size of each profile), with a last place for users who are new since the fit."""
        return np.log1p(np.append(self.profiles.lengths, 0), dtype=np.float32)

    def alike(self, profiles: Sparse) -> Sparse:
        """A lower bound on the cosine, for the users who are quick to find."""
        return profiles.times(self.fans)


def fit_tastes(world: World) -> dict[str, Taste]:
    """A Taste for each of the INTERESTS that anybody has."""
    tastes, batches = {}, np.array_split(world.users.rows.n, len(world.users) // USERS_AT_ONCE + 1)
    for name, read in INTERESTS.items():
        parts = [read(world, users) for users in batches]
        counts = np.bincount(np.concatenate([part.ids for part in parts]))
        if len(counts):
            rarity = np.log1p(len(world.users) / np.maximum(np.append(counts, 1), 1)).astype(np.float32)
            profiles = Sparse.stack([weighed(part, rarity) for part in parts])
            tastes[name] = Taste(rarity, profiles, profiles.transposed(len(counts)).top(MOST_FANS))
    return tastes


def weighed(interests: Sparse, rarity: Array) -> Sparse:
    """Each user's most telling interests, as a vector of length 1."""
    kept = interests.with_values(interests.values * rarity.take(interests.ids, mode="clip")).top(PROFILE_SIZE)
    return kept.with_values(unit_length(kept.owners, kept.values.astype(np.float64)))
