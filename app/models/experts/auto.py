"""The default experts: people whose answers were accepted, and who are answering now.

For a new question, a blend weighs the evidence. It learns from the latest questions, each seen only through the
answers that were written before it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Score, Scored, Training
from app.models.blend.fit import Examples, fit_blend, fixed_blend
from app.models.blend.model import Blend
from app.models.blend.sparse import Sparse
from app.models.experts.activity import LATELY, THIS_WHILE, fading
from app.models.experts.evidence import PRIOR, Evidence, Queries, invert
from app.models.experts.history import History, ages, credited_answers, worth
from app.models.experts.standings import QUESTION_CHARACTERS, Authorities, Question, Standings, add_up
from app.models.experts.topics import Topics, question_topics
from app.models.text.tfidf import Vocabulary

INDEXED_TEXTS = 30_000  # of the latest answers
MOST_LESSONS = 1_000  # questions
MOMENTS = 10  # at which the evidence for the lessons is gathered
FRESH_ANSWERS = 200


@dataclass(frozen=True, eq=False)
class ActiveExperts(Standings):
    vocabulary: Vocabulary
    evidence: Evidence
    blend: Blend
    numbered: int  # answers with lower numbers were there for the fit
    latest: tuple[float, ...]  # the time of the fit's last dated answer, if it had one
    scores: tuple[Score, ...]

    def rank(self, world: World, topic: str | None) -> Scored:
        fitted, fresh = super().rank(world, topic), self._fresh(world)
        if not len(fresh):
            return fitted
        size = self.evidence.activity.size
        added = Scored(fresh.author, _merit(fresh, size))
        if topic is not None:
            labelled = question_topics(world, fresh.question)
            added = added.where(np.array([topic.casefold() in map(str.casefold, labels) for labels in labelled]))
        return add_up(Scored(fitted.ids, fitted.scores * fading(len(fresh), size)[THIS_WHILE]), added)

    def match(self, world: World, question: Question) -> Scored:
        """Each candidate's chance, among them all, of writing the best answer."""
        fresh = self._fresh(world)
        topics = self.topics.vectors([self.topics_of(question), *question_topics(world, fresh.question)])
        queries = _queries(np.array([question.author]), topics.between(0, 1), [question.text], self.vocabulary)
        slate = self.evidence.slate(queries, fresh, topics.between(1, len(topics)))
        if not slate.ids.size:
            return self._with_the_rest()
        return self._with_the_rest(Scored(slate.ids[0], softmax(self.blend.score(slate)[0])))

    def _fresh(self, world: World) -> Rows:
        """The last answers written since the fit. Old ones that arrive late wait for the next fit."""
        rows = world.answers.rows
        rows = rows[max(self.numbered, len(rows) - FRESH_ANSWERS) :]
        return credited_answers(world, rows[rows.at >= max(self.latest, default=-np.inf)])


def fit_auto(world: World, training: Training) -> ActiveExperts:
    history = History.gather(world)
    answers, filed = history.answers, history.filed
    indexed = answers[-INDEXED_TEXTS:]
    texts = zip(_question_texts(world, indexed.question), world.answers.texts("text", indexed), strict=True)
    vocabulary, counts = Vocabulary.fit(f"{asked} {reply[:QUESTION_CHARACTERS]}" for asked, reply in texts)
    by_word = invert(Sparse.from_scipy(vocabulary.weigh(counts)), first=len(answers) - len(indexed))
    by_topic = invert(history.vectors)
    examples = [
        _examples(world, answers, Evidence.build(answers[:known], by_topic, by_word), asked, history.topics, vocabulary)
        for known, asked in _moments(world, answers)
    ]
    blend = fit_blend(examples, PRIOR, training, task="experts") if examples else fixed_blend(PRIOR, (), tuple(PRIOR))
    return ActiveExperts(
        history.topics,
        history.tally(filed.topic, filed.author, _merit(answers, len(answers))[filed.position]),
        Authorities.fit(history),
        vocabulary,
        Evidence.build(answers, by_topic, by_word),
        blend,
        numbered=len(world.answers),
        latest=tuple(answers.at[np.isfinite(answers.at)][-1:].tolist()),
        scores=blend.scores,
    )


def _merit(answers: Rows, history: int) -> Array:
    return worth(answers) * fading(ages(answers), history)[:, [LATELY, THIS_WHILE]].mean(axis=1)


def _question_texts(world: World, questions: Array) -> list[str]:
    texts = iter(world.questions.text("text", questions[questions >= 0]))
    return [next(texts)[:QUESTION_CHARACTERS] if question >= 0 else "" for question in questions.tolist()]


def _queries(askers: Array, topics: Sparse, texts: list[str], vocabulary: Vocabulary) -> Queries:
    words = vocabulary.transform(text[:QUESTION_CHARACTERS] for text in texts)
    return Queries(Sparse.from_padded(askers[:, None]), topics, Sparse.from_scipy(words))


def _moments(world: World, answers: Rows) -> list[tuple[int, Array]]:
    """The later half of the questions in batches, each with the number of answers that came before all of them."""
    replies = answers[answers.question >= 0]
    questions, first = np.unique(replies.question, return_index=True)
    asked, answered = world.questions.rows.at[questions], replies.at[first]
    known = np.searchsorted(answers.at, np.where(np.isfinite(asked), np.minimum(asked, answered), answered))
    lessons = np.argsort(known, kind="stable")[len(known) // 2 :][-MOST_LESSONS:]
    batches = np.array_split(lessons[known[lessons] > 0], MOMENTS)
    return [(int(known[batch[0]]), np.sort(questions[batch])) for batch in batches if len(batch)]


def _examples(
    world: World, answers: Rows, evidence: Evidence, questions: Array, topics: Topics, vocabulary: Vocabulary
) -> Examples:
    vectors, texts = topics.vectors(question_topics(world, questions)), _question_texts(world, questions)
    queries = _queries(world.questions.rows.author[questions], vectors, texts, vocabulary)
    replies = answers[np.isin(answers.question, questions)]
    replies = replies[np.argsort(replies.question, kind="stable")]
    right = Sparse.build(
        np.append(np.searchsorted(replies.question, questions), len(replies)), replies.author, worth(replies)
    )
    return Examples(
        evidence.slate(queries, answers[:0], topics.vectors([])), right, questions, np.zeros(len(questions), bool)
    )
