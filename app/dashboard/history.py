"""A user's profile and history, newest first, read from the live state."""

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


class Activity(NamedTuple):
    """How one kind of record reads in a history."""

    actor: str
    """The field that names the user."""
    target: str | None
    """The field that names what they acted on."""
    verb: str = ""


ACTIVITIES = {
    "ratings": Activity("user", "item", "rated"),
    "events": Activity("user", "item"),
    "tags": Activity("user", "item", "tagged"),
    "memberships": Activity("user", "community", "joined"),
    "edges": Activity("source", "target"),
    "comments": Activity("author", "item", "commented"),
    "questions": Activity("author", None, "asked"),
    "answers": Activity("author", None, "answered"),
    "messages": Activity("sender", "recipient", "sent a message"),
}


class Entry(NamedTuple):
    at: float
    action: str
    target: str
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


def profile_of(
    world: World, name: str, kinds: Collection[str] = ACTIVITIES, count: int = SHOWN_ENTRIES
) -> Profile | None:
    """With the latest `count` of their records of these kinds. None for a user whom Kith does not hold."""
    user = world.users.number(name)
    if user == NOBODY or not world.users.rows.present[user]:
        return None
    done = {kind: _records_of(world, kind, user) for kind in kinds}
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
    everyone = np.arange(len(present))
    records = sum(getattr(world, kind).counts(each.actor, everyone) for kind, each in ACTIVITIES.items())
    users = np.flatnonzero(present & (world.flags[: len(present)] & SPAMMER == 0))
    users = users[np.argsort(-np.take(records, users), kind="stable")[:SHOWN_USERS]]
    return list(zip(world.users.names(users), titles(world.users, users), strict=True))


def _records_of(world: World, kind: str, user: int) -> Rows:
    rows = getattr(world, kind).of(ACTIVITIES[kind].actor, user)
    if kind != "edges":
        return rows
    inward = world.edges.of("target", user)
    friends = inward[inward.kind == FRIEND]  # One row holds a friendship both ways.
    return concatenate([rows, friends.replace(source=friends.target, target=friends.source)])


def _latest(world: World, table: Table, rows: Rows, count: int) -> list[Entry]:
    """Among records of one time, or of none, the highest rated or heaviest come first."""
    strength = vars(rows).get("value", vars(rows).get("weight", np.zeros(len(rows))))
    rows = rows[np.lexsort((-strength, -rows.at))[:count]]
    field, blank = ACTIVITIES[table.kind.name].target, [""] * len(rows)
    targets = _target_titles(world, table.kind[field].refers, vars(rows)[field]) if field else blank
    texts = table.texts("text", rows) if "text" in table.kind.texts else blank
    return list(map(Entry, rows.at.tolist(), _actions(world, table.kind.name, rows), targets, texts))


def _target_titles(world: World, entities: str, numbers: Array) -> list[str]:
    found = iter(titles(getattr(world, entities), numbers[numbers != NOBODY]))
    return ["" if target == NOBODY else next(found) for target in numbers]


def _actions(world: World, kind: str, rows: Rows) -> list[str]:
    verb = ACTIVITIES[kind].verb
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
