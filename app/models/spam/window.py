"""The latest posts of each kind, sketched and clustered. Waves, repeats and the queue of posts are found among them."""

import numpy as np

from app.data.fields import NOBODY
from app.data.positives import find_sorted
from app.data.rows import Array, Rows, concatenate
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import pair_keys
from app.models.spam.contacts import contacts_of
from app.models.spam.minhash import NearCopyIndex, around_centres, sketch
from app.models.spam.posts import ITEM, MESSAGE, SOURCES, as_posts, read, table_of, with_text

WINDOW_POSTS = 20_000  # of each kind. Sketching takes 5 to 50 µs a post, and holding one 140 bytes.
NOT_YET = -1


def snapshot_posts(world: World, contacts: Rows) -> Rows:
    """The snapshot's latest posts, as `sketched` gives them. Of messages, only those to strangers."""
    parts = []
    for kind, source in enumerate(SOURCES):
        table = table_of(world, kind)
        rows = table.frame.rows[with_text(table, source.texts, table.frame.rows.text_row)]
        if kind == MESSAGE and len(rows):
            rows = rows[_to_strangers(rows.sender, rows.recipient, contacts)]
        parts.append(latest(without_catalogue(as_posts(kind, rows, world.now))))
    return sketched(*read(world, concatenate(parts)))


def without_catalogue(posts: Rows) -> Rows:
    """An item with no author is the app's own."""
    return posts[(posts.kind != ITEM) | (posts.author != NOBODY)]


def latest(posts: Rows) -> Rows:
    """The latest WINDOW_POSTS of each kind, oldest first."""
    order = np.lexsort((posts.text_row, posts.at, posts.kind))
    kinds = posts.kind[order]
    later_posts = np.searchsorted(kinds, kinds, side="right") - 1 - np.arange(len(order))
    return posts[order[later_posts < WINDOW_POSTS]]


def sketched(posts: Rows, texts: list[str]) -> Rows:
    """The posts with the columns of `sketch`, and with columns for what is found out about them later.

    `counted` turns false once a post is edited or deleted, or a message turns out not to be to a stranger. `wording`,
    `listed` and `known` are the verdicts of the classifiers, the blocklist and the decisions on waves; the last two
    are as of the versions of those tables in `listed_at` and `known_at`.
    """
    verdicts = {name: np.full(len(posts), NOT_YET, np.int8) for name in ("wording", "listed", "known")}
    versions = {name: np.full(len(posts), NOT_YET, np.int32) for name in ("listed_at", "known_at")}
    probability, counted = np.zeros(len(posts), np.float32), np.ones(len(posts), bool)
    return posts.replace(**vars(sketch(texts)), **verdicts, **versions, probability=probability, counted=counted)


class PostWindow:
    """Sketched posts that grow in number. Writing to a column of `posts` changes the window."""

    def __init__(self, posts: Rows, capacity: int) -> None:
        self._buffer = Rows(
            **{name: np.zeros((capacity, *column.shape[1:]), column.dtype) for name, column in vars(posts).items()}
        )
        self._index = NearCopyIndex(capacity)
        self.posts = self._buffer[:0]
        self.append(posts)

    @property
    def room(self) -> int:
        return len(self._buffer) - len(self.posts)

    def append(self, posts: Rows) -> None:
        end = len(self.posts) + len(posts)
        for name, column in vars(self._buffer).items():
            column[len(self.posts) : end] = vars(posts)[name]
        self.posts = self._buffer[:end]
        self._index.extend(self.posts.signature)

    def groups(self, smallest: int, *, by_author: bool = False) -> Rows:
        """The sets of at least `smallest` posts that are near-copies or share a link: rows of `group` and `position`.

        A group of near-copies has the position of its first post as its number, and one link that link's negative hash.
        With `by_author`, a group of near-copies has one author.
        """
        posts = self.posts
        counted = posts.counted & (posts.author != NOBODY)
        worded = np.flatnonzero(counted & (posts.letters > 0))
        clusters = self._index.clusters()[worded]
        is_large = np.bincount(clusters)[clusters] >= smallest
        worded, clusters = worded[is_large], clusters[is_large]
        keys = pair_keys(clusters, posts.author[worded]) if by_author else clusters
        sets = around_centres(posts.signature[worded], keys, smallest)
        copied = sets >= 0
        linked, slots = np.nonzero((posts.links != 0) & counted[:, None])
        links = posts.links[linked, slots]
        _, which, counts = np.unique(links, return_inverse=True, return_counts=True)
        shared = counts[which] >= smallest
        return Rows(
            group=np.append(worded[sets[copied]], links[shared]), position=np.append(worded[copied], linked[shared])
        )

    def drop_outdated(self, world: World) -> None:
        """Stop counting the posts that were edited or deleted. Messages are left to `confirm_messages`."""
        posts = self.posts
        for kind in range(len(SOURCES)):
            if kind != MESSAGE and (table := table_of(world, kind)).version:
                own = np.flatnonzero(posts.kind == kind)
                posts.counted[own] &= table.rows.text_row[posts.n[own]] == posts.text_row[own]

    def confirm_messages(self, world: World, positions: Array) -> None:
        """Among these posts, stop counting the messages that were deleted or are not to a stranger.

        That takes all of their senders' records, so it is put off until a message is about to count against someone.
        """
        posts = self.posts
        messages = positions[(posts.kind[positions] == MESSAGE) & posts.counted[positions]]
        if len(messages):
            senders = distinct(posts.author[messages])
            stored = np.isin(posts.text_row[messages], world.messages.by("sender", senders).rows.text_row)
            cold = _to_strangers(posts.author[messages], posts.target[messages], contacts_of(world, senders)[0])
            posts.counted[messages] = stored & cold


def _to_strangers(senders: Array, recipients: Array, contacts: Rows) -> Array:
    cold = distinct(pair_keys(contacts.sender, contacts.recipient)[contacts.cold])
    return find_sorted(pair_keys(senders, recipients), cold)[0]
