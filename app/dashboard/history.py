"""A user's profile and history, newest first, read from the live state."""

from typing import NamedTuple

import numpy as np

from app.dashboard.formats import number
from app.dashboard.pages import titles
from app.data.attributes import Attributes, attributes_of
from app.data.fields import NOBODY
from app.data.kinds import EDGE_KINDS, FRIEND
from app.data.rows import Array, Rows, concatenate
from app.data.tables import Table
from app.data.world import PRIVATE, SPAMMER, UNDISCOVERABLE, World

SHOWN_ENTRIES = 15
SHOWN_USERS = 12
FLAG_NAMES = {SPAMMER: "spam", PRIVATE: "private ties", UNDISCOVERABLE: "undiscoverable"}


class Activity(NamedTuple):
    """How one kind of record reads in a history."""

    actor: str
    """The field that names the user."""
    target: str | None
    """The field that names what they acted on; `n` if that is the record itself."""
    verb: str = ""
    text: str = "text"
    """The field that holds what they wrote, if the kind has it."""


ACTIVITIES = {
    "ratings": Activity("user", "item", "rated"),
    "events": Activity("user", "item"),
    "tags": Activity("user", "item", "tagged"),
    "memberships": Activity("user", "community", "joined"),
    "edges": Activity("source", "target"),
    "items": Activity("author", "n", "posted", "description"),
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
    kind: str
    id: str
    """Of the record, if its kind has ids."""


class Profile(NamedTuple):
    title: str
    bio: str
    flags: list[str]
    attributes: Attributes


class History(NamedTuple):
    counts: dict[str, int]
    latest: list[Entry]


def profile_of(world: World, user: int) -> Profile:
    flags = [flag for bit, flag in FLAG_NAMES.items() if world.flags[user] & bit]
    (title,), (bio,) = titles(world.users, [user]), world.users.text("bio", [user])
    return Profile(title, bio, flags, attributes_of(world.users, [user])[0])


def history_of(world: World, user: int) -> History:
    """Without the texts of private messages."""
    records = {kind: records_of(world, kind, user) for kind in ACTIVITIES}
    entries = latest_entries(world, records, SHOWN_ENTRIES)
    counts = {kind: len(rows) for kind, rows in records.items() if len(rows)}
    return History(counts, [entry._replace(text="") if entry.kind == "messages" else entry for entry in entries])


def most_active(world: World) -> Array:
    """The users with the most records, as somewhere to start."""
    present = world.users.rows.present
    everyone = np.arange(len(present))
    records = sum(getattr(world, kind).counts(each.actor, everyone) for kind, each in ACTIVITIES.items())
    users = np.flatnonzero(present & (world.flags[: len(present)] & SPAMMER == 0))
    return users[np.argsort(-np.take(records, users), kind="stable")[:SHOWN_USERS]]


def records_of(world: World, kind: str, user: int) -> Rows:
    rows = getattr(world, kind).of(ACTIVITIES[kind].actor, user)
    if kind != "edges":
        return rows
    inward = world.edges.of("target", user)
    friends = inward[inward.kind == FRIEND]  # One row holds a friendship both ways.
    return concatenate([rows, friends.replace(source=friends.target, target=friends.source)])


def latest_entries(world: World, records: dict[str, Rows], count: int) -> list[Entry]:
    """The latest `count` of these records, which are given by kind."""
    entries = [entry for kind, rows in records.items() for entry in _latest(world, getattr(world, kind), rows, count)]
    return sorted(entries, key=lambda entry: -entry.at)[:count]


def _latest(world: World, table: Table, rows: Rows, count: int) -> list[Entry]:
    """Among records of one time, or of none, the highest rated or heaviest come first."""
    strength = vars(rows).get("value", vars(rows).get("weight", np.zeros(len(rows))))
    rows, kind = rows[np.lexsort((-strength, -rows.at))[:count]], table.kind
    activity, blank = ACTIVITIES[kind.name], [""] * len(rows)
    field = activity.target
    targets = (
        _target_titles(world, kind.name if field == "n" else kind[field].refers, vars(rows)[field]) if field else blank
    )
    texts = table.texts(activity.text, rows) if activity.text in kind.texts else blank
    ids = table.texts("id", rows) if kind.numbered else blank
    actions = _actions(world, kind.name, rows)
    return list(map(Entry, rows.at.tolist(), actions, targets, texts, [kind.name] * len(rows), ids))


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
