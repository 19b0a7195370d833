"""Conduct that deserves a look at once, with no model to wait for: a flood of cold messages, or one text repeated."""

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, Rows, concatenate, last_of_each
from app.data.world import World
from app.models.arrays import pair_keys
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.contacts import contacts_of
from app.models.spam.posts import batches, fingerprints, posts_of
from app.models.spam.verdict import SUSPECT, UNKNOWN

STRANGERS = 50
HEARD_SHARE = 0.15  # A flood draws fewer writers than this for each stranger.
DAY_SECONDS = 86_400
COPIES, SHORT_COPIES, SHORT_SHARE = 8, 20, 0.8


def rate_counts(world: World, users: Array, flood: int, now: float) -> Rows:
    """For each user, the `strangers` in a flood of at least `flood` and the `copies` of a repeated text, or zero."""
    parts = [Rows(strangers=np.empty(0, np.int32), copies=np.empty(0, np.int32))]
    for batch in batches(users):
        contacts, received = contacts_of(world, batch)
        strangers = _flooded(batch, contacts, received, flood, now)
        parts.append(Rows(strangers=strangers, copies=_most_copies(_copies(world, batch, contacts), len(batch))))
    return concatenate(parts)


def copies_before(world: World, author: int, text: str) -> int:
    """How many times the author will have posted this text once it is sent, if that is too many. Otherwise zero."""
    users, new = np.array([author], np.int32), fingerprints([text])
    posts = _copies(world, users, contacts_of(world, users)[0])
    posts = concatenate([posts, new.replace(owner=np.zeros(1, np.int64))])
    return int(_most_copies(posts, 1, posts.fingerprint == new.fingerprint[0])[0])


def judge_rates(conduct: Rows) -> Rows:
    """Conduct alone makes `suspect`, never `spam`: organisers and support staff behave like this too."""
    excess = np.maximum(conduct.strangers / STRANGERS, conduct.copies / COPIES)
    probability = np.where(excess > 0, 0.85 - 0.3 / np.maximum(excess, 1), 0).astype(np.float32)
    return Rows(verdict=np.where(excess > 0, SUSPECT, UNKNOWN).astype(np.int8), probability=probability)


def rate_reasons(strangers: int, copies: int) -> list[Reason]:
    flood = Reason("flood", f"wrote to {counted(strangers, 'stranger')} who have not answered", [])
    repeats = Reason("repeats", f"posted the same text {copies:,} times", [])
    return [reason for reason, count in ((flood, strangers), (repeats, copies)) if count]


def _flooded(users: Array, contacts: Rows, received: Rows, flood: int, now: float) -> Array:
    """Over an account's whole life, or in its last day of writing: a hijacked account has an honest past."""
    cold = contacts[contacts.cold]
    senders, hearers = np.searchsorted(users, cold.sender), np.searchsorted(users, received.recipient)
    latest = np.full(len(users), -np.inf)
    np.maximum.at(latest, senders, cold.at)
    most = np.zeros(len(users), np.int32)
    for since in (np.full(len(users), -np.inf), np.minimum(latest, now) - DAY_SECONDS):
        strangers = np.bincount(senders[cold.at >= since[senders]], minlength=len(users))
        heard = np.bincount(hearers[received.at >= since[hearers]], minlength=len(users))
        np.maximum(most, strangers * ((strangers >= flood) & (heard <= HEARD_SHARE * strangers)), out=most)
    return most


def _copies(world: World, users: Array, contacts: Rows) -> Rows:
    """The posts that can count as copies: public ones, and one of each text to each stranger."""
    posts, texts = posts_of(world, users)
    marked = fingerprints(texts).replace(owner=posts.owner)
    public, pairs = posts.recipient == NOBODY, pair_keys(users[posts.owner], posts.recipient)
    cold = np.flatnonzero(np.isin(pairs, pair_keys(contacts.sender, contacts.recipient)[contacts.cold]))
    return marked[np.append(np.flatnonzero(public), cold[last_of_each(pairs[cold], marked.fingerprint[cold])])]


def _most_copies(posts: Rows, size: int, among: Array | bool = True) -> Array:
    """A short text counts only if the account writes little else."""
    _, texts, counts = np.unique(pair_keys(posts.owner, posts.fingerprint), return_inverse=True, return_counts=True)
    copies, written = counts[texts], np.bincount(posts.owner, minlength=size)[posts.owner]
    needed = np.where(posts.distinctive, COPIES, np.maximum(SHORT_COPIES, SHORT_SHARE * written))
    most = np.zeros(size, np.int32)
    np.maximum.at(most, posts.owner, (copies * ((copies >= needed) & among)).astype(np.int32))
    return most
