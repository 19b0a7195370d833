"""The answers that earn their authors something, oldest first."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from app.data.rows import Array, Rows, last_of_each
from app.data.world import SPAMMER, World
from app.models.arrays import fitted, pair_keys, split_keys
from app.models.blend.sparse import Sparse
from app.models.experts.topics import OVERALL, QuestionTopics, question_topics
from app.models.network.extraction import answers_to_others
from app.models.public import public_posts

UNACCEPTED = 0.3
"""The credit for an answer, beside 1 for an accepted one: about the share of answers that are accepted."""


def shown_answers(world: World, answers: Rows) -> Rows:
    """Those of `answers` that are neither deleted, removed nor by a spammer."""
    return answers[public_posts(world, "answer", answers)]


def credited_answers(world: World, answers: Rows) -> Rows:
    """One of `answers` for each question and author, with its `asker`. None is to a spammer, or to oneself."""
    rows = answers_to_others(world, shown_answers(world, answers))
    rows = rows[fitted(world.flags, rows.asker) & SPAMMER == 0]
    rows = rows[np.argsort(rows.accepted, kind="stable")]
    rows = rows[last_of_each(np.where(rows.question >= 0, rows.question, ~rows.n), rows.author)]
    return rows.replace(at=np.minimum(rows.at, world.now))[np.argsort(rows.at, kind="stable")]


def ages(answers: Rows) -> Array:
    """How many of these answers came after each. Unlike days, this does not run on in a quiet month."""
    return len(answers) - np.searchsorted(answers.at, answers.at, side="right")


def credit(answers: Rows) -> Array:
    return np.where(answers.accepted, 1, UNACCEPTED)


@dataclass(frozen=True, eq=False)
class FittedAnswers:
    """The answers that a model was fitted on, so that those which are removed later stop counting at once."""

    rows: Rows  # n, question, author and credit
    vectors: Sparse  # each answer's topics

    def removed(self, world: World) -> Array:
        """The positions of the answers that a moderator has removed, or whose question is removed."""
        answers, questions = world.removed_posts["answer"], world.removed_posts["question"]
        cached = self._removed[0]
        if cached[0] is not answers or cached[1] is not questions:  # A decision replaces these arrays.
            is_removed = np.isin(self.rows.n, answers) | np.isin(self.rows.question, questions)
            cached = self._removed[0] = answers, questions, np.flatnonzero(is_removed)
        return cached[2]

    def remaining_shares(self, world: World, topic: int, users: Array) -> Array:
        """(users,): the share of each one's credit in the topic that is not from `removed` answers."""
        removed = self.removed(world)
        if not len(removed):
            return np.ones(len(users), np.float32)
        credits = self.rows.credit.copy()
        if topic != OVERALL:
            credits *= np.bincount(self.vectors.owners[self.vectors.ids == topic], minlength=len(credits))
        before = fitted(np.bincount(self.rows.author, credits), users)
        credits[removed] = 0
        return (fitted(np.bincount(self.rows.author, credits), users) / before).astype(np.float32)

    @cached_property
    def _removed(self) -> list[tuple[Any, ...]]:
        """One entry: the latest result of `removed`, after the two arrays that it came from."""
        return [(None, None, None)]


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

    def kept(self) -> FittedAnswers:
        rows = self.answers
        return FittedAnswers(
            Rows(n=rows.n, question=rows.question, author=rows.author, credit=credit(rows)), self.vectors
        )

    def tally(self, topics: Array, users: Array, values: Array) -> Sparse:
        """A row for each topic, with each user's sum of `values`, largest first."""
        pairs, pair = np.unique(pair_keys(topics, users), return_inverse=True)
        (topics, users), sums = split_keys(pairs), np.bincount(pair, values).astype(np.float32)
        order = np.lexsort((-sums, topics))
        return Sparse.build(np.searchsorted(topics, np.arange(len(self.topics) + 1)), users[order], sums[order])
