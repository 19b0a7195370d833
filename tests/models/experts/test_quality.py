import random

import pytest

from app.models.experts.quality import UNTRAINED, fit_answer_quality
from tests.worlds import make_world, write

SHORT, LONG = "Rinse it.", "Rinse it with distilled water, then dry it with a soft cloth. " * 8


def forum(count, accepted_text):
    """Each question has a short and a long answer, in either order."""
    rng = random.Random(0)
    answers = [
        {"id": f"{q}-{len(text)}", "question": f"q{q}", "author": f"u{rng.randrange(9)}", "text": text}
        | {"accepted": text == accepted_text, "at": rng.random()}
        for q in range(count)
        for text in (SHORT, LONG)
    ]
    return make_world(questions=[{"id": f"q{q}", "text": "How?"} for q in range(count)], answers=answers)


def judged(model, world, *answers, question="new"):
    for k, answer in enumerate(answers):
        write(world, "answers", {"id": f"n{k}", "question": question, "at": 5} | answer)
    numbers, chances = model.judge(world, world.questions.number(question))
    return dict(zip(world.answers.names(numbers), chances.tolist(), strict=True))


@pytest.mark.parametrize(("accepted_text", "first"), [(SHORT, "n0"), (LONG, "n1")])
def test_what_a_site_accepts_is_learned(accepted_text, first):
    world = forum(200, accepted_text)

    found = judged(fit_answer_quality(world), world, {"text": SHORT}, {"text": LONG})

    assert (next(iter(found)), max(found.values()) > 0.8, min(found.values()) < 0.2) == (first, True, True)


@pytest.mark.parametrize("count", [0, 40])
def test_votes_count_though_the_fit_saw_none(count):
    world = forum(count, LONG)

    assert list(judged(fit_answer_quality(world), world, {"text": LONG}, {"text": LONG, "score": 9})) == ["n1", "n0"]


def test_acceptance_does_not_move_an_answers_own_score():
    world = forum(3, LONG)

    scores = [judged(UNTRAINED, world, {"author": "u1", "accepted": accepted}) for accepted in (False, True)]

    assert scores[0] == scores[1]


def test_removed_answers_and_those_of_spammers_are_not_listed():
    world = forum(0, LONG)
    judged(UNTRAINED, world, {"author": "ana"}, {"author": "bot"}, {"author": "ben"})
    write(world, "decisions", {"user": "bot", "verdict": "spam"})
    write(world, "post_decisions", {"kind": "answer", "post": "n2", "verdict": "spam"})

    assert (list(judged(UNTRAINED, world)), judged(UNTRAINED, world, question="unknown")) == (["n0"], {})
