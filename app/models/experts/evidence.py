"""Who might answer a question, and what speaks for each: their activity, and their answers to questions like it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Rows
from app.models.blend.candidates import CandidateBatch, rank_fusion
from app.models.blend.sparse import Sparse
from app.models.experts.activity import EVER, HALF_LIVES, LATELY, LEADERS, THIS_WHILE, Activity, fading
from app.models.experts.history import ages, worth

CANDIDATES = 150
LATEST_READ = 1_000  # of the answers under a word or topic
QUESTION_WORDS = 48
PRIOR = {
    "answered_lately": 0.3,
    "answered_this_while": 0.3,
    "accepted_this_while": 0.3,
    "topic_fit": 1.0,
    "text_fit": 0.5,
}


class Queries(NamedTuple):
    """A batch of questions: a row of each."""

    askers: Sparse
    topics: Sparse
    words: Sparse


def invert(vectors: Sparse, first: int = 0) -> Sparse:
    """For each column, the rows that have it, last first. Rows are numbered from `first`."""
    order = len(vectors.ids) - 1 - np.argsort(vectors.ids[::-1], kind="stable")
    starts = np.searchsorted(vectors.ids[order], np.arange(vectors.width + 1))
    return Sparse.build(starts, vectors.owners[order] + first, vectors.values[order])


@dataclass(frozen=True, eq=False)
class Evidence:
    """What was known at one moment. A question reads a bounded part of it, however long the history."""

    activity: Activity
    by_topic: Sparse  # topic -> answers, latest first
    by_word: Sparse
    authors: Sparse  # answer -> its author, by how recent it is
    merits: Sparse  # the same, and by its worth

    @classmethod
    def build(cls, answers: Rows, by_topic: Sparse, by_word: Sparse) -> "Evidence":
        """From the first part of a history, and the indexes of all of it."""
        by_topic, by_word = (index.where(index.ids < len(answers)) for index in (by_topic, by_word))
        return cls(Activity.build(answers), by_topic, by_word, *_credits(answers, len(answers)))

    def slate(self, queries: Queries, fresh: Rows, fresh_topics: Sparse) -> CandidateBatch:
        """`fresh` answers came after that moment. They count by their topics, but their texts are not read."""
        size, since = self.activity.size, fading(len(fresh), self.activity.size)[THIS_WHILE]
        fresh_authors, fresh_merits = _credits(fresh, size)
        alike, fresh_alike = (
            queries.topics.times(index, reading=LATEST_READ) for index in (self.by_topic, invert(fresh_topics))
        )
        worded = queries.words.top(QUESTION_WORDS).times(self.by_word, reading=LATEST_READ)
        worded = worded.with_values(worded.values**2)
        on_topic, fresh_on_topic = alike.times(self.merits), fresh_alike.times(fresh_merits)
        on_text = worded.times(self.merits)
        newcomers = Sparse.from_padded(fresh.author[None]).summed()
        ballots = [
            *self.activity.leaders,
            *(part.top(LEADERS) for part in (on_topic, on_text, fresh_on_topic, newcomers)),
        ]
        ids = rank_fusion(ballots, CANDIDATES, without=queries.askers)

        answered, accepted, idle = self.activity.of(ids, fresh)
        topic_sums = since * alike.times(self.authors).at(ids) + fresh_alike.times(fresh_authors).at(ids)
        text_sums = since * worded.times(self.authors).at(ids)
        counts = answered[..., THIS_WHILE]
        statistics = {
            **{f"answered_{name}": np.log(answered[..., k] + 0.1) for k, name in enumerate(HALF_LIVES)},
            **{f"accepted_{name}": np.log(accepted[..., k] + 0.3) for k, name in enumerate(HALF_LIVES) if k >= LATELY},
            "acceptance": np.log((accepted[..., EVER] + 1) / (answered[..., EVER] + 4)),
            "idle": np.log1p(idle),
            "topic_fit": _lift(topic_sums, counts, (alike.sums + fresh_alike.sums) / max(size + len(fresh), 1)),
            "text_fit": _lift(text_sums, counts, worded.sums / max(size, 1)),
        }
        signals = {"topic": since * on_topic.at(ids) + fresh_on_topic.at(ids), "text": on_text.at(ids)}
        return CandidateBatch(ids, signals, statistics)


def _credits(answers: Rows, history: int) -> tuple[Sparse, Sparse]:
    authors = Sparse.build(np.arange(len(answers) + 1), answers.author, fading(ages(answers), history)[:, THIS_WHILE])
    return authors, authors.with_values(authors.values * worth(answers))


def _lift(sums: Array, counts: Array, means: Array) -> Array:
    """How much more like the question a user's answers are than the mean answer, with two ordinary ones added."""
    mean = means[:, None]
    return np.log((sums / np.maximum(mean, 1e-12) + 2) / (counts + 2)) * (mean > 0)
