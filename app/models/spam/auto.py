"""The default spam model: the most severe of what replies, moderators' decisions, present conduct and reports say.

Each kind of evidence sees another kind of abuse, so none can clear an account that another accuses. Only the first two
can say `spam`, and only at a refresh. The last two are read from the current world.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array, Rows
from app.data.world import ERASED, World, people_in
from app.models.arrays import fitted
from app.models.base import Reason, Training
from app.models.phrases import counted
from app.models.spam.account_classifier import AccountClassifier, fit_account_classifier
from app.models.spam.contacts import all_contacts
from app.models.spam.posts import READ_CHARACTERS, SOURCES, batches, fingerprints, post_counts, posts_of
from app.models.spam.rate_rules import COPIES, STRANGERS, copies_before, judge_rates, rate_counts, rate_reasons
from app.models.spam.reply_mixture import ReplyMixture, fit_reply_mixture
from app.models.spam.reports import open_reports, report_reasons, with_reports
from app.models.spam.verdict import (
    OK,
    SPAM,
    SUSPECT,
    UNKNOWN,
    VERDICTS,
    decided_verdicts,
    fitted_verdicts,
    most_severe,
    unjudged,
)

LEAST_OVERTURNED, OVERTURNED_SHARE = 5, 1 / 3
KNOWN_TEXT_PROBABILITY = 0.8


@dataclass(frozen=True, eq=False)
class AutoDetector:
    replies: ReplyMixture
    learned: AccountClassifier
    flood: int
    """How many unanswered strangers make a flood in this network."""
    conduct: Rows
    """By user number, at the fit: `strangers` and `copies`."""
    spam_texts: NDArray[np.int64]
    """Ascending fingerprints of what decided spammers wrote and no cleared account did."""

    @property
    def accused(self) -> NDArray[np.int32]:
        """The users whom the model calls `spam`."""
        accused = (np.flatnonzero(part.users.verdict == SPAM) for part in (self.replies, self.learned))
        return np.union1d(*accused).astype(np.int32)

    def flagged(self, world: World) -> dict[int, tuple[str, str]]:
        """The verdict, and one line of why, for each user whom the model calls `spam` or `suspect`."""
        users = np.flatnonzero(world.users.rows.present)
        verdicts = self.judge(world, users, world.now).verdict
        users, verdicts = users[verdicts >= SUSPECT], verdicts[verdicts >= SUSPECT].tolist()
        lines = ("; ".join(reason.text for reason in reasons) for reasons in self.reasons(world, users, world.now))
        return {user: (VERDICTS[code], line) for user, code, line in zip(users.tolist(), verdicts, lines, strict=True)}

    def judge(self, world: World, users: Array, now: float) -> Rows:
        refreshed = most_severe(fitted_verdicts(self.replies.users, users), fitted_verdicts(self.learned.users, users))
        judged = most_severe(refreshed, judge_rates(self._conduct(world, users, now)))
        return with_reports(judged, open_reports(world, users, now))

    def candidates(self, world: World) -> Array:
        return np.concatenate([self._candidates_at_fit, _changed(world)])

    @cached_property
    def _candidates_at_fit(self) -> Array:
        verdicts = (part.users.verdict >= SUSPECT for part in (self.replies, self.learned))
        return np.concatenate(
            [np.flatnonzero(marks) for marks in (*verdicts, self.conduct.strangers, self.conduct.copies)]
        )

    def judge_text(self, world: World, author: int, text: str) -> tuple[Rows, list[Reason]]:
        """One verdict on a text that is not yet posted, whatever the verdict on its author, who may be NOBODY."""
        reasons: list[Reason] = []
        judged, text = unjudged(1), text.strip()
        if not text:
            return judged, reasons
        if self.learned.text is not None:
            judged = self.learned.text.judge(text)
            if judged.verdict[0] >= SUSPECT:
                likeness = f"it is worded like spam, going by decisions on {counted(self.learned.spammers, 'spammer')}"
                reasons.append(Reason("wording", likeness, []))
        mark = fingerprints([text[:READ_CHARACTERS]]).fingerprint
        if np.searchsorted(self.spam_texts, mark, "right") > np.searchsorted(self.spam_texts, mark, "left"):
            judged = most_severe(
                judged, Rows(verdict=np.array([SUSPECT]), probability=np.array([KNOWN_TEXT_PROBABILITY]))
            )
            reasons.append(Reason("known_text", "an account that moderators decided was spam wrote the same text", []))
        if author != NOBODY and (copies := copies_before(world, author, text[:READ_CHARACTERS])):
            judged = most_severe(judged, judge_rates(Rows(strangers=np.zeros(1), copies=np.array([copies]))))
            reasons.append(Reason("repeats", f"the author would have posted this text {copies:,} times", []))
        return judged, reasons

    def reasons(self, world: World, users: Array, now: float) -> list[list[Reason]]:
        conduct, reports = self._conduct(world, users, now), open_reports(world, users, now)
        return [
            self.replies.reasons(user)
            + self.learned.reasons(user)
            + rate_reasons(conduct.strangers[k], conduct.copies[k])
            + report_reasons(reports.count[k], reports.weight[k])
            for k, user in enumerate(users.tolist())
        ]

    def _conduct(self, world: World, users: Array, now: float) -> Rows:
        if len(users) == 1 or not len(self.conduct):  # One user is quicker read afresh than checked for changes.
            return rate_counts(world, users, self.flood, now)
        conduct = Rows(strangers=fitted(self.conduct.strangers, users), copies=fitted(self.conduct.copies, users))
        stale = np.isin(users, _changed(world))
        if any(not getattr(world, name).recent.present.all() for name in SOURCES if getattr(world, name).kind.numbered):
            stale |= conduct.copies > 0  # A deleted post no longer names its author.
        changed = np.flatnonzero(stale)
        current = rate_counts(world, users[changed], self.flood, now)
        conduct.strangers[changed], conduct.copies[changed] = current.strangers, current.copies
        return conduct


def fit_auto(world: World, training: Training) -> AutoDetector:
    everyone, contacts = np.arange(len(world.users)), all_contacts(world)
    decided = decided_verdicts(world, everyone, world.now)
    decided[world.flags[everyone] & ERASED > 0] = UNKNOWN
    latest = min(float(world.messages.rows.at.max(initial=-np.inf)), world.now)
    replies = _heeding_moderators(fit_reply_mixture(contacts, decided, latest, training.seed), decided)
    flood = _flood(contacts) if replies.silent else STRANGERS
    conduct = Rows(strangers=np.zeros(len(everyone), np.int32), copies=np.zeros(len(everyone), np.int32))
    busy = np.flatnonzero(post_counts(world, everyone) >= COPIES)
    found = rate_counts(world, busy, flood, world.now)
    conduct.strangers[busy], conduct.copies[busy] = found.strangers, found.copies
    learned = fit_account_classifier(world, contacts, decided, training.seed)
    return AutoDetector(replies, learned, flood, conduct, _spam_texts(world, decided))


def _changed(world: World) -> Array:
    """Those whose conduct may have changed since the snapshot, and who wrote enough to matter."""
    tables = [getattr(world, name) for name in (*SOURCES, "edges")]
    named = np.concatenate([people for table in tables for people in people_in(table.kind, table.recent)])
    if not len(named := np.unique(named[named != NOBODY])):
        return named
    return named[post_counts(world, named) >= COPIES]


def _flood(contacts: Rows) -> int:
    """Where hardly anyone replies, only a sender far beyond the others stands out."""
    strangers = np.bincount(contacts.sender[contacts.cold])
    return max(STRANGERS, 3 * int(np.quantile(strangers[strangers > 0], 0.95, method="lower")))


def _heeding_moderators(replies: ReplyMixture, decided: Array) -> ReplyMixture:
    """If moderators keep clearing the accounts that the lack of replies accuses, it does not mean spam in this app."""
    reviewed = decided[np.flatnonzero(replies.users.verdict == SPAM)]
    cleared, upheld = np.count_nonzero(reviewed == OK), np.count_nonzero(reviewed == SPAM)
    if cleared < max(LEAST_OVERTURNED, OVERTURNED_SHARE * (cleared + upheld), 0.1 * len(reviewed)):
        return replies
    return replace(replies, users=replies.users.replace(verdict=np.minimum(replies.users.verdict, SUSPECT)))


def _spam_texts(world: World, decided: Array) -> NDArray[np.int64]:
    def written(verdict: int) -> Array:
        marks = (fingerprints(posts_of(world, batch)[1]) for batch in batches(np.flatnonzero(decided == verdict)))
        return np.concatenate([np.empty(0, np.int64), *(each.fingerprint[each.distinctive] for each in marks)])

    return np.setdiff1d(written(SPAM), written(OK))
