"""What a moderator sees of an account or a post beside its verdict: the complaints, and what the account posted."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from app.dashboard.history import Entry, Profile, latest_entries, profile_of, records_of
from app.data.fields import NOBODY
from app.data.kinds import POST_KINDS, POSTS
from app.data.rows import Rows
from app.data.rules import visible_communities
from app.data.tables import Table
from app.data.world import World
from app.models.arrays import fitted
from app.models.spam.rate_rules import bulk_messages

SHOWN_COMPLAINTS = 10
SHOWN_POSTS = 8
READ_POSTS = 200
"""The latest are read, and equal texts among them are shown once."""
KIND_OF_POST = {records.name: kind for kind, records in POSTS.items()}


class Complaint(NamedTuple):
    reporter: str
    reason: str
    at: float


class Complaints(NamedTuple):
    latest: list[Complaint]
    total: int


class Post(NamedTuple):
    entry: Entry
    kind: str | None
    """None for a message, which cannot be decided on."""
    copies: int


class Evidence(NamedTuple):
    profile: Profile
    complaints: Complaints
    posts: list[Post]
    withheld: int
    """How many of the account's messages and posts are too private to show."""


def evidence_on(world: World, user: int) -> Evidence:
    reports = world.reports.of("user", user)
    written = {kind: records_of(world, kind, user) for kind in (*KIND_OF_POST, "messages")}
    shown = written | _not_private(world, user, written, reports)
    entries = latest_entries(world, shown, READ_POSTS)
    copies = Counter(map(_wording, entries))
    newest = {_wording(entry): entry for entry in reversed(entries)}
    posts = [Post(newest[text], KIND_OF_POST.get(newest[text].kind), count) for text, count in copies.items()]
    withheld = sum(map(len, written.values())) - sum(map(len, shown.values()))
    return Evidence(profile_of(world, user), _complaints(world, world.reports, reports), posts[:SHOWN_POSTS], withheld)


def complaints_about_post(world: World, kind: str, post: str) -> Complaints:
    reports = world.post_reports.of("post", world.terms.number(post))
    return _complaints(world, world.post_reports, reports[reports.kind == POST_KINDS.index(kind)])


def _not_private(world: World, user: int, written: dict[str, Rows], reports: Rows) -> dict[str, Rows]:
    """A message stays private unless its recipient reported the sender or it went out in bulk."""
    messages, comments, items = written["messages"], written["comments"], written["items"]
    reported = np.isin(messages.recipient, reports.reporter)
    bulk = np.isin(messages.text_row, bulk_messages(world, user))
    commented_in = fitted(world.items.rows.community, comments.item, NOBODY)
    return {
        "messages": messages[reported | bulk],
        "comments": comments[visible_communities(world, NOBODY, commented_in) & world.semantics.comments.public],
        "items": items[visible_communities(world, NOBODY, items.community)],
    }


def _wording(entry: Entry) -> str:
    return entry.target + entry.text if entry.kind == "items" else entry.text


def _complaints(world: World, table: Table, reports: Rows) -> Complaints:
    latest = reports[np.argsort(-reports.at, kind="stable")[:SHOWN_COMPLAINTS]]
    columns = world.users.names(latest.reporter), table.texts("reason", latest), latest.at.tolist()
    return Complaints(list(map(Complaint, *columns)), len(reports))
