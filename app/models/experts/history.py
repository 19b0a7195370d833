"""The answers that earn their authors something, oldest first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.rows import Array, Rows, last_of_each
from app.data.world import ERASED, SPAMMER, World
from app.models.arrays import pair_keys, split_keys
from app.models.blend.sparse import Sparse
from app.models.experts.topics import OVERALL, QuestionTopics, question_topics
from app.models.network.extraction import answers_to_others

UNACCEPTED = 0.3
"""The credit for an answer, beside 1 for an accepted one: about the share of answers that are accepted."""


def credited_answers(world: World, answers: Rows) -> Rows:
    """One of `answers` for each question and author, with its `asker`. Nothing by or for a spammer, or for oneself."""
    rows = answers_to_others(world, answers)
    honest = world.flags[rows.author] & (ERASED | SPAMMER) == 0
    rows = rows[honest & ((rows.asker < 0) | (world.flags[rows.asker] & SPAMMER == 0))]
    rows = rows[np.argsort(rows.accepted, kind="stable")]
    rows = rows[last_of_each(np.where(rows.question >= 0, rows.question, ~rows.n), rows.author)]
    return rows.replace(at=np.minimum(rows.at, world.now))[np.argsort(rows.at, kind="stable")]


def ages(answers: Rows) -> Array:
    """How many of these answers came after each. Unlike days, this does not run on in a quiet month."""
    return len(answers) - np.searchsorted(answers.at, answers.at, side="right")


def credit(answers: Rows) -> Array:
    return np.where(answers.accepted, 1, UNACCEPTED)


@dataclass(frozen=True, eq=False)
class AnswerHistory:
    answers: Rows
    topics: QuestionTopics
    vectors: Sparse  # each answer's topics

    @classmethod
    def gather(cls, world: World) -> "AnswerHistory":
        answers = credited_answers(world, world.answers.rows)
        labelled = question_topics(world, answers.question)
        topics = QuestionTopics.fit(labelled)
        return cls(answers, topics, topics.vectors(labelled))

    @cached_property
    def topical(self) -> Rows:
        """Every answer under each `topic` of its question and under OVERALL, with its `position` in `answers`."""
        position = np.append(np.arange(len(self.answers)), self.vectors.owners)
        topic = np.append(np.full(len(self.answers), OVERALL), self.vectors.ids)
        return self.answers[position].replace(topic=topic, position=position)

    @cached_property
    def won(self) -> Rows:
        return self.topical[self.topical.accepted]

    def tally(self, topics: Array, users: Array, values: Array) -> Sparse:
        """A row for each topic, with each user's sum of `values`, largest first."""
        pairs, pair = np.unique(pair_keys(topics, users), return_inverse=True)
        (topics, users), sums = split_keys(pairs), np.bincount(pair, values).astype(np.float32)
        order = np.lexsort((-sums, topics))
        return Sparse.build(np.searchsorted(topics, np.arange(len(self.topics) + 1)), users[order], sums[order])
