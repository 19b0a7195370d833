"""What speaks for an account, because it is hard for a spammer to get: accepted answers, mutual ties, tenure."""

import numpy as np

from app.data.fields import DAY, NOBODY
from app.data.rows import Array, Rows
from app.data.sets import distinct
from app.data.ties import own_ties
from app.data.world import SPAMMER, World
from app.models.arrays import pair_keys, split_keys
from app.models.base import Reason
from app.models.phrases import counted, listed
from app.models.spam.contacts import contacts_of
from app.models.spam.posts import SOURCES, WRITTEN, known_times

MIN_TIES = 3
MIN_MUTUAL_SHARE = 1 / 3  # of those whom it approached. Follow a thousand people, and some follow back.
MIN_DAYS, MIN_WEEKS = 30, 3  # Active in three weeks, since an account that slept after its first day has no tenure.
_DATED = (*((SOURCES[kind].table, SOURCES[kind].author) for kind in WRITTEN), ("ratings", "user"), ("tags", "user"))


def track_record(world: World, users: Array, suspected: Array) -> Rows:
    """For distinct, ascending users: `accepted` answers, mutual `ties`, `days` of tenure, and whether `established`.

    Each count is 0 unless it is enough by itself. Spammers and the `suspected` users vouch for nobody.
    """

    def can_vouch(others: Array) -> Array:
        return (others != NOBODY) & (world.flags[others] & SPAMMER == 0) & ~np.isin(others, suspected)

    answers = world.answers.by("author", users)
    won = np.flatnonzero(answers.rows.accepted & (answers.rows.question != NOBODY))
    askers = world.questions.rows.author[answers.rows.question[won]]
    vouched = won[can_vouch(askers) & (askers != answers.rows.author[won])]
    accepted = np.bincount(answers.owners[vouched], minlength=len(users))

    ties, contacts = own_ties(world, users), contacts_of(world, users)[0]
    tied = pair_keys(ties.owners, ties.rows.other)
    written = pair_keys(np.searchsorted(users, contacts.sender), contacts.recipient)
    approachers, _ = split_keys(distinct(tied[ties.rows.outgoing], written))
    owners, others = split_keys(distinct(tied[ties.rows.outgoing & ties.rows.incoming], written[contacts.mutual]))
    mutual = np.bincount(owners[can_vouch(others)], minlength=len(users))
    mutual[mutual < np.maximum(MIN_TIES, MIN_MUTUAL_SHARE * np.bincount(approachers, minlength=len(users)))] = 0

    days = _tenure_days(world, users)
    return Rows(accepted=accepted, ties=mutual, days=days, established=(accepted > 0) | (mutual > 0) | (days > 0))


def track_record_reasons(accepted: int, ties: int, days: int) -> list[Reason]:
    counts = ((accepted, "accepted answer"), (ties, "mutual tie"), (days, "day"))
    facts = [counted(count, noun) + (" of activity" if noun == "day" else "") for count, noun in counts if count]
    return [Reason("track_record", f"in its favour: {listed(facts)}", [])] if facts else []


def _tenure_days(world: World, users: Array) -> Array:
    """From the first dated act to the last."""
    found = [getattr(world, name).by(column, users) for name, column in _DATED]
    owners = np.concatenate([each.owners for each in found])
    days = (known_times(np.concatenate([each.rows.at for each in found]), np.inf) // DAY).astype(np.int64)
    owners, days = split_keys(distinct(pair_keys(owners, days)[days > 0]))
    first, last = np.full(len(users), np.iinfo(np.int32).max), np.zeros(len(users), np.int64)
    np.minimum.at(first, owners, days)
    np.maximum.at(last, owners, days)
    weeks = np.bincount(split_keys(distinct(pair_keys(owners, days // 7)))[0], minlength=len(users))
    return np.where((weeks >= MIN_WEEKS) & (last - first >= MIN_DAYS), last - first, 0)
