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

COOCCURRENCE_WINDOW = 20
"""Of the users who share an item or a text, each is linked to this many before them. All pairs would be quadratic."""


def extract_links(world: World, name: GraphName, left_out: Sequence[int] | Array = ()) -> Links:
    """One graph's links, without self-loops, weightless ties, CLOSED users and the users `left_out`."""
    shown = np.append(world.flags[: len(world.users)] & CLOSED == 0, False)  # The last row is for NOBODY.
    shown[np.minimum(np.asarray(left_out, np.int64), len(world.users))] = False
    ids = world.users.names(world.users.rows.n)
    users = np.array(sorted(range(len(ids)), key=ids.__getitem__), np.int32)
    users = users[shown[users]]
    node_of = np.full(len(shown), -1, np.int32)
    node_of[users] = np.arange(len(users))

    rows = EXTRACTORS[name](world, node_of)
    rows = rows.replace(source=node_of[rows.source], target=node_of[rows.target], at=np.minimum(rows.at, world.now))
    rows = rows[(rows.source >= 0) & (rows.target >= 0) & (rows.source != rows.target) & (rows.weight > 0)]
    back = rows[rows.mutual]
    arcs = concatenate([rows, back.replace(source=back.target, target=back.source)])
    order = np.argsort(pair_keys(arcs.source, arcs.target))
    return Links(users, arcs[order], not rows.mutual.all(), np.maximum if name == "ties" else np.add)


def _links(source: Array, target: Array, at: Array, *, mutual: bool) -> Rows:
    return Rows(source=source, target=target, at=at, weight=np.ones(len(at), "f4"), mutual=np.full(len(at), mutual))


def _ties(world: World, _node_of: Array) -> Rows:
    ties = public_ties(world)
    return Rows(source=ties.source, target=ties.target, at=ties.at, weight=ties.weight, mutual=ties.kind == FRIEND)


def _messages(world: World, _node_of: Array) -> Rows:
    messages = world.messages.rows
    return _links(messages.sender, messages.recipient, messages.at, mutual=False)


def _answers(world: World, _node_of: Array) -> Rows:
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


def _co_comments(world: World, node_of: Array) -> Rows:
    comments = world.comments.rows
    comments = comments[(comments.item >= 0) & (node_of[comments.author] >= 0)]
    comments = comments[np.lexsort((node_of[comments.author], comments.at, comments.item))]
    return _cooccurrences(Rows(context=comments.item, user=comments.author, at=comments.at))


def _co_mentions(world: World, node_of: Array) -> Rows:
    mentions = find_mentions(world, authors=np.append(node_of[:-1] >= 0, True))
    return _cooccurrences(mentions[node_of[mentions.user] >= 0])


def _cooccurrences(appearances: Rows) -> Rows:
    """Link the users of each `context`, whose rows lie together, as of the later one's first appearance."""
    firsts = len(appearances) - 1 - last_of_each(appearances.context[::-1], appearances.user[::-1])
    rows, parts = appearances[np.sort(firsts)], []
    for gap in range(1, COOCCURRENCE_WINDOW + 1):
        earlier = np.flatnonzero(rows.context[:-gap] == rows.context[gap:])
        parts.append(_links(rows.user[earlier], rows.user[earlier + gap], rows.at[earlier + gap], mutual=True))
    return concatenate(parts)


EXTRACTORS: dict[GraphName, Callable[[World, Array], Rows]] = {
    "ties": _ties,
    "messages": _messages,
    "answers": _answers,
    "co_comments": _co_comments,
    "co_mentions": _co_mentions,
}
"""Each takes the world and every user's node, numbered in the order of ids, which is negative for those left out."""
