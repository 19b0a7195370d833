"""The rules: what may be shown to whom. Models, served lists and evaluation all read them here.

What a user has consumed is in `consumption.py`, since a request may ask for that again.
"""

import numba
import numpy as np

from app.data.kinds import BLOCK, DECIDED_SPAM, EDGE_KINDS, FOLLOW, FRIEND, MUTE, REQUEST
from app.data.rows import Array, Groups, Mask, Rows, last_of_each
from app.data.sets import absent, marked
from app.data.visitors import are_visitors
from app.data.world import SPAMMER, UNSUGGESTED, World

_WITHDRAWN, _UNLISTED, _BY_SPAMMER, _AUTHORED, _MEMBERS_ONLY = 1, 2, 4, 8, 16
"""The bits of an item's status."""
_IS_OFFERED = np.arange(256) & (_WITHDRAWN | _UNLISTED | _BY_SPAMMER) == 0
_IS_SUGGESTED = np.arange(256) & UNSUGGESTED == 0
"""By an item's status, and by a user's flags. For a page, a lookup takes a third of the time of the two operations."""


def _edge_kinds(*kinds: int) -> Mask:
    return marked(np.array(kinds), len(EDGE_KINDS))


_BLOCKS, _SHUNS, _FRIENDS = _edge_kinds(BLOCK), _edge_kinds(MUTE, BLOCK), _edge_kinds(FRIEND)
_ANY = np.ones(len(EDGE_KINDS), bool)
_SUBSCRIBES, _BARS_ITS_SOURCE = _edge_kinds(FRIEND, FOLLOW), _edge_kinds(FRIEND, REQUEST, BLOCK)


def offered_items(world: World, now: float, items: Array | None = None) -> Mask:
    """Which of these items, or of all, are present, listed and unexpired, and not hidden, removed or a spammer's."""
    status, _ = _status(world, world.items.rows.n if items is None else items, now)
    return _IS_OFFERED.take(status)


def allowed_items(world: World, user: int, items: Array, now: float) -> Mask:
    """Those offered, less the user's own, those by someone they shun, and those in others' hidden communities."""
    status, found = _status(world, items, now)
    return _for_reader(world, user, items, _IS_OFFERED.take(status), found)


def allowed_posts(world: World, user: int, items: Array, now: float) -> Mask:
    """For the feed: allowed items that have an author, and the unlisted ones of friends and followed people."""
    status, found = _status(world, items, now)
    allowed = status & (_WITHDRAWN | _BY_SPAMMER | _AUTHORED) == _AUTHORED
    if found & _UNLISTED:
        subscribed = _linked(world, user, outward=_SUBSCRIBES, inward=_FRIENDS)
        allowed &= (status & _UNLISTED == 0) | ~absent(world.items.rows.author.take(items), subscribed)
    return _for_reader(world, user, items, allowed, found)


def rankable_items(world: World, user: int, items: Array, now: float) -> Mask:
    """What may stay among the app's own candidates. A model's spam verdict removes nothing here; a moderator's does."""
    status, _ = _status(world, items, now)
    authors = world.items.rows.author.take(items)
    decided = world.decisions.by("user", authors).rows
    spammers = decided.user[(decided.verdict == DECIDED_SPAM) & (decided.expires > now)]
    barred = np.concatenate([spammers, _linked(world, user, outward=_SHUNS, inward=_BLOCKS)])
    return (status & _WITHDRAWN == 0) & absent(authors, barred) & visible_items(world, user, items)


def visible_items(world: World, user: int, items: Array) -> Mask:
    """Those outside hidden communities, or in one that the user is a member of."""
    return visible_communities(world, user, world.items.rows.community.take(items))


def visible_communities(world: World, user: int, communities: Array) -> Mask:
    """Those that are not hidden, or that the user is a member of. NOBODY is visible."""
    visible = communities < 0
    visible[~visible] = ~world.communities.rows.hidden.take(communities[~visible])
    if not visible.all():
        visible |= ~absent(communities, world.memberships.values("user", user, "community"))
    return visible


def offered_communities(world: World, communities: Array | None = None) -> Mask:
    rows, which = world.communities.rows, slice(None) if communities is None else communities
    return rows.present[which] & ~rows.hidden[which]


def allowed_communities(world: World, user: int, communities: Array, now: float) -> Mask:
    """Those offered that the user has neither joined nor dismissed."""
    allowed = offered_communities(world, communities)
    for table in (world.memberships, world.dismissals):
        if not table.empty:
            allowed &= absent(communities, table.values("user", user, "community"))
    return allowed


def suggestible(world: World, people: Array | None = None) -> Mask:
    """Which of these users, or of all, any list of people may hold."""
    people = world.users.rows.n if people is None else people
    return _IS_SUGGESTED.take(world.flags.take(people)) & ~are_visitors(world, people)


def allowed_people(world: World, user: int, people: Array, now: float) -> Mask:
    """The suggestible, less `barred_people`."""
    barred = _linked(world, user, outward=_ANY, inward=_BARS_ITS_SOURCE)
    return suggestible(world, people) & (people != user) & absent(people, barred)


def barred_people(world: World, users: Array) -> Groups:
    """For each user, as `other`: they themselves, whomever they acted on, and who befriended, asked or blocked them."""
    outward, inward = world.edges.by("source", users), world.edges.by("target", users)
    binding, known = _BARS_ITS_SOURCE[inward.rows.kind], np.flatnonzero(users >= 0)
    owners = np.concatenate([outward.owners, inward.owners[binding], known])
    others = np.concatenate([outward.rows.target, inward.rows.source[binding], users[known]])
    order = owners.argsort(kind="stable")
    return Groups.collect(owners[order], Rows(other=others[order]), len(users))


def allowed_experts(world: World, user: int, people: Array, now: float) -> Mask:
    """The suggestible, less the user and anyone who has a block with them in either direction."""
    blocked = _linked(world, user, outward=_BLOCKS, inward=_BLOCKS)
    return suggestible(world, people) & (people != user) & absent(people, blocked)


def _for_reader(world: World, user: int, items: Array, allowed: Mask, found: int) -> Mask:
    """Narrow `allowed` in place. `found` holds the bits that any of the items has."""
    if found & _AUTHORED and user >= 0:
        authors = world.items.rows.author.take(items)
        allowed &= (authors != user) & absent(authors, _linked(world, user, outward=_SHUNS, inward=_BLOCKS))
    if found & _MEMBERS_ONLY:
        allowed &= visible_items(world, user, items)
    return allowed


def _linked(world: World, user: int, outward: Mask, inward: Mask) -> Array:
    """The other ends of the user's edges of these kinds, with repeats."""
    ends = []
    for column, other, kinds in (("source", "target", outward), ("target", "source", inward)):
        if world.edges.changed(column, user):
            edges = world.edges.versions(column, user)
            ends.append(vars(not_removed(edges[kinds.take(edges.kind)]))[other])
        else:  # The snapshot alone is read at a third of the cost.
            stored, rows = world.edges.rows, world.edges.index(column).find(user)
            ends.append(_of_kinds(rows, vars(stored)[other], stored.kind, kinds))
    return np.concatenate(ends)


@numba.njit("i4[::1](i4[::1], i4[::1], i2[::1], b1[::1])", cache=True)
def _of_kinds(rows: Array, ends: Array, kinds: Array, wanted: Mask) -> Array:
    return ends[rows[wanted[kinds[rows]]]]


def not_removed(versions: Rows) -> Rows:
    """Those of `LinkTable.versions` that have not been removed. One that was written twice may come twice."""
    if not np.count_nonzero(versions.removed):
        return versions
    keys = [column for name, column in vars(versions).items() if name != "removed"]
    affected = np.flatnonzero(~absent(keys[0], keys[0][versions.removed]))  # Only these need sorting.
    latest = affected[last_of_each(*(column[affected] for column in keys))]
    kept = np.ones(len(versions), bool)
    kept[affected] = False
    kept[latest] = ~versions.removed[latest]
    return versions[kept]


def _status(world: World, items: Array, now: float) -> tuple[Array, int]:
    """Each item's bits, and those that any has."""
    rows, removed = world.items.rows, world.removed_posts["item"]
    columns = rows.present, rows.hidden, rows.listed, rows.expires, rows.author, rows.community
    status, found = _read_status(items, *columns, world.flags, world.communities.rows.hidden, now)
    if len(removed):
        status[~absent(items, removed)] |= _WITHDRAWN
    return status, found


@numba.njit(
    "Tuple((u1[::1], i8))(i4[:], b1[::1], b1[::1], b1[::1], f8[::1], i4[::1], i4[::1], u1[::1], b1[::1], f8)",
    cache=True,
    boundscheck=True,
)
def _read_status(
    items: Array, present: Array, hidden: Array, listed: Array, expires: Array, authors: Array, communities: Array,
    flags: Array, hidden_communities: Array, now: float,
) -> tuple[Array, int]:  # fmt: skip
    status, found = np.empty(len(items), np.uint8), 0
    for k, item in enumerate(items):
        author, community = authors[item], communities[item]
        bits = _WITHDRAWN * (not present[item] or hidden[item] or expires[item] <= now) + _UNLISTED * (not listed[item])
        if author >= 0:
            bits |= _AUTHORED + _BY_SPAMMER * (author < len(flags) and flags[author] & SPAMMER > 0)
        if community >= len(hidden_communities) or (community >= 0 and hidden_communities[community]):
            bits |= _MEMBERS_ONLY
        status[k], found = bits, found | bits
    return status, found
