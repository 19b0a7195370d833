"""The answers that earn their authors something, oldest first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.rows import Array, Rows, last_of_each
from app.data.world import ERASED, SPAMMER, World
from app.models.arrays import pair_keys, split_keys
from app.models.blend.sparse import Sparse
from app.models.experts.topics import OVERALL, Topics, question_topics
from app.models.network.extraction import answers_to_others

UNACCEPTED = 0.3
"""What an answer is worth beside an accepted one."""


def credited_answers(world: World, answers: Rows) -> Rows:
    """One of `answers` for each question and author, with its `asker`. Nothing by or for a spammer, or for oneself."""
    rows = answers_to_others(world, answers)
    honest = world.flags[rows.author] & (ERASED | SPAMMER) == 0
    rows = rows[honest & ((rows.asker < 0) | (world.flags[rows.asker] & SPAMMER == 0))]
    rows = rows[np.argsort(rows.accepted, kind="stable")]
    rows = rows[last_of_each(np.where(rows.question >= 0, rows.question, ~rows.n), rows.author)]
    return rows.replace(at=np.minimum(rows.at, world.now))[np.argsort(rows.at, kind="stable")]


def ages(answers: Rows) -> Array:
    """How many of these answers came after each. Counted so, a quiet month makes nobody a stranger."""
    return len(answers) - np.searchsorted(answers.at, answers.at, side="right")


def worth(answers: Rows) -> Array:
    return np.where(answers.accepted, 1, UNACCEPTED)


@dataclass(frozen=True, eq=False)
class History:
    answers: Rows
    topics: Topics
    vectors: Sparse  # each answer's topics

    @classmethod
    def gather(cls, world: World) -> "History":
        answers = credited_answers(world, world.answers.rows)
        labelled = question_topics(world, answers.question)
        topics = Topics.fit(labelled)
        return cls(answers, topics, topics.vectors(labelled))

    @cached_property
    def filed(self) -> Rows:
        """Every answer under each `topic` of its question and under OVERALL, with its `position` in `answers`."""
        position = np.append(np.arange(len(self.answers)), self.vectors.owners)
        topic = np.append(np.full(len(self.answers), OVERALL), self.vectors.ids)
        return self.answers[position].replace(topic=topic, position=position)

    @cached_property
    def won(self) -> Rows:
        return self.filed[self.filed.accepted]

    def tally(self, topics: Array, users: Array, values: Array) -> Sparse:
        """A row for each topic, with each user's sum of `values`, largest first."""
        pairs, pair = np.unique(pair_keys(topics, users), return_inverse=True)
        (topics, users), sums = split_keys(pairs), np.bincount(pair, values).astype(np.float32)
        order = np.lexsort((-sums, topics))
        return Sparse.build(np.searchsorted(topics, np.arange(len(self.topics) + 1)), users[order], sums[order])
