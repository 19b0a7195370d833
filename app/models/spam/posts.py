"""What accounts have written: messages, comments, questions, answers and the items that they are the authors of."""

import re
import unicodedata
import zlib
from collections.abc import Iterator

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, Rows, concatenate
from app.data.tables import Table
from app.data.world import World

SOURCES = {
    "messages": ("sender", ("text",)),
    "comments": ("author", ("text",)),
    "questions": ("author", ("text",)),
    "answers": ("author", ("text",)),
    "items": ("author", ("title", "description")),
}
"""For each kind of post: the field that names its writer, and those that hold its text."""
LATEST_POSTS = 200  # posts of one kind by one account
READ_CHARACTERS = 1_000  # characters of one post
BATCH = 2_000  # accounts whose texts are held at once
LINK = re.compile(r"https?://|www\.|\w\.(?:com|net|org|info|biz|ly|io)\b", re.IGNORECASE)
_FILLER = re.compile(r"@\w+|[\W\d_]+")


def posts_of(world: World, users: Array) -> tuple[Rows, list[str]]:
    """The latest posts that have a text, and the openings of those texts, by `owner` and then newest first.

    `owner` is the writer's place in `users`. `recipient` is NOBODY for a public post.
    """
    parts, texts = [], []
    for name, (writer, columns) in SOURCES.items():
        table = getattr(world, name)
        found = table.by(writer, users)
        worded = _worded(table, columns, found.rows)
        if not len(worded):
            continue
        owners = found.owners
        worded = worded[np.lexsort((-found.rows.text_row[worded], -found.rows.at[worded], owners[worded]))]
        worded = worded[np.arange(len(worded)) - np.searchsorted(owners[worded], owners[worded]) < LATEST_POSTS]
        rows = found.rows[worded]
        recipient = rows.recipient if name == "messages" else np.full(len(rows), NOBODY, np.int32)
        parts.append(Rows(owner=owners[worded], recipient=recipient, at=rows.at))
        fields = zip(*(table.texts(column, rows) for column in columns), strict=True)
        texts += [" ".join(each).strip()[:READ_CHARACTERS] for each in fields]
    if not parts:
        return Rows(owner=np.empty(0, np.int64), recipient=np.empty(0, np.int32), at=np.empty(0)), []
    posts = concatenate(parts)
    order = np.lexsort((-posts.at, posts.owner))
    order = order[[bool(texts[k]) for k in order.tolist()]]
    return posts[order], [texts[k] for k in order.tolist()]


def post_counts(world: World, users: Array) -> Array:
    """Roughly how many posts each user has written, with or without a text."""
    return np.sum([getattr(world, name).counts(writer, users) for name, (writer, _) in SOURCES.items()], axis=0)


def batches(users: Array) -> Iterator[Array]:
    return (users[first : first + BATCH] for first in range(0, len(users), BATCH))


def fingerprints(texts: list[str]) -> Rows:
    """Each text's `fingerprint`, which ignores case, digits, punctuation and @names, and whether it is `distinctive`.

    Many people write "thanks!" again and again. Few repeat a whole sentence or a link.
    """
    marks = {text: _fingerprint(text) for text in set(texts)}
    columns = np.array([marks[text] for text in texts], np.int64).reshape(-1, 2)
    return Rows(fingerprint=columns[:, 0].copy(), distinctive=columns[:, 1] > 0)


def _fingerprint(text: str) -> tuple[int, bool]:
    letters = _FILLER.sub("", unicodedata.normalize("NFKC", text).casefold())
    if len(letters) < 12:  # Too little is left to tell "Track 1" from "Track 2".
        letters = text.casefold()
    encoded = letters.encode()
    return zlib.crc32(encoded), len(encoded) >= 20 or LINK.search(text) is not None


def _worded(table: Table, columns: tuple[str, ...], rows: Rows) -> Array:
    """The positions of the rows that may have a text, found without decoding any."""
    worded = rows.text_row >= len(table.frame.texts[columns[0]])
    stored = np.flatnonzero(~worded)
    for column in columns:
        starts, positions = table.frame.texts[column].starts, rows.text_row[stored]
        worded[stored] |= starts[positions + 1] > starts[positions]
    return np.flatnonzero(worded)
