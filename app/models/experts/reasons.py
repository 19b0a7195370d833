"""Why a person is named as an expert. Every reason is true of the answers as they are now."""

from textwrap import shorten

import numpy as np

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Reason
from app.models.experts.history import credited_answers
from app.models.experts.topics import question_topics
from app.models.phrases import counted, listed

MAX_READ_ANSWERS = 1_000  # of one person, the latest
MAX_IDS = 3
EXCERPT_CHARACTERS = 80


def explain(world: World, users: Array, topics: list[str], closest: dict[int, int]) -> list[list[Reason]]:
    """Each user's reasons, whose `ids` are questions. `closest` has the most similar question that a user answered."""
    reasons = []
    for user in users.tolist():
        answers = credited_answers(world, world.answers.of("author", user))
        found = _on_topics(world, answers[-MAX_READ_ANSWERS:], topics) + _similar(world, closest.get(user))
        reasons.append(found or [Reason("answers", f"Has answered {_tally(answers, 'in all')}", [])])
    return reasons


def _on_topics(world: World, answers: Rows, topics: list[str]) -> list[Reason]:
    wanted = {topic.casefold() for topic in topics}
    labelled = question_topics(world, answers.question)
    shared = [[label for label in labels if label.casefold() in wanted] for labels in labelled]
    on_topic = answers[np.array([bool(labels) for labels in shared], bool)]
    if not len(on_topic):
        return []
    names = listed(sorted({label for labels in shared for label in labels}))
    latest = world.questions.names(on_topic.question[::-1][:MAX_IDS])
    return [Reason("answered_topic", f"Answered {_tally(on_topic, f'on {names}')}", latest)]


def _similar(world: World, question: int | None) -> list[Reason]:
    if question is None or question < 0 or not world.questions.rows.present[question]:
        return []
    (name,), (text,) = (world.questions.text(column, [question]) for column in ("id", "text"))
    excerpt = shorten(text[: 2 * EXCERPT_CHARACTERS], EXCERPT_CHARACTERS, placeholder="…") or name
    return [Reason("similar_answer", f"Wrote on this subject in answer to “{excerpt}”", [name])]


def _tally(answers: Rows, scope: str) -> str:
    accepted = int(answers.accepted.sum())
    return f"{counted(len(answers), 'question')} {scope}" + (f", {accepted:,} accepted" if accepted else "")
