"""Users ranked within each topic: what every model of experts holds, and all that the classic ones need."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.base import NOTHING, Scored
from app.models.blend.sparse import Sparse
from app.models.experts.gamma import authority_cut
from app.models.experts.history import AnswerHistory
from app.models.experts.topics import OVERALL, QuestionTopics
from app.models.text.tfidf import split_words

FITTED_TOPICS = 200
QUESTION_TOPICS = 10
QUESTION_CHARACTERS = 2_000
READ_PER_TOPIC = 2_000
TIE_BREAK = 1e-5


class Question(NamedTuple):
    author: int = NOBODY
    topics: tuple[str, ...] = ()
    text: str = ""


def row(table: Sparse, number: int) -> Scored:
    entries = slice(*table.starts[number : number + 2])
    return Scored(table.ids[entries], table.values[entries])


def add_up(*parts: Scored) -> Scored:
    ids, scores = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    return row(Sparse.build(np.array([0, len(ids)]), ids, scores).summed(), 0)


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

    def rank(self, world: World, topic: str | None) -> Scored:
        """Everybody with a score in the topic, or overall."""
        found = [OVERALL] if topic is None else self.topics.known([topic])
        return row(self.table, found[0]) if found else NOTHING

    def match(self, world: World, question: Question) -> Scored:
        """The sum of each user's scores in the question's topics."""
        leaders = [row(self.table, topic).where(slice(READ_PER_TOPIC)) for topic in self._known_topics(question)]
        return self._filled(*leaders)

    def are_authorities(self, users: Array, question: Question) -> NDArray[np.bool_]:
        """Which users are an authority in one of the question's topics, or if it has none, overall."""
        topics = self._known_topics(question) or ([] if question.topics else [OVERALL])
        return np.isin(users, np.concatenate([NOTHING.ids, *map(self.authorities.of, topics)]))

    def topics_of(self, question: Question) -> list[str]:
        """The question's topics, or for lack of any, those that its text names."""
        if question.topics:
            return list(question.topics[:QUESTION_TOPICS])
        words = split_words(question.text[:QUESTION_CHARACTERS])
        return self.topics.names.take(self.topics.known(words)[:QUESTION_TOPICS])

    def warm_up(self, world: World) -> None:
        self.match(world, Question(text="anything"))

    def _known_topics(self, question: Question) -> list[int]:
        return self.topics.known(self.topics_of(question))

    def _filled(self, *parts: Scored) -> Scored:
        """The overall ranking breaks ties, and fills the list."""
        users, scores = row(self.table, OVERALL).where(slice(READ_PER_TOPIC))
        return add_up(*parts, Scored(users, TIE_BREAK * scores / scores.max(initial=1)))
