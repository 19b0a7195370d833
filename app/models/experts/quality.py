"""Answer quality (Agichtein et al., 2008): a classifier on an answer's text, its author's record and readers' votes.

An answer is of high quality if its asker would accept it. A logistic regression learns that from the questions that
have an accepted answer and another one. An answer's own acceptance is never a feature.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from app.data.rows import Array, Groups
from app.data.world import World
from app.models.experts.history import shown_answers
from app.models.imports import importing
from app.models.text.tfidf import split_words

MAX_CHARACTERS = 5_000  # read of one text
MAX_ANSWERS = 1_000  # read of one question, the first
MIN_TRAINING_QUESTIONS, MAX_TRAINING_QUESTIONS = 30, 1_000
PRIOR_QUESTIONS = 50
"""With this many, about four for each feature, the learned weights count as much as the prior ones."""
FEATURES = {
    "length": 0.3,
    "length_beside_longest": 1.0,
    "capitals": 0.0,
    "punctuation": 0.0,
    "asks_back": -0.2,
    "question_overlap": 1.0,
    "arrival_order": -0.5,
    "delay": 0.0,
    "by_asker": 0.0,
    "author_answers": 0.0,
    "author_acceptance": 0.5,
    "votes": 0.5,
    "votes_beside_best": 1.5,
}
"""With the weights, in log odds, that serve until there are questions to learn from. Length led in the paper."""


@dataclass(frozen=True, eq=False)
class AnswerQuality:
    weights: Array  # (FEATURES,)
    intercept: float

    def judge(self, world: World, question: int) -> tuple[Array, Array]:
        """The numbers of the question's current answers, best first, and each one's chance of high quality."""
        answers = _answers_to(world, np.array([question]))
        chances = expit(features(world, answers) @ self.weights + self.intercept)
        order = np.argsort(-chances, kind="stable")
        return answers.rows.n[order], chances[order]


UNTRAINED = AnswerQuality(np.array([*FEATURES.values()]), intercept=-1.0)


def fit_answer_quality(world: World) -> AnswerQuality:
    with importing:
        from sklearn.linear_model import LogisticRegression

    rows = shown_answers(world, world.answers.rows)
    rows = rows[rows.question >= 0]
    contested = np.intersect1d(rows.question[rows.accepted], rows.question[~rows.accepted])
    answers = _answers_to(world, contested[-MAX_TRAINING_QUESTIONS:])
    if answers.rows.accepted.sum() < MIN_TRAINING_QUESTIONS:
        return UNTRAINED
    table = features(world, answers)
    means, spreads = table.mean(axis=0), table.std(axis=0)
    varies = spreads > 1e-9
    spreads[~varies] = 1
    fitted = LogisticRegression().fit((table - means) / spreads, answers.rows.accepted)
    # A feature that never varied keeps its prior weight: votes may come only after the fit.
    learned_share = varies * len(contested) / (len(contested) + PRIOR_QUESTIONS)
    weights = learned_share * fitted.coef_[0] / spreads + (1 - learned_share) * UNTRAINED.weights
    return AnswerQuality(weights, float(fitted.intercept_[0] - weights @ means))


def features(world: World, answers: Groups) -> Array:
    """(answers, FEATURES), for answers grouped by question, earliest first."""
    rows, owners = answers.rows, answers.owners
    texts = [text[:MAX_CHARACTERS] for text in world.answers.texts("text", rows)]
    words = [set(split_words(text)) for text in texts]
    asked = [set(split_words(text[:MAX_CHARACTERS])) for text in world.questions.text("text", rows.question)]
    lengths = np.array([len(text) + 1 for text in texts])
    votes, questions = np.arcsinh(rows.score), world.questions.rows[rows.question]
    dated = np.isfinite(rows.at) & np.isfinite(questions.at)
    delay_hours = np.subtract(rows.at, questions.at, out=np.zeros(len(rows)), where=dated).clip(0) / 3600
    answered, accepted = _other_answers(world, answers)

    def beside_best(values: Array) -> Array:
        best = np.full(len(answers.starts), -np.inf)
        np.maximum.at(best, owners, values)
        return values - best[owners]

    columns = {
        "length": np.log(lengths / 500),
        "length_beside_longest": beside_best(np.log(lengths)),
        "capitals": [sum(map(str.isupper, text)) for text in texts] / lengths,
        "punctuation": [sum(map(text.count, ".,;:")) for text in texts] / lengths,
        "asks_back": np.log1p([text.count("?") for text in texts]),
        "question_overlap": [len(own & theirs) / (len(theirs) + 1) for own, theirs in zip(words, asked, strict=True)],
        "arrival_order": np.log1p(np.arange(len(rows)) - answers.starts[owners]),
        "delay": np.log1p(delay_hours),
        "by_asker": (rows.author == questions.author) & (rows.author >= 0),
        "author_answers": np.log1p(answered),
        "author_acceptance": np.log((accepted + 1) / (answered - accepted + 2) * 2),
        "votes": votes,
        "votes_beside_best": beside_best(votes),
    }
    return np.column_stack([columns[name] for name in FEATURES])


def _answers_to(world: World, questions: Array) -> Groups:
    """For ascending questions, the answers that may be shown, earliest first."""
    rows = shown_answers(world, world.answers.by("question", questions).rows)
    rows = rows[np.lexsort((rows.at, rows.question))]
    rows = rows[np.arange(len(rows)) - rows.question.searchsorted(rows.question) < MAX_ANSWERS]
    return Groups.collect(questions.searchsorted(rows.question), rows, len(questions))


def _other_answers(world: World, answers: Groups) -> tuple[Array, Array]:
    """(answers,) each: how many other answers its author has written, and how many of those were accepted."""
    rows = answers.rows
    authors, author = np.unique(rows.author, return_inverse=True)
    written = shown_answers(world, world.answers.by("author", authors).rows)
    owners = authors.searchsorted(written.author)
    answered, accepted = (np.bincount(owners, counted, len(authors))[author] for counted in (None, written.accepted))
    return (answered - 1).clip(0), (accepted - rows.accepted).clip(0)
