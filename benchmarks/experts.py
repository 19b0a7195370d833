"""Answer quality, and whether a match knows what a site does not know, on two Stack Exchange sites.

The questions are cut into five spans of time. Each of the last four is judged by a model that is fitted on what came
before it. No votes are given, and no later answer is marked as accepted.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from app.data.world import World
from app.models.base import Training
from app.models.experts.auto import fit_auto
from app.models.experts.quality import fit_answer_quality
from app.models.experts.rankings import Question
from benchmarks.datasets import SETS, Tables
from benchmarks.harness import parser_with_data, print_table
from tests.worlds import make_world

SPANS = 5


def as_world(questions: pd.DataFrame, answers: pd.DataFrame) -> World:
    return make_world(questions=questions.to_dict("records"), answers=answers.to_dict("records"))


def spans(site: Tables) -> Iterator[tuple[World, pd.DataFrame]]:
    """The world before each span, and the span's questions."""
    questions, answers = site["questions"].sort_values("at"), site["answers"]
    for first, end in pairwise(np.linspace(0, len(questions), SPANS + 1, dtype=int)[1:]):
        before = answers[answers["at"] < questions["at"].iloc[first]]
        yield as_world(questions[:first], before), questions[first:end]


def accepted_first(site: Tables) -> list[str]:
    """Of the questions with an accepted answer and another: how many, and how often each order puts it first."""
    answers, hits = site["answers"], []
    for known, later in spans(site):
        model = fit_answer_quality(known)
        was_accepted = answers.accepted & (answers["at"] < later["at"].min())
        world = as_world(
            site["questions"],
            answers[answers.question.isin(later.id) | (answers["at"] < later["at"].min())].assign(
                accepted=was_accepted
            ),
        )
        for question, rivals in answers[answers.question.isin(later.id)].groupby("question"):
            if len(rivals) > 1 and rivals.accepted.any():
                (best,) = world.answers.names(model.judge(world, world.questions.number(question))[0][:1])
                chosen = best, rivals.id[rivals["at"].idxmin()], rivals.id[rivals.text.str.len().idxmax()]
                hits.append([*np.isin(chosen, rivals.id[rivals.accepted]), 1 / len(rivals)])
    return [str(len(hits)), *(f"{share:.1%}" for share in np.mean(hits, axis=0))]


def subject_known(site: Tables, other: Tables) -> list[str]:
    """How often the site's last span is called known, and the other site's: with topics, then by the text alone."""
    (known, own), (_, foreign) = (list(spans(tables))[-1] for tables in (site, other))
    model = fit_auto(known, Training())

    def share(questions: pd.DataFrame, labelled: bool) -> str:
        asked = (Question(topics=tuple(row.topics) * labelled, text=row.text) for row in questions.itertuples())
        return f"{np.mean([len(model.match(known, question).specialists.ids) > 0 for question in asked]):.0%}"

    return [share(questions, labelled) for labelled in (True, False) for questions in (own, foreign)]


if __name__ == "__main__":
    folder = parser_with_data(__doc__).parse_args().data
    beer, quantum = (SETS[name](folder) for name in ("beer", "quantum"))
    print_table(
        ["Accepted answer first", "Questions", "Kith", "Earliest", "Longest", "At random"],
        [["beer", *accepted_first(beer)], ["quantum", *accepted_first(quantum)]],
    )
    print_table(
        ["Subject known", "Own, with topics", "Other's, with topics", "Own, text alone", "Other's, text alone"],
        [["beer", *subject_known(beer, quantum)], ["quantum", *subject_known(quantum, beer)]],
    )
