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
from app.models.arrays import unit_length
from app.models.blend.sparse import Sparse
from app.models.text.tfidf import smoothed_idf

OVERALL = 0
"""The number of the nameless topic that every question is in."""


def question_topics(world: World, questions: Array) -> list[list[str]]:
    """Each question's topics, as of now. NOBODY has none."""
    labels = iter(world.questions.text("topics", questions[questions >= 0]))
    return [split_labels(next(labels)) if question >= 0 else [] for question in questions.tolist()]


@dataclass(frozen=True, eq=False)
class QuestionTopics:
    """OVERALL, then the most used topic first."""

    names: Texts
    idf: NDArray[np.float32]  # the last is for topics that the fit did not see

    @classmethod
    def fit(cls, labelled: Sequence[Sequence[str]]) -> "QuestionTopics":
        uses = Counter(label for labels in labelled for label in labels)
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for label in sorted(uses, key=lambda label: (-uses[label], label)):
            counts[spellings.setdefault(label.casefold(), label)] += uses[label]
        frequencies = np.array([len(labelled), *counts.values(), 0])
        return cls(Texts.pack(["", *counts]), smoothed_idf(frequencies, len(labelled)))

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
        return found.with_values(unit_length(found.owners, self.idf[np.minimum(found.ids, len(self))]))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name.casefold(): number for number, name in enumerate(self.names.take(range(1, len(self))), 1)}
