"""What accounts have written, as rows of one shape: posts of four kinds, private messages and profiles' bios."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import POST_KINDS
from app.data.rows import Array, Rows, concatenate
from app.data.sets import distinct
from app.data.tables import EntityTable, Table
from app.data.world import World


class Source(NamedTuple):
    table: str
    author: str
    texts: tuple[str, ...]
    target: str = ""
    """The column that names what a post is under, or whom it is to."""


KINDS = (*POST_KINDS, "message", "profile")
COMMENT, QUESTION, ANSWER, ITEM, MESSAGE, PROFILE = range(len(KINDS))
SOURCES = (
    Source("comments", "author", ("text",), "item"),
    Source("questions", "author", ("text",), "n"),
    Source("answers", "author", ("text",), "question"),
    Source("items", "author", ("title", "description"), "n"),
    Source("messages", "sender", ("text",), "recipient"),
    Source("users", "n", ("bio",)),
)
"""By kind."""
WRITTEN = range(PROFILE)
"""The kinds of which an account can write many."""
LATEST_POSTS = 200  # of one kind by one account
READ_CHARACTERS = 1_000  # of one post
BATCH = 2_000  # accounts whose texts are held at once
CLOCK_SKEW_SECONDS = 60


def table_of(world: World, kind: int) -> Table:
    return getattr(world, SOURCES[kind].table)


def entities_of(world: World, kind: int) -> EntityTable:
    """`table_of` for any kind but MESSAGE, which has no ids."""
    return getattr(world, SOURCES[kind].table)


def as_posts(kind: int, rows: Rows, now: float) -> Rows:
    """Records of one kind, with the columns `kind`, `n`, `text_row`, `author`, `target` and `at`.

    `n` is NOBODY for a message. `at` is 0 if the time is unknown or in the future.
    """
    source, columns, nobody = SOURCES[kind], vars(rows), np.full(len(rows), NOBODY, np.int32)
    return Rows(
        kind=np.full(len(rows), kind, np.int8),
        n=columns.get("n", nobody),
        text_row=rows.text_row,
        author=columns[source.author],
        target=columns.get(source.target, nobody),
        at=known_times(columns.get("at", np.zeros(len(rows))), now),
    )


def known_times(times: Array, now: float) -> Array:
    """0 for an unknown time, and for one in the future, which no later decision could otherwise close."""
    return np.where((times > 0) & (times <= now + CLOCK_SKEW_SECONDS), times, 0.0)


def with_text(table: Table, columns: Iterable[str], text_rows: Array, shortest: int = 1) -> Array:
    """The positions of the rows that may have a text in these columns, found without decoding any."""
    found = text_rows >= len(table.frame.texts[table.kind.texts[0]])  # Written since the snapshot.
    stored = np.flatnonzero(~found)
    for column in columns:
        if len((texts := table.frame.texts[column]).utf8):
            found[stored] |= texts.starts[text_rows[stored] + 1] - texts.starts[text_rows[stored]] >= shortest
    return np.flatnonzero(found)


def texts_of(world: World, posts: Rows, characters: int | None = READ_CHARACTERS) -> list[str]:
    """The first `characters` of each post."""
    texts = [""] * len(posts)
    for kind in distinct(posts.kind).tolist():
        positions = np.flatnonzero(posts.kind == kind)
        rows = Rows(text_row=posts.text_row[positions])
        columns = [table_of(world, kind).texts(column, rows) for column in SOURCES[kind].texts]
        for position, *fields in zip(positions.tolist(), *columns, strict=True):
            texts[position] = " ".join(fields).strip()[:characters]
    return texts


def read(world: World, posts: Rows) -> tuple[Rows, list[str]]:
    """Those of the posts that have a text, and the texts."""
    texts = texts_of(world, posts)
    return posts[np.array([bool(text) for text in texts], bool)], [text for text in texts if text]


def posts_of(world: World, users: Array, kinds: Iterable[int] = WRITTEN) -> tuple[Rows, list[str]]:
    """The users' latest posts and their texts, by `owner`, a position in `users`, and then newest first."""
    parts = [as_posts(COMMENT, world.comments.rows[:0], 0).replace(owner=np.empty(0, np.int64))]
    for kind in kinds:
        table, source = table_of(world, kind), SOURCES[kind]
        found = table.by(source.author, users)
        posts = as_posts(kind, found.rows, np.inf).replace(owner=found.owners)
        posts = posts[with_text(table, source.texts, posts.text_row)]
        posts = posts[np.lexsort((-posts.text_row, -posts.at, posts.owner))]
        rank = np.arange(len(posts)) - np.searchsorted(posts.owner, posts.owner)
        parts.append(posts[rank < LATEST_POSTS])
    posts = concatenate(parts)
    return read(world, posts[np.lexsort((-posts.at, posts.owner))])


def post_counts(world: World, users: Array) -> Array:
    """(kinds, users) roughly how many posts of each WRITTEN kind each user has, with or without a text."""
    return np.array([table_of(world, kind).counts(SOURCES[kind].author, users) for kind in WRITTEN])


def batches(users: Array) -> Iterator[Array]:
    return (users[first : first + BATCH] for first in range(0, len(users), BATCH))
