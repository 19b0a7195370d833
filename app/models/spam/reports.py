"""Users' reports, each worth as much as its reporter's record. Anyone can file one, so they never make `spam`."""

import numpy as np

from app.data.kinds import DECIDED_SPAM
from app.data.rows import Array, Rows
from app.data.world import UNCOUNTED, World
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.posts import CLOCK_SKEW_SECONDS
from app.models.spam.verdict import MAX_SUSPECT_PROBABILITY, SUSPECT, UNKNOWN

PRIOR_UPHELD, PRIOR_DECIDED = 1, 3  # Someone with no record is taken to be right one time in three.
SUSPECT_WEIGHT = 0.8  # three such reporters, or one who has been right seven times out of seven


def open_reports(world: World, users: Array, now: float) -> Rows:
    """For each user, the `count` and summed `weight` of the reports that no moderator has decided on yet."""
    found = world.reports.by("user", users)
    reports, owners = found.rows, found.owners
    if not len(reports):
        return Rows(count=np.zeros(len(users), np.int64), weight=np.zeros(len(users)))
    decisions = world.decisions.by("user", reports.user)
    counts = (reports.reporter != reports.user) & (world.flags[reports.reporter] & UNCOUNTED == 0)
    # A report dated 2099 could never be closed.
    at = reports.at[decisions.owners]
    counts[decisions.owners] &= (at > decisions.rows.at) & (at <= now + CLOCK_SKEW_SECONDS)
    return weigh_reports(world, reports.reporter[counts], owners[counts], len(users))


def weigh_reports(world: World, reporters: Array, subjects: Array, size: int) -> Rows:
    """The `count` and summed `weight` of reports on each of `size` subjects, from each one's reporter and subject."""
    distinct, positions = np.unique(reporters, return_inverse=True)
    weight = np.bincount(subjects, _credibility(world, distinct)[positions], size)
    return Rows(count=np.bincount(subjects, minlength=size), weight=weight)


def with_reports(judged: Rows, reports: Rows) -> Rows:
    """The same verdicts, raised by the reports."""
    share = MAX_SUSPECT_PROBABILITY * reports.weight / (reports.weight + SUSPECT_WEIGHT * 0.7)
    verdict = np.maximum(judged.verdict, np.where(reports.weight >= SUSPECT_WEIGHT, SUSPECT, UNKNOWN))
    probability = judged.probability + (1 - judged.probability) * share
    return Rows(verdict=verdict.astype(np.int8), probability=probability.astype(np.float32))


def report_reasons(count: int, weight: float) -> list[Reason]:
    if not count:
        return []
    text = f"reported by {counted(count, 'person', 'people')}; going by their record, {weight / count:.0%} are right"
    return [Reason("reports", text, [])]


def _credibility(world: World, reporters: Array) -> Array:
    """How often moderators agreed with each reporter. Reporting a known spammer afterwards earns nothing."""
    filed = world.reports.by("reporter", reporters)
    decisions = world.decisions.by("user", filed.rows.user)
    owners, spam = filed.owners[decisions.owners], decisions.rows.verdict == DECIDED_SPAM
    upheld = np.bincount(owners, spam & (filed.rows.at[decisions.owners] <= decisions.rows.at), len(reporters))
    dismissed = np.bincount(owners, ~spam, len(reporters))
    return (upheld + PRIOR_UPHELD) / (upheld + dismissed + PRIOR_DECIDED)
