"""What a signal is: one source of evidence, which may propose candidates and gives the ranker features of them."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array, Groups, Rows
from app.data.world import World
from app.models.arrays import Mask
from app.models.base import Training
from app.models.blend.sparse import Sparse
from app.models.content.index import ContentIndex
from app.models.items.auto.config import Config
from app.models.items.auto.profiles import Profiles
from app.models.items.auto.queries import Queries

SomeSignal = TypeVar("SomeSignal", bound="Signal")


class Feature(NamedTuple):
    name: str
    prior: float = 0.0
    """Its weight in log odds, where there is too little data to learn one."""
    newcomer_prior: float = 0.0
    """The same, for users with no history."""
    relative: bool = True
    """Whether the ranker sees it divided by the query's largest. If not, give counts as logarithms."""


class Signal(Protocol):
    """A frozen dataclass of arrays that subclasses this, and has a line in `signals/__init__.py`."""

    features: ClassVar[tuple[Feature, ...]]
    retrieval_weight: ClassVar[float] = 1.0
    """The say of each of its lists of candidates, beside the other signals', before a hold-out tunes it."""
    slow: ClassVar[bool] = False
    """Whether the fit takes long, and barely changes with 1% more feedback."""
    essential: ClassVar[bool] = False
    """Whether it stays though a hold-out shows no use for it, since users expect their lists to reflect it."""

    @classmethod
    def fit(cls, data: "TrainingData") -> Self | None:
        """None if the data has nothing for it, such as times or texts."""

    def candidates(self, queries: Queries) -> list[Sparse]:
        """Lists of items with positive scores, each with a row for every query or a single row for all."""
        return []

    def search(self, queries: Queries, pool: NDArray[np.int32]) -> list[Sparse]:
        """More such lists out of `pool`, the most popular of the items that pass a filter."""
        return []

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        """Write the (features, queries, candidates) values for `ids` into `out`, which holds zeros.

        `found` is what `candidates` returned. `ids` may hold NOBODY, and items that are newer than the fit.
        """


FittedSignals = dict[type[Signal], Signal | None]


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What signals are fitted on: everybody's feedback, less what a hold-out hides."""

    world: World
    training: Training
    config: Config
    records: Rows
    """The feedback before it is merged, with its repeats."""
    profiles: Profiles
    public: Profiles
    """From public records alone. Nothing else may travel along ties."""
    isolated: Mask
    """(items,): those that may have no neighbours."""
    offered: Mask
    ties: Groups
    content: ContentIndex
    is_hold_out: bool
    fitted: FittedSignals = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of items."""
        return len(self.offered)

    def signal(self, kind: type[SomeSignal]) -> SomeSignal | None:
        """A signal, fitted once for all that build on it."""
        if kind not in self.fitted:
            self.fitted[kind] = kind.fit(self)
        return cast(SomeSignal | None, self.fitted[kind])
