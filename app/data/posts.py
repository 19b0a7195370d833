"""The posts that reports and decisions name. Those records hold a post's id as a term, since it may not exist yet."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.kinds import POST_KINDS, POST_VERDICTS, POSTS
from app.data.rows import Rows
from app.data.sets import distinct
from app.data.tables import EntityTable

if TYPE_CHECKING:
    from app.data.world import World


def post_table(world: "World", kind: str) -> EntityTable:
    """The comments, questions, answers or items, by the name of a kind of post."""
    return getattr(world, POSTS[kind].name)


def post_numbers(world: "World", rows: Rows) -> NDArray[np.int32]:
    """For rows of `post_reports` or `post_decisions`, each post's number in its own table, or NOBODY."""
    numbers = np.full(len(rows), NOBODY, np.int32)
    for index in distinct(rows.kind).tolist():
        of_kind = rows.kind == index
        numbers[of_kind] = post_table(world, POST_KINDS[index]).numbers(world.terms.names(rows.post[of_kind]))
    return numbers


def update_removed(world: "World", terms: NDArray[np.int32]) -> None:
    """Bring `world.removed_posts` up to date for the posts whose ids are these terms."""
    terms = distinct(terms[terms != NOBODY])
    if not len(terms):
        return
    decisions = world.post_decisions.by("post", terms).rows
    removals = decisions[decisions.verdict != POST_VERDICTS.index("ok")]
    names, removed = world.terms.names(terms), post_numbers(world, removals)
    for index, kind in enumerate(POST_KINDS):
        others = np.setdiff1d(world.removed_posts[kind], post_table(world, kind).numbers(names), assume_unique=True)
        world.removed_posts[kind] = distinct(others, removed[(removals.kind == index) & (removed != NOBODY)])
