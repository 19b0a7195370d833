"""The topics of questions, numbered. Case does not matter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.texts import Texts, split_labels
from app.data.world import World
from app.models.blend.sparse import Sparse

OVERALL = 0
"""The number of the nameless topic that every question is in."""


def question_topics(world: World, questions: Array) -> list[list[str]]:
    """Each question's topics, as of now. NOBODY has none."""
    labels = iter(world.questions.text("topics", questions[questions >= 0]))
    return [split_labels(next(labels)) if question >= 0 else [] for question in questions.tolist()]


@dataclass(frozen=True, eq=False)
class Topics:
    """OVERALL, then the most used topic first."""

    names: Texts
    idf: NDArray[np.float32]  # with a last place for topics that the fit did not see

    @classmethod
    def fit(cls, labelled: Sequence[Sequence[str]]) -> "Topics":
        uses = Counter(label for labels in labelled for label in labels)
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for label in sorted(uses, key=lambda label: (-uses[label], label)):
            counts[spellings.setdefault(label.casefold(), label)] += uses[label]
        idf = np.log((1 + len(labelled)) / (1 + np.array([len(labelled), *counts.values(), 0]))) + 1
        return cls(Texts.pack(["", *counts]), idf.astype(np.float32))

    def __len__(self) -> int:
        return len(self.names)

    def known(self, labels: Iterable[str]) -> list[int]:
        """The distinct numbers of those labels that the fit saw."""
        return [number for number in dict.fromkeys(self._numbers.get(label.casefold()) for label in labels) if number]

    def vectors(self, labelled: Sequence[Sequence[str]]) -> Sparse:
        """A unit TF-IDF row for each list of labels. Unseen topics get numbers that hold within this one result."""
        numbers, unseen = self._numbers, dict[str, int]()
        rows = [
            {numbers.get(key) or unseen.setdefault(key, len(self) + len(unseen)) for key in map(str.casefold, labels)}
            for labels in labelled
        ]
        found = Sparse.build(np.cumsum([0, *map(len, rows)]), np.array([topic for row in rows for topic in row]))
        weights = self.idf[np.minimum(found.ids, len(self))]
        return found.with_values(weights / np.sqrt(np.bincount(found.owners, weights**2))[found.owners])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name.casefold(): number for number, name in enumerate(self.names.take(range(1, len(self))), 1)}
