"""Who wrote to whom: one row for each sender and recipient, however many messages passed."""

import numpy as np

from app.data.kinds import FRIEND, TRUST
from app.data.rows import Array, Rows, concatenate
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import pair_keys


def all_contacts(world: World) -> Rows:
    """The snapshot's contacts, sorted by `sender`, then `recipient`.

    `at` is the time of the first message. `mutual` says whether the recipient wrote to the sender too, first at
    `back_at`. `cold` means that they did not, and that they do not follow, trust or count as a friend of the sender.
    """
    sent = _first_messages(world.messages.rows, world.now)
    return _joined(sent, sent, world.edges.rows if len(sent) else world.edges.rows[:0])


def contacts_of(world: World, users: Array) -> tuple[Rows, Rows]:
    """The current contacts that these users made, as `all_contacts` gives them, and the first messages they received.

    The users must be distinct and ascending.
    """
    sent = _first_messages(world.messages.by("sender", users).rows, np.inf)
    received = _first_messages(world.messages.by("recipient", users).rows, np.inf)
    writers = distinct(sent.sender)
    edges = concatenate([world.edges.by(column, writers).rows for column in ("source", "target")])
    return _joined(sent, received, edges), received


def reply_counts(contacts: Rows, users: Array) -> Rows:
    """How many people each of the ascending `users` has `written` to, and how many of those `replied`."""
    senders = np.searchsorted(users, contacts.sender)
    written, replied = (np.bincount(each, minlength=len(users)) for each in (senders, senders[contacts.mutual]))
    return Rows(written=written, replied=replied)


def _first_messages(messages: Rows, latest: float) -> Rows:
    """The rows of one pair come together, oldest first, as in every table of messages."""
    first = messages.sender != messages.recipient
    first[1:] &= np.diff(pair_keys(messages.sender, messages.recipient)) != 0
    at = np.minimum(messages.at[first], latest)
    return Rows(sender=messages.sender[first], recipient=messages.recipient[first], at=at)


def _joined(sent: Rows, received: Rows, edges: Rows) -> Rows:
    keys = pair_keys(sent.sender, sent.recipient)
    mutual, back_at = np.zeros(len(sent), bool), np.full(len(sent), np.inf)
    positions, found = _find(keys, pair_keys(received.recipient, received.sender))
    mutual[positions], back_at[positions] = True, received.at[found]
    cold = ~mutual
    ties, friends = edges.kind <= TRUST, edges.kind == FRIEND
    cold[_find(keys, pair_keys(edges.target[ties], edges.source[ties]))[0]] = False
    cold[_find(keys, pair_keys(edges.source[friends], edges.target[friends]))[0]] = False
    return sent.replace(mutual=mutual, back_at=back_at, cold=cold)


def _find(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """The positions in the ascending `keys`, and in `wanted`, of what both hold."""
    order = np.argsort(wanted)  # Searching in order is several times faster.
    positions = np.searchsorted(keys, wanted[order])
    found = np.append(keys, -1)[positions] == wanted[order]
    return positions[found], order[found]
