"""Spam verdicts as moderators see them: a model's opinion, overridden by the decisions that stand."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import DECIDED_VERDICTS
from app.data.rows import Array, Rows
from app.data.sets import distinct
from app.data.values import format_time
from app.data.world import World
from app.lists.request import RANKED_RESULTS, CursorState
from app.models.base import Reason
from app.models.phrases import counted
from app.models.registry import NAMES
from app.models.spam.auto import AutoDetector, without_fitting
from app.models.spam.beta import BINS, BetaMixture
from app.models.spam.contacts import contacts_of, reply_counts
from app.models.spam.posts import known_times
from app.models.spam.registry import MODELS
from app.models.spam.reports import open_reports, report_reasons, with_reports
from app.models.spam.track_record import track_record, track_record_reasons
from app.models.spam.verdict import (
    MAX_SUSPECT_PROBABILITY,
    OK,
    SPAM,
    SUSPECT,
    UNKNOWN,
    VERDICTS,
    Detector,
    decided_verdicts,
    unjudged,
)
from app.serving.runtime import Runtime
from app.serving.state import State

TOO_LITTLE = Reason("too_little", "there is too little evidence either way", [])
_fallback_models: WeakKeyDictionary[State, dict[str, Any]] = WeakKeyDictionary()
_fitting = threading.Lock()


@dataclass(frozen=True)
class Selection:
    """Which accounts a queue holds. With no `verdicts`: whoever is flagged, is reported or has appealed."""

    verdicts: Collection[str] = ()
    pending: bool | None = None
    appealed: bool | None = None


@dataclass(frozen=True)
class Decision:
    verdict: str
    moderator: str
    note: str
    at: str | None
    expires: str | None


@dataclass(frozen=True)
class Appeal:
    text: str
    at: str | None


@dataclass(frozen=True)
class Verdict:
    user: str
    verdict: str
    probability: float
    reciprocity: float | None
    reasons: list[Reason]
    reports: int = 0
    pending: bool = False
    decision: Decision | None = None
    appeal: Appeal | None = None
    wave: str | None = None


async def spam_model(runtime: Runtime, state: State, name: str = "auto") -> Any:
    """The serving generation's model. Before the first refresh, one that goes by rules and reports alone."""
    model = await runtime.model(state, MODELS[name])
    fitted = state.manifest.models.get(NAMES[MODELS[name]]) if state.manifest else None
    if model is None or (name == "auto" and fitted and fitted.outdated):
        return await runtime.compute(_fallback_model, state, name, model)
    return model


def verdict_on(world: World, model: Detector, name: str, now: float) -> Verdict:
    """An erased user gets the same answer as one who was never seen."""
    user = world.users.existing(name)
    if user == NOBODY:
        return Verdict(name, VERDICTS[UNKNOWN], 0.0, None, [TOO_LITTLE])
    return _explained(world, model, _assess(world, model, np.array([user]), now), now)[0]


def review_queue(
    world: World, model: Detector, now: float, wanted: Selection, count: int, cursor: CursorState
) -> tuple[list[Verdict], CursorState | None]:
    """A page, most likely spam first, and where the next begins."""
    rows = _assess(world, model, _candidates(world, model, wanted.verdicts, now), now)
    selected = (rows.verdict >= SUSPECT) | (rows.reports > 0) | rows.appealed | rows.relapsed
    if wanted.verdicts:
        selected = np.isin(rows.verdict, [VERDICTS.index(verdict) for verdict in wanted.verdicts])
    for column, value in ((rows.pending, wanted.pending), (rows.appealed, wanted.appealed)):
        if value is not None:
            selected &= column == value
    rows = rows[selected]
    order, further = ranked_page(rows.user, rows.probability, count, cursor)
    explained = _explained(world, model, rows[np.sort(order)], now)
    return [explained[k] for k in order.argsort().argsort().tolist()], further


def ranked_page(keys: Array, scores: Array, count: int, cursor: CursorState) -> tuple[Array, CursorState | None]:
    """A page's positions among the ascending `keys`, and where the next begins.

    A decision moves other entries of a queue, so a page is the best of the rest, as in any ranked list.
    """
    rest = np.flatnonzero((keys > cursor.last) & ~np.isin(keys, cursor.shown))
    ranked = rest[np.argsort(-scores[rest], kind="stable")[: min(count, RANKED_RESULTS - len(cursor.shown))]]
    in_order = np.setdiff1d(rest, ranked, assume_unique=True)[: count - len(ranked)]
    last = int(keys[in_order[-1]]) if len(in_order) else cursor.last
    further = CursorState(np.concatenate([cursor.shown, keys[ranked]]), last) if len(rest) > count else None
    return np.concatenate([ranked, in_order]), further


def decision_reason(decision: Decision) -> Reason:
    until = f", until {decision.expires}" if decision.expires else ""
    return Reason("decision", f"{decision.moderator or 'a moderator'} decided `{decision.verdict}`{until}", [])


def rounded(probability: float) -> float:
    return round(float(probability), 4)


def _candidates(world: World, model: Detector, verdicts: Collection[str], now: float) -> Array:
    if {VERDICTS[OK], VERDICTS[UNKNOWN]}.intersection(verdicts):
        return np.flatnonzero(world.users.rows.present)
    tables = (world.reports, world.decisions, world.appeals)
    named = (rows.user for table in tables for rows in (table.rows, table.recent))
    users = distinct(model.candidates(world, now), *named)
    return users[world.users.rows.present[users]]


def _assess(world: World, model: Detector, users: Array, now: float) -> Rows:
    """A cleared account stays `ok` when it is reported again or breaks a rule again, but returns to the queue."""
    judged, reports = model.judge(world, users, now), open_reports(world, users, now)
    decided = decided_verdicts(world, users, now)
    relapsed, appealed = (decided == OK) & has_relapsed(world, users, judged), _appealed(world, users, now)
    reported = with_reports(unjudged(len(users)), reports).probability
    if_cleared = np.where(relapsed, np.minimum(judged.probability, MAX_SUSPECT_PROBABILITY), reported)
    return Rows(
        user=users,
        verdict=np.where(decided == UNKNOWN, judged.verdict, decided),
        probability=np.select([decided == SPAM, decided == OK], [1.0, if_cleared], judged.probability),
        decided=decided,
        reports=reports.count,
        weight=reports.weight,
        relapsed=relapsed,
        appealed=appealed,
        pending=(decided == UNKNOWN) | (reports.count > 0) | relapsed | appealed,
    )


def _decided_at(world: World, users: Array) -> Array:
    """The time of each user's last decision: -inf if there is none, and 0 if it is unknown."""
    decisions, times = world.decisions.by("user", users), np.full(len(users), -np.inf)
    times[decisions.owners] = np.maximum(decisions.rows.at, 0)
    return times


def has_relapsed(world: World, users: Array, judged: Rows) -> Array:
    """Whether what each user has done since their last decision breaks a rule by itself."""
    return judged.since > np.maximum(_decided_at(world, users), 0)


def _appealed(world: World, users: Array, now: float) -> Array:
    appeals, appealed = world.appeals.by("user", users), np.zeros(len(users), bool)
    appealed[appeals.owners] = known_times(appeals.rows.at, now) > _decided_at(world, appeals.rows.user)
    return appealed


def _explained(world: World, model: Detector, rows: Rows, now: float) -> list[Verdict]:
    """The rows must be in the order of their users."""
    counts = reply_counts(contacts_of(world, rows.user)[0], rows.user)
    records = track_record(world, rows.user, suspected=model.candidates(world, now))
    decisions, appeals, against = _decisions(world, rows), _appeals(world, rows), model.reasons(world, rows.user, now)
    wave_ids = model.live(world).findings(world, now).wave_ids if isinstance(model, AutoDetector) else {}
    verdicts = []
    for k, name in enumerate(world.users.names(rows.user)):
        decision, written, replied = decisions.get(k), int(counts.written[k]), int(counts.replied[k])
        reasons = [] if decision is None else [decision_reason(decision)]
        if k in appeals:
            reasons.append(Reason("appeal", "has appealed, and waits for a decision", []))
        if written:
            reasons.append(
                Reason("replies", f"wrote to {counted(written, 'person', 'people')}; {replied:,} replied", [])
            )
        closed = rows.decided[k] == OK and not rows.relapsed[k]
        reasons += report_reasons(rows.reports[k], rows.weight[k]) if closed else against[k]
        if rows.verdict[k] == UNKNOWN:
            reasons.append(TOO_LITTLE)
        if rows.verdict[k] != SPAM:
            reasons += track_record_reasons(records.accepted[k], records.ties[k], records.days[k])
        verdicts.append(
            Verdict(
                user=name,
                verdict=VERDICTS[rows.verdict[k]],
                probability=rounded(rows.probability[k]),
                reciprocity=replied / written if written else None,
                reasons=reasons or [Reason("no_signs", "resembles the accounts that are not spam", [])],
                reports=int(rows.reports[k]),
                pending=bool(rows.pending[k]),
                decision=decision,
                appeal=appeals.get(k),
                wave=wave_ids.get(int(rows.user[k])),
            )
        )
    return verdicts


def _appeals(world: World, rows: Rows) -> dict[int, Appeal]:
    """The open appeals, by position in `rows`."""
    appealed = np.flatnonzero(rows.appealed)
    found = world.appeals.by("user", rows.user[appealed])
    appeals = map(Appeal, world.appeals.texts("text", found.rows), map(format_time, found.rows.at.tolist()))
    return dict(zip(appealed[found.owners].tolist(), appeals, strict=True))


def _decisions(world: World, rows: Rows) -> dict[int, Decision]:
    """The decisions that stand, by position in `rows`."""
    decided = np.flatnonzero(rows.decided != UNKNOWN)
    found = world.decisions.by("user", rows.user[decided])
    columns = (
        [DECIDED_VERDICTS[verdict] for verdict in found.rows.verdict],
        *(world.decisions.texts(column, found.rows) for column in ("moderator", "note")),
        *(map(format_time, times.tolist()) for times in (found.rows.at, found.rows.expires)),
    )
    return dict(zip(decided[found.owners].tolist(), map(Decision, *columns), strict=True))


def _fallback_model(state: State, name: str, outdated: Any) -> Any:
    """Built once for each state. An `outdated` model, kept after a failed fit, gets this snapshot's posts."""
    with _fitting:
        models = _fallback_models.setdefault(state, {})
        if name not in models:
            models[name] = (
                without_fitting(state.world, outdated)
                if name == "auto"
                else BetaMixture(unjudged(0), (), np.zeros(BINS, int))
            )
        return models[name]
