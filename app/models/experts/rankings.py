"""Users ranked within each topic: what every model of experts holds, and all that the classic ones need."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.base import NOTHING, Scored, joined
from app.models.blend.sparse import Sparse
from app.models.experts.gamma import authority_cut
from app.models.experts.history import AnswerHistory, FittedAnswers
from app.models.experts.topics import OVERALL, QuestionTopics
from app.models.text.tfidf import split_words

FITTED_TOPICS = 200
QUESTION_TOPICS = 10
QUESTION_CHARACTERS = 2_000
READ_PER_TOPIC = 2_000
FILL_SHARE = 0.5
"""The first of those who fill a list scores this share of the last one who knows the subject."""


class Question(NamedTuple):
    author: int = NOBODY
    topics: tuple[str, ...] = ()
    text: str = ""


class Match(NamedTuple):
    """The people for a question, in any order."""

    specialists: Scored  # who know its subject
    others: Scored  # who fill the list
    closest: dict[int, int]  # by specialist, the most similar question that they answered

    def ranking(self) -> Scored:
        """Both together, with every specialist above all the others."""
        floor = FILL_SHARE * self.specialists.scores.min(initial=1)
        return add_up(self.specialists, Scored(self.others.ids, floor * _relative(self.others.scores)))


def row(table: Sparse, number: int) -> Scored:
    entries = slice(*table.starts[number : number + 2])
    return Scored(table.ids[entries], table.values[entries])


def add_up(*parts: Scored) -> Scored:
    ids, scores = joined(NOTHING, *parts)
    return row(Sparse.row(ids, scores).summed(), 0)


def _relative(scores: Array) -> Array:
    return scores / scores.max(initial=1e-30)


@dataclass(frozen=True, eq=False)
class Authorities:
    best_answers: Sparse  # by topic and user, most first
    cuts: tuple[int, ...]  # of the FITTED_TOPICS most used topics; a smaller one's is fitted when it is asked for

    @classmethod
    def fit(cls, history: AnswerHistory) -> "Authorities":
        won = history.tally(history.won.topic, history.won.author, np.ones(len(history.won)))
        return cls(won, tuple(authority_cut(row(won, topic).scores) for topic in range(min(len(won), FITTED_TOPICS))))

    def of(self, topic: int) -> NDArray[np.int32]:
        users, counts = row(self.best_answers, topic)
        return users[counts >= (self.cuts[topic] if topic < len(self.cuts) else authority_cut(counts))]


@dataclass(frozen=True, eq=False)
class TopicRankings:
    topics: QuestionTopics
    table: Sparse  # each topic's users, best first
    authorities: Authorities
    answers: FittedAnswers

    def rank(self, world: World, topic: str | None) -> Scored:
        """Everybody with a score in the topic, or overall."""
        found = [OVERALL] if topic is None else self.topics.known([topic])
        return self._current(world, found[0]) if found else NOTHING

    def match(self, world: World, question: Question) -> Match:
        """A specialist's score is the sum of their scores in the question's topics."""
        leaders = [self._current(world, topic, READ_PER_TOPIC) for topic in self.topics.known(self.topics_of(question))]
        return self._with_others(world, add_up(*leaders), {})

    def are_authorities(self, users: Array, question: Question) -> NDArray[np.bool_]:
        """Which users are an authority in one of the question's topics, or if it has none, overall."""
        topics = self.topics.known(self.topics_of(question)) or ([] if question.topics else [OVERALL])
        return np.isin(users, np.concatenate([NOTHING.ids, *map(self.authorities.of, topics)]))

    def topics_of(self, question: Question) -> list[str]:
        """The question's topics, or for lack of any, those that its text names."""
        if question.topics:
            return list(question.topics[:QUESTION_TOPICS])
        words = split_words(question.text[:QUESTION_CHARACTERS])
        return self.topics.names.take(self.topics.known(words)[:QUESTION_TOPICS])

    def warm_up(self, world: World) -> None:
        self.match(world, Question(text="anything"))

    def _current(self, world: World, topic: int, count: int | None = None) -> Scored:
        """The first `count` of a topic's users. A score loses the share of its answers removed since the fit."""
        users, scores = row(self.table, topic).where(slice(count))
        shares = self.answers.remaining_shares(world, topic, users)
        return Scored(users, scores * shares).where(shares > 0)

    def _with_others(self, world: World, specialists: Scored, closest: dict[int, int]) -> Match:
        specialists = specialists.where(specialists.scores > 0)
        overall = self._current(world, OVERALL, READ_PER_TOPIC)
        return Match(specialists, overall.where(~np.isin(overall.ids, specialists.ids)), closest)
