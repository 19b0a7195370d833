"""Each model's lists for the latest questions, when it knows only what was written before them."""

import numpy as np

from app.data.fields import NOBODY
from app.data.sets import distinct
from app.data.world import World
from app.models.base import Score, Training
from app.models.blend.metrics import TOP, measure
from app.models.blend.sparse import diagonal
from app.models.experts.history import credited_answers
from app.models.experts.rankings import Question
from app.models.experts.registry import MODELS
from app.models.experts.topics import question_topics

HIDDEN_SHARE = 0.25
MAX_HIDDEN = 2_000
MIN_QUESTIONS = 10


def evaluate(world: World, training: Training) -> list[Score]:
    """The right answer is the author of the accepted answer, if they had answered before. Needs dated questions."""
    questions, answers = world.questions.rows, credited_answers(world, world.answers.rows)
    won = answers[answers.accepted & (answers.question >= 0)]
    asked = questions.at[won.question]
    hidden = min(int(HIDDEN_SHARE * len(won)), MAX_HIDDEN)
    cut = np.sort(asked)[-hidden] if hidden else -np.inf
    earlier = np.append(questions.at < cut, True)  # The last row is for answers to no known question.
    known = world.with_tables(
        questions=world.questions.where(earlier[:-1]),
        answers=world.answers.where((world.answers.rows.at < cut) & earlier[world.answers.rows.question]),
    )
    experts = distinct(credited_answers(known, known.answers.rows).author)
    cases = won[(asked >= cut) & np.isin(won.author, experts)]
    if len(cases) < MIN_QUESTIONS:
        return []
    topics, texts = map(tuple, question_topics(world, cases.question)), world.questions.text("text", cases.question)
    queries = list(map(Question, cases.asker.tolist(), topics, texts))
    scores = []
    for name, spec in MODELS.items():
        model, lists = spec.fit(known, training), np.full((len(cases), TOP), NOBODY, np.int32)
        for shown, question in zip(lists, queries, strict=True):
            found = model.match(known, question).ranking()
            best = found.where(found.ids != question.author).best(TOP).ids
            shown[: len(best)] = best
        scores += measure("experts", name, lists, diagonal(cases.author), np.zeros(len(cases), bool), len(experts))
    return scores
