"""Which records are public. Only those may travel along ties, shape a list of people, or be read by an analysis.

Histories have their own switch, `public`, in `items.feedback`.
"""

import numba
import numpy as np
from scipy.sparse import csr_array

from app.data.fields import NOBODY
from app.data.posts import post_table
from app.data.rows import Array, Groups, Rows
from app.data.rules import offered_communities
from app.data.world import UNCOUNTED, World
from app.models.arrays import Mask, fitted, link_matrix

Withheld = tuple[tuple[str, bytes], ...]
"""For some kinds of post, a packed mask over the snapshot's numbers."""
TEXT_KINDS = ("comment", "question", "answer")


def public_memberships(world: World, users: Array) -> Groups:
    joined = world.memberships.by("user", users)
    return joined.where(offered_communities(world, joined.rows.community))


def member_matrix(world: World) -> csr_array:
    """(communities, users): 1 for each of the snapshot's public memberships."""
    joined = world.memberships.rows[offered_communities(world, world.memberships.rows.community)]
    return link_matrix(joined.community, joined.user, (len(world.communities), len(world.users)))


def in_hidden_community(world: World, items: Array) -> Mask:
    """Which items belong to a hidden community. An act on one is private, because it tells of a membership."""
    return _in_hidden(items, world.items.rows.community, world.communities.rows.hidden)


@numba.njit("b1[::1](i4[:], i4[::1], b1[::1])", cache=True, nogil=True)
def _in_hidden(items: Array, communities: Array, hidden: Array) -> Mask:
    found = np.zeros(len(items), np.bool_)
    for k, item in enumerate(items):
        community = communities[item] if len(hidden) and 0 <= item < len(communities) else NOBODY
        found[k] = 0 <= community < len(hidden) and hidden[community]
    return found


def are_public(world: World, kind: str, rows: Rows) -> Mask:
    """Which of these "ratings", "tags" or "comments" are public. None on an item of a hidden community is."""
    return ~in_hidden_community(world, rows.item) & bool(getattr(world.semantics, kind).public)


def public_tags(world: World, users: Array) -> Groups:
    tagged = world.tags.by("user", users)
    return tagged.where(are_public(world, "tags", tagged.rows)) if len(tagged.rows) else tagged


def public_posts(world: World, kind: str, rows: Rows | None = None) -> Mask:
    """Which `rows` of one of TEXT_KINDS, or else which of all its posts, may be shown.

    They are present, public, not by a spammer, and neither removed nor on a removed post.
    """
    rows, removed = post_table(world, kind).rows if rows is None else rows, world.removed_posts
    public = rows.present & (fitted(world.flags, rows.author) & UNCOUNTED == 0)
    public &= ~np.isin(rows.n, removed[kind])
    if kind == "answer":
        public &= ~np.isin(rows.question, removed["question"])
    if kind == "comment":
        public &= are_public(world, "comments", rows) & ~np.isin(rows.item, removed["item"])
    return public


def withheld_posts(world: World, kinds: tuple[str, ...]) -> Withheld:
    """What a request sends along to an analysis of the snapshot, so that posts removed or hidden since are left out.

    It stays the same while posts are only added, so that results which depend on it stay cached.
    """
    sizes = {kind: len(post_table(world, kind).frame.rows) for kind in kinds}
    return tuple((kind, np.packbits(~public_posts(world, kind)[:size]).tobytes()) for kind, size in sizes.items())


def with_public_posts(world: World, withheld: Withheld = ()) -> World:
    """This world, in which the posts that are `withheld` or are not public are absent."""
    tables = {}
    for kind in TEXT_KINDS:
        table, packed = post_table(world, kind), np.frombuffer(dict(withheld).get(kind, b""), np.uint8)
        hidden_since = fitted(np.unpackbits(packed).astype(bool), table.rows.n)
        tables[table.kind.name] = table.where(public_posts(world, kind) & ~hidden_since)
    return world.with_tables(**tables)
