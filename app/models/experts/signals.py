"""The candidates to answer a question, and their signals: activity, and answers to questions like it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Rows
from app.models.blend.candidates import CandidateBatch, rank_fusion
from app.models.blend.sparse import Sparse
from app.models.experts.activity import EVER, HALF_LIVES, LEADERS, LONG, SHORT, Activity, decay
from app.models.experts.history import ages, credit

CANDIDATES = 150
MAX_POSTINGS = 1_000  # of the answers under a word or topic
QUESTION_WORDS = 48
PRIOR = {
    "answered_short": 0.3,
    "answered_long": 0.3,
    "accepted_long": 0.3,
    "topic_fit": 1.0,
    "text_fit": 0.5,
}


class QuestionBatch(NamedTuple):
    """A batch of questions: a row of each."""

    askers: Sparse
    topics: Sparse
    words: Sparse


def invert(vectors: Sparse, first: int = 0) -> Sparse:
    """An inverted index: for each column, the rows that have it, last first. Rows are numbered from `first`."""
    order = len(vectors.ids) - 1 - np.argsort(vectors.ids[::-1], kind="stable")
    starts = np.searchsorted(vectors.ids[order], np.arange(vectors.width + 1))
    return Sparse.build(starts, vectors.owners[order] + first, vectors.values[order])


@dataclass(frozen=True, eq=False)
class ExpertSignals:
    """What was known at one cutoff. A question reads a bounded part of it, however long the history."""

    activity: Activity
    by_topic: Sparse  # topic -> answers, latest first
    by_word: Sparse
    authors: Sparse  # answer -> its author, by how recent it is
    credits: Sparse  # the same, and by its credit

    @classmethod
    def build(cls, answers: Rows, by_topic: Sparse, by_word: Sparse) -> "ExpertSignals":
        """From the first part of a history, and the indexes of all of it."""
        by_topic, by_word = (index.where(index.ids < len(answers)) for index in (by_topic, by_word))
        return cls(Activity.build(answers), by_topic, by_word, *_author_matrices(answers, len(answers)))

    def batch(self, queries: QuestionBatch, fresh: Rows, fresh_topics: Sparse) -> CandidateBatch:
        """`fresh` answers came after the cutoff. They count by their topics, but their texts are not read."""
        size, since = self.activity.size, decay(len(fresh), self.activity.size)[LONG]
        fresh_authors, fresh_credits = _author_matrices(fresh, size)
        by_topic, fresh_by_topic = (
            queries.topics.times(index, reading=MAX_POSTINGS) for index in (self.by_topic, invert(fresh_topics))
        )
        by_text = queries.words.top(QUESTION_WORDS).times(self.by_word, reading=MAX_POSTINGS)
        by_text = by_text.with_values(by_text.values**2)
        on_topic, fresh_on_topic = by_topic.times(self.credits), fresh_by_topic.times(fresh_credits)
        on_text = by_text.times(self.credits)
        newcomers = Sparse.from_padded(fresh.author[None]).summed()
        rankings = [
            *self.activity.leaders,
            *(part.top(LEADERS) for part in (on_topic, on_text, fresh_on_topic, newcomers)),
        ]
        ids = rank_fusion(rankings, CANDIDATES, without=queries.askers)

        answered, accepted, idle = self.activity.of(ids, fresh)
        topic_sums = since * by_topic.times(self.authors).at(ids) + fresh_by_topic.times(fresh_authors).at(ids)
        text_sums = since * by_text.times(self.authors).at(ids)
        counts = answered[..., LONG]
        statistics = {
            **{f"answered_{name}": np.log(answered[..., k] + 0.1) for k, name in enumerate(HALF_LIVES)},
            **{f"accepted_{name}": np.log(accepted[..., k] + 0.3) for k, name in enumerate(HALF_LIVES) if k >= SHORT},
            "acceptance": np.log((accepted[..., EVER] + 1) / (answered[..., EVER] + 4)),
            "idle": np.log1p(idle),
            "topic_fit": _lift(topic_sums, counts, (by_topic.sums + fresh_by_topic.sums) / max(size + len(fresh), 1)),
            "text_fit": _lift(text_sums, counts, by_text.sums / max(size, 1)),
        }
        signals = {"topic": since * on_topic.at(ids) + fresh_on_topic.at(ids), "text": on_text.at(ids)}
        return CandidateBatch(ids, signals, statistics)


def _author_matrices(answers: Rows, history: int) -> tuple[Sparse, Sparse]:
    authors = Sparse.build(np.arange(len(answers) + 1), answers.author, decay(ages(answers), history)[:, LONG])
    return authors, authors.with_values(authors.values * credit(answers))


def _lift(sums: Array, counts: Array, means: Array) -> Array:
    """How much more like the question a user's answers are than the mean answer, with two ordinary ones added."""
    mean = means[:, None]
    return np.log((sums / np.maximum(mean, 1e-12) + 2) / (counts + 2)) * (mean > 0)
