"""The five graphs that the records hold, each defined once."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from app.data.kinds import FRIEND
from app.data.rows import Array, Rows, concatenate, last_of_each
from app.data.ties import public_ties
from app.data.world import CLOSED, World
from app.models.arrays import pair_keys
from app.models.network.graph import Links
from app.models.network.mentions import find_mentions

GraphName = Literal["ties", "messages", "answers", "co_comments", "co_mentions"]

COMPANIONS = 20
"""In a crowd, a user is linked to this many before them. Linking all pairs would take the square of the crowd."""


def extract_links(world: World, name: GraphName, left_out: Sequence[int] | Array = ()) -> Links:
    """One graph's links, without self-loops, weightless ties, CLOSED users and the users `left_out`."""
    shown = np.append(world.flags[: len(world.users)] & CLOSED == 0, False)  # The last place serves NOBODY.
    shown[np.minimum(np.asarray(left_out, np.int64), len(world.users))] = False
    ids = world.users.names(world.users.rows.n)
    users = np.array(sorted(range(len(ids)), key=ids.__getitem__), np.int32)
    users = users[shown[users]]
    place = np.full(len(shown), -1, np.int32)
    place[users] = np.arange(len(users))

    rows = EXTRACTORS[name](world, place)
    rows = rows.replace(source=place[rows.source], target=place[rows.target], at=np.minimum(rows.at, world.now))
    rows = rows[(rows.source >= 0) & (rows.target >= 0) & (rows.source != rows.target) & (rows.weight > 0)]
    back = rows[rows.mutual]
    arcs = concatenate([rows, back.replace(source=back.target, target=back.source)])
    order = np.argsort(pair_keys(arcs.source, arcs.target))
    return Links(users, arcs[order], not rows.mutual.all(), np.maximum if name == "ties" else np.add)


def _links(source: Array, target: Array, at: Array, *, mutual: bool) -> Rows:
    return Rows(source=source, target=target, at=at, weight=np.ones(len(at), "f4"), mutual=np.full(len(at), mutual))


def _ties(world: World, _place: Array) -> Rows:
    ties = public_ties(world)
    return Rows(source=ties.source, target=ties.target, at=ties.at, weight=ties.weight, mutual=ties.kind == FRIEND)


def _messages(world: World, _place: Array) -> Rows:
    messages = world.messages.rows
    return _links(messages.sender, messages.recipient, messages.at, mutual=False)


def _answers(world: World, _place: Array) -> Rows:
    answers = answers_to_others(world, world.answers.rows)
    best = answers[answers.accepted]
    return _links(best.asker, best.author, best.at, mutual=False)


def answers_to_others(world: World, answers: Rows) -> Rows:
    """Those of `answers` whose author is known and did not ask the question, with its `asker`, who may be NOBODY.

    The accepted ones are the links of the `answers` graph, from asker to author.
    """
    asker, asked = np.full(len(answers), -1, np.int32), answers.question >= 0
    asker[asked] = world.questions.rows.author[answers.question[asked]]
    return answers.replace(asker=asker)[(answers.author >= 0) & (answers.author != asker)]


def _co_comments(world: World, place: Array) -> Rows:
    comments = world.comments.rows
    comments = comments[(comments.item >= 0) & (place[comments.author] >= 0)]
    comments = comments[np.lexsort((place[comments.author], comments.at, comments.item))]
    return _companions(Rows(crowd=comments.item, user=comments.author, at=comments.at))


def _co_mentions(world: World, place: Array) -> Rows:
    mentions = find_mentions(world, authors=np.append(place[:-1] >= 0, True))
    return _companions(mentions[place[mentions.user] >= 0])


def _companions(appearances: Rows) -> Rows:
    """Link the users of each `crowd`, whose rows lie together, as of the later one's first appearance."""
    firsts = len(appearances) - 1 - last_of_each(appearances.crowd[::-1], appearances.user[::-1])
    rows, parts = appearances[np.sort(firsts)], []
    for gap in range(1, COMPANIONS + 1):
        earlier = np.flatnonzero(rows.crowd[:-gap] == rows.crowd[gap:])
        parts.append(_links(rows.user[earlier], rows.user[earlier + gap], rows.at[earlier + gap], mutual=True))
    return concatenate(parts)


EXTRACTORS: dict[GraphName, Callable[[World, Array], Rows]] = {
    "ties": _ties,
    "messages": _messages,
    "answers": _answers,
    "co_comments": _co_comments,
    "co_mentions": _co_mentions,
}
"""Each takes the world and every user's place in the order of ids, which is negative for those left out."""
