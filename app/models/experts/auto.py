"""The default experts: people whose answers were accepted, and who are answering now.

For a new question, those who have written on its subject come first. A blend estimates how likely each is to answer.
It learns from the latest questions, each seen only through the answers that were written before it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.data.rows import Array, Rows
from app.data.world import SPAMMER, World
from app.models.arrays import fitted
from app.models.base import Score, Scored, Training
from app.models.blend.candidates import CandidateBatch
from app.models.blend.fit import Examples, fit_blend, fixed_blend
from app.models.blend.model import Blend
from app.models.blend.sparse import Sparse
from app.models.experts.activity import LONG, SHORT, decay
from app.models.experts.history import AnswerHistory, ages, credit, credited_answers
from app.models.experts.quality import AnswerQuality, fit_answer_quality
from app.models.experts.rankings import QUESTION_CHARACTERS, Authorities, Match, Question, TopicRankings, add_up, row
from app.models.experts.signals import MAX_POSTINGS, PRIOR, ExpertSignals, QuestionBatch, invert
from app.models.experts.subject import on_subject, text_similarities
from app.models.experts.topics import question_topics
from app.models.text.tfidf import Vocabulary

INDEXED_TEXTS = 30_000  # of the latest answers
MAX_TRAINING_QUESTIONS = 1_000
CUTOFFS = 10  # points in the history at which the training questions' signals are computed
FRESH_ANSWERS = 200
KEYWORD_QUERY_WORDS = 4  # A text so short does not name a topic by chance.


@dataclass(frozen=True, eq=False)
class AutoExperts(TopicRankings):
    vocabulary: Vocabulary
    signals: ExpertSignals
    blend: Blend
    quality: AnswerQuality
    numbered: int  # answers with lower numbers were there for the fit
    latest: tuple[float, ...]  # the time of the fit's last dated answer, if it had one
    spammers: Array  # at the fit
    scores: tuple[Score, ...]

    def rank(self, world: World, topic: str | None) -> Scored:
        known, fresh = super().rank(world, topic), self._fresh(world)
        if not len(fresh):
            return known
        size = self.signals.activity.size
        added = Scored(fresh.author, _decayed_credit(fresh, size))
        if topic is not None:
            labelled = question_topics(world, fresh.question)
            added = added.where(np.array([topic.casefold() in map(str.casefold, labels) for labels in labelled]))
        return add_up(Scored(known.ids, known.scores * decay(len(fresh), size)[LONG]), added)

    def match(self, world: World, question: Question) -> Match:
        """Everybody's score is their chance of answering.

        A specialist's is multiplied by their closest answer's similarity, and the specialists' scores sum to 1.
        """
        fresh = self._fresh(world)
        vectors = self.topics.vectors([self.topics_of(question), *question_topics(world, fresh.question)])
        topics, fresh_topics = vectors.between(0, 1), vectors.between(1, len(vectors))
        closest = self._closest_answers(world, question, topics, fresh, fresh_topics)
        queries = _queries(np.array([question.author]), topics, [question.text], self.vocabulary)
        chances = self._chances(self.signals.batch(queries, fresh, fresh_topics))
        scores = closest.similarity * chances(closest.author)
        questions = dict(zip(closest.author.tolist(), closest.question.tolist(), strict=True))
        match = self._with_others(world, Scored(closest.author, scores / scores.sum()), questions)
        return match._replace(others=Scored(match.others.ids, chances(match.others.ids)))

    def _chances(self, batch: CandidateBatch) -> Callable[[Array], Array]:
        """Gives users' chances of answering the batch's one question. A non-candidate gets the lowest candidate's."""
        if not batch.ids.size:
            return lambda users: np.ones(len(users))
        chances = softmax(self.blend.score(batch)[0])
        by_user = np.bincount(batch.ids[0], chances)
        return lambda users: fitted(by_user, users).clip(chances.min())

    def _closest_answers(
        self, world: World, question: Question, topics: Sparse, fresh: Rows, fresh_topics: Sparse
    ) -> Rows:
        """Each `author` of an answer on the subject, with the `question` and `similarity` of their closest one."""
        known = self.answers.rows
        indexes = self.signals.by_topic, invert(fresh_topics, first=len(known))
        by_topic = add_up(*(row(topics.times(index, reading=MAX_POSTINGS), 0) for index in indexes))
        texts = " ".join(self.topics_of(question)), question.text[:QUESTION_CHARACTERS]
        cosines = [by_topic, *(text_similarities(self.vocabulary, self.signals.by_word, text) for text in texts)]
        removed = self.answers.removed(world)
        cosines = [found.where(~np.isin(found.ids, removed)) for found in cosines]
        labelled = bool(question.topics) or len(texts[1].split()) <= KEYWORD_QUERY_WORDS
        positions, similarity = on_subject(*cosines, labelled=labelled)
        authors, first = np.unique(_joined(known.author, fresh.author, positions), return_index=True)
        questions = _joined(known.question, fresh.question, positions[first])
        return Rows(author=authors, question=questions, similarity=similarity[first])

    def _fresh(self, world: World) -> Rows:
        """Of the site's last answers, those written since the fit, or by someone cleared of spam since.

        Old ones that arrive late wait for the next fit.
        """
        rows = world.answers.rows[-FRESH_ANSWERS:]
        new = (rows.n >= self.numbered) & (rows.at >= max(self.latest, default=-np.inf))
        return credited_answers(world, rows[new | np.isin(rows.author, self.spammers)])


def fit_auto(world: World, training: Training) -> AutoExperts:
    history = AnswerHistory.gather(world)
    answers, topical = history.answers, history.topical
    indexed = answers[-INDEXED_TEXTS:]
    vocabulary, counts = Vocabulary.fit(_documents(world, indexed))
    by_word = invert(Sparse.from_scipy(vocabulary.weigh(counts)), first=len(answers) - len(indexed))
    by_topic = invert(history.vectors)
    examples = []
    for known, asked in _cutoffs(world, answers):
        signals = ExpertSignals.build(answers[:known], by_topic, by_word)
        examples.append(_examples(world, history, signals, asked, vocabulary))
    blend = fit_blend(examples, PRIOR, training, task="experts") if examples else fixed_blend(PRIOR, (), tuple(PRIOR))
    return AutoExperts(
        history.topics,
        history.tally(topical.topic, topical.author, _decayed_credit(answers, len(answers))[topical.position]),
        Authorities.fit(history),
        history.kept(),
        vocabulary,
        ExpertSignals.build(answers, by_topic, by_word),
        blend,
        fit_answer_quality(world),
        numbered=len(world.answers),
        latest=tuple(answers.at[np.isfinite(answers.at)][-1:].tolist()),
        spammers=np.flatnonzero(world.flags & SPAMMER),
        scores=blend.scores,
    )


def _joined(first: Array, second: Array, positions: Array) -> Array:
    """`np.append(first, second)[positions]`, without copying `first`."""
    return fitted(first, positions) + fitted(second, positions - len(first))


def _decayed_credit(answers: Rows, history: int) -> Array:
    return credit(answers) * decay(ages(answers), history)[:, [SHORT, LONG]].mean(axis=1)


def _documents(world: World, answers: Rows) -> list[str]:
    """Each answer's text, with its question's topics and text."""
    topics, asked = question_topics(world, answers.question), _question_texts(world, answers.question)
    parts = zip(topics, asked, world.answers.texts("text", answers), strict=True)
    return [" ".join([*labels, question, answer[:QUESTION_CHARACTERS]]) for labels, question, answer in parts]


def _question_texts(world: World, questions: Array) -> list[str]:
    texts = iter(world.questions.text("text", questions[questions >= 0]))
    return [next(texts)[:QUESTION_CHARACTERS] if question >= 0 else "" for question in questions.tolist()]


def _queries(askers: Array, topics: Sparse, texts: list[str], vocabulary: Vocabulary) -> QuestionBatch:
    words = vocabulary.transform(text[:QUESTION_CHARACTERS] for text in texts)
    return QuestionBatch(Sparse.from_padded(askers[:, None]), topics, Sparse.from_scipy(words))


def _cutoffs(world: World, answers: Rows) -> list[tuple[int, Array]]:
    """The later half of the questions in batches, each with the number of answers that came before all of them."""
    replies = answers[answers.question >= 0]
    questions, first = np.unique(replies.question, return_index=True)
    asked, answered = world.questions.rows.at[questions], replies.at[first]
    known = np.searchsorted(answers.at, np.where(np.isfinite(asked), np.minimum(asked, answered), answered))
    latest = np.argsort(known, kind="stable")[len(known) // 2 :][-MAX_TRAINING_QUESTIONS:]
    batches = np.array_split(latest[known[latest] > 0], CUTOFFS)
    return [(int(known[batch[0]]), np.sort(questions[batch])) for batch in batches if len(batch)]


def _examples(
    world: World, history: AnswerHistory, signals: ExpertSignals, questions: Array, vocabulary: Vocabulary
) -> Examples:
    answers, topics = history.answers, history.topics
    vectors, texts = topics.vectors(question_topics(world, questions)), _question_texts(world, questions)
    queries = _queries(world.questions.rows.author[questions], vectors, texts, vocabulary)
    replies = answers[np.isin(answers.question, questions)]
    replies = replies[np.argsort(replies.question, kind="stable")]
    starts = np.append(np.searchsorted(replies.question, questions), len(replies))
    answerers = Sparse.build(starts, replies.author, credit(replies))
    batch = signals.batch(queries, answers[:0], topics.vectors([]))
    return Examples(batch, answerers, questions, np.zeros(len(questions), bool))
