"""What one user has done, newest first. It is read from the live state, which finds a user's records at once."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from app.dashboard.formats import number
from app.dashboard.pages import titles
from app.data.fields import NOBODY
from app.data.kinds import EDGE_KINDS, FRIEND
from app.data.rows import Array, Rows, concatenate
from app.data.tables import Table
from app.data.values import format_time
from app.data.world import PRIVATE, SPAMMER, UNDISCOVERABLE, World

SHOWN_ENTRIES = 15
SHOWN_USERS = 12
FLAG_NAMES = {SPAMMER: "spam", PRIVATE: "private ties", UNDISCOVERABLE: "undiscoverable"}
DEEDS = {
    # kind: the field that names who did it, the field that names what it was done to, and what to call it
    "ratings": ("user", "item", "rated"),
    "events": ("user", "item", ""),
    "tags": ("user", "item", "tagged"),
    "memberships": ("user", "community", "joined"),
    "edges": ("source", "target", ""),
    "comments": ("author", "item", "commented"),
    "questions": ("author", None, "asked"),
    "answers": ("author", None, "answered"),
    "messages": ("sender", "recipient", "sent a message"),
}


class Entry(NamedTuple):
    at: float
    deed: str
    subject: str
    text: str

    @property
    def day(self) -> str:
        return (format_time(self.at) or "")[:10]


class Profile(NamedTuple):
    title: str
    bio: str
    flags: list[str]
    counts: dict[str, int]
    history: list[Entry]


def profile_of(world: World, name: str, kinds: Collection[str] = DEEDS, count: int = SHOWN_ENTRIES) -> Profile | None:
    """With the latest `count` of their records of these kinds. None for a user whom Kith does not hold."""
    user = world.users.number(name)
    if user == NOBODY or not world.users.rows.present[user]:
        return None
    done = {kind: _done_by(world, kind, user) for kind in kinds}
    entries = [entry for kind, rows in done.items() for entry in _latest(world, getattr(world, kind), rows, count)]
    return Profile(
        title=titles(world.users, [user])[0],
        bio=world.users.text("bio", [user])[0],
        flags=[flag for bit, flag in FLAG_NAMES.items() if world.flags[user] & bit],
        counts={kind: len(rows) for kind, rows in done.items() if len(rows)},
        history=sorted(entries, key=lambda entry: -entry.at)[:count],
    )


def most_active(world: World) -> list[tuple[str, str]]:
    """The ids and names of the users with the most records, as somewhere to start."""
    present = world.users.rows.present
    records = sum(getattr(world, kind).counts(actor, np.arange(len(present))) for kind, (actor, _, _) in DEEDS.items())
    users = np.flatnonzero(present & (world.flags[: len(present)] & SPAMMER == 0))
    users = users[np.argsort(-np.take(records, users), kind="stable")[:SHOWN_USERS]]
    return list(zip(world.users.names(users), titles(world.users, users), strict=True))


def _done_by(world: World, kind: str, user: int) -> Rows:
    rows = getattr(world, kind).of(DEEDS[kind][0], user)
    if kind != "edges":
        return rows
    inward = world.edges.of("target", user)
    friends = inward[inward.kind == FRIEND]  # One row holds a friendship both ways.
    return concatenate([rows, friends.replace(source=friends.target, target=friends.source)])


def _latest(world: World, table: Table, rows: Rows, count: int) -> list[Entry]:
    """Among records of one time, or of none, the highest rated or heaviest come first."""
    strength = vars(rows).get("value", vars(rows).get("weight", np.zeros(len(rows))))
    rows = rows[np.lexsort((-strength, -rows.at))[:count]]
    field, blank = DEEDS[table.kind.name][1], [""] * len(rows)
    subjects = _subjects(world, table.kind[field].refers, vars(rows)[field]) if field else blank
    texts = table.texts("text", rows) if "text" in table.kind.texts else blank
    return list(map(Entry, rows.at.tolist(), _deeds(world, table.kind.name, rows), subjects, texts))


def _subjects(world: World, entities: str, numbers: Array) -> list[str]:
    found = iter(titles(getattr(world, entities), numbers[numbers != NOBODY]))
    return ["" if subject == NOBODY else next(found) for subject in numbers]


def _deeds(world: World, kind: str, rows: Rows) -> list[str]:
    verb = DEEDS[kind][2]
    match kind:
        case "ratings":
            return [f"{verb} {value:g}" for value in rows.value]
        case "events":
            weights = ("" if weight == 1 else f" × {number(weight)}" for weight in rows.weight)
            return [term + weight for term, weight in zip(world.terms.names(rows.kind), weights, strict=True)]
        case "tags":
            return [f"{verb} “{tag}”" for tag in world.terms.names(rows.tag)]
        case "edges":
            return [EDGE_KINDS[edge] for edge in rows.kind]
    return [verb] * len(rows)
