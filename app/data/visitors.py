"""Visitors: users whose only records are private events. They may be no more than a cookie, and are never suggested.

A name, a bio or an alias makes an account. Attributes do not, since an app may note a visitor's language.
"""

import threading
from weakref import WeakKeyDictionary

import numpy as np

from app.data.kinds import REQUEST
from app.data.rows import Array, Mask, grown
from app.data.sets import distinct
from app.data.tables import LinkTable, Table
from app.data.world import World

QUICK_CHANGES = 1_000
_PRIVATE_IF_DECLARED = {"ratings": "user", "tags": "user", "comments": "author"}
_OF_ACCOUNTS = (
    ("edges", "source"),
    ("memberships", "user"),
    ("items", "author"),
    ("questions", "author"),
    ("answers", "author"),
    ("messages", "sender"),
    ("messages", "recipient"),
)
_WATCHED = (("events", "user"), ("users", "n"), ("edges", "target"), *_PRIVATE_IF_DECLARED.items(), *_OF_ACCOUNTS)
_TABLES = tuple(dict(_WATCHED))
_NO_EVENTS, _VISITOR, _ACCOUNT = range(3)


def are_visitors(world: World, users: Array) -> Mask:
    """Which of these users, who must be known, are visitors now."""
    if not _has_private_records(world):
        return np.zeros(users.shape, bool)
    watcher = _WATCHERS.get(world) or _WATCHERS.setdefault(world, _Watcher())
    return watcher.current(world).take(users) == _VISITOR


def visitors_are_ready(world: World) -> bool:
    """Whether `are_visitors` would be quick enough for the event loop."""
    return not _has_private_records(world) or ((watcher := _WATCHERS.get(world)) is not None and watcher.is_near(world))


def _has_private_records(world: World) -> bool:
    semantics = world.semantics
    return not (world.events.empty and semantics.ratings.public and semantics.tags.public and semantics.comments.public)


class _Watcher:
    """Classifies every user once, and then those whom the tables' change logs name."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._classes = np.empty(0, np.int8)
        self._versions: list[int] = []
        self._semantics = 0
        self._logged = dict.fromkeys(_WATCHED, 0)

    def current(self, world: World) -> Array:
        if (versions := _versions_of(world)) != self._versions:
            with self._lock:
                self._catch_up(world)
                self._versions = versions
        return self._classes

    def is_near(self, world: World) -> bool:
        if _versions_of(world) == self._versions:
            return True
        if self._lock.locked() or self._semantics != world.semantics.version:
            return False
        tables = ((getattr(world, name), logged) for (name, _), logged in self._logged.items())
        return sum(table.changes - logged for table, logged in tables if table.version) <= QUICK_CHANGES

    def _catch_up(self, world: World) -> None:
        named = [np.empty(0, np.int32)]
        for name, column in _WATCHED:
            table: Table = getattr(world, name)
            if table.version and len(written := table.recent[self._logged[name, column] :]):
                self._logged[name, column] += len(written)
                users = vars(written)[column]
                if name == "events":  # Most are private, and change nothing for a user who had one already.
                    classes = grown(self._classes, int(users.max()) + 1)[users]
                    public = world.semantics.public[written.kind]
                    users = users[written.removed | (classes == _NO_EVENTS) | (public & (classes == _VISITOR))]
                named.append(users)
        due = distinct(*named)
        if self._semantics != world.semantics.version:
            self._semantics, due = world.semantics.version, world.users.rows.n
        self._classes = grown(self._classes, len(world.users))
        if len(due := due[due >= 0]):
            self._classes[due] = _classify(world, due)


_WATCHERS: WeakKeyDictionary[World, _Watcher] = WeakKeyDictionary()


def _versions_of(world: World) -> list[int]:
    return [world.semantics.version, *(getattr(world, name).version for name in _TABLES)]


def _classify(world: World, users: Array) -> Array:
    public = {name: getattr(world.semantics, name).public for name in _PRIVATE_IF_DECLARED}
    active = _have_records(world.events, "user", users)
    for name, column in _PRIVATE_IF_DECLARED.items():
        if not public[name]:
            active |= _have_records(getattr(world, name), column, users)

    left = users[active]  # those who may be visitors, fewer after each step
    for name, column in (*(pair for pair in _PRIVATE_IF_DECLARED.items() if public[pair[0]]), *_OF_ACCOUNTS):
        left = left[~_have_records(getattr(world, name), column, left)]
    for field in ("name", "bio", "aliases"):
        left = left[np.array([not text for text in world.users.text(field, left)], bool)]
    received = world.edges.by("target", left)
    left = np.delete(left, received.owners[received.rows.kind <= REQUEST])
    if world.semantics.public.any():
        events = world.events.by("user", left)
        left = np.delete(left, events.owners[world.semantics.public[events.rows.kind]])
    return np.where(np.isin(users, left), _VISITOR, active * _ACCOUNT)


def _have_records(table: Table, column: str, users: Array) -> Mask:
    if table.empty or not len(users):
        return np.zeros(len(users), bool)
    found = table.counts(column, users) > 0
    if table.version and (not isinstance(table, LinkTable) or table.recent.removed.any()):  # `counts` may be too high.
        found[found] = np.diff(table.by(column, users[found]).starts) > 0
    return found
