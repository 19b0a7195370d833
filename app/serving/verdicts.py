"""Spam verdicts as moderators see them: a model's opinion, overridden by the decisions that stand."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import DECIDED_VERDICTS, STORED_KINDS
from app.data.rows import Array, Rows
from app.data.tables import Frame
from app.data.values import format_time
from app.data.world import Snapshot, World
from app.lists.request import RANKED_RESULTS, CursorState
from app.models.base import Reason, Training
from app.models.phrases import counted
from app.models.spam.auto import AutoDetector
from app.models.spam.contacts import contacts_of, reply_counts
from app.models.spam.registry import MODELS
from app.models.spam.reports import open_reports, report_reasons, with_reports
from app.models.spam.verdict import (
    OK,
    SPAM,
    SUSPECT,
    UNKNOWN,
    VERDICTS,
    Detector,
    decided_verdicts,
    most_severe,
    unjudged,
)
from app.serving.runtime import Runtime
from app.serving.state import State


@dataclass(frozen=True)
class Decision:
    verdict: str
    moderator: str
    note: str
    at: str | None
    expires: str | None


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


@dataclass(frozen=True)
class TextVerdict:
    verdict: str
    probability: float
    reasons: list[Reason]


async def spam_model(runtime: Runtime, state: State, name: str = "auto") -> Any:
    """The serving generation's model. Before the first refresh, one that goes by conduct and reports alone."""
    return await runtime.model(state, MODELS[name]) or _untrained(name)


def verdict_on(world: World, model: Detector, name: str, now: float) -> Verdict:
    """An erased user gets the same answer as one who was never seen."""
    user = _number(world, name)
    if user == NOBODY:
        return Verdict(name, VERDICTS[UNKNOWN], 0.0, None, [_too_little()])
    return _explained(world, model, _assess(world, model, np.array([user]), now), now)[0]


def review_queue(
    world: World,
    model: Detector,
    now: float,
    count: int,
    verdicts: Collection[str] = (),
    pending: bool | None = None,
    cursor: CursorState | None = None,
) -> tuple[list[Verdict], CursorState | None]:
    """A page, most likely spam first, and where the next begins. With no `verdicts`: whoever is flagged or reported.

    A decision moves other accounts in the queue, so a page is the best of the rest, as in any ranked list.
    """
    cursor = cursor or CursorState()
    rows = _assess(world, model, _candidates(world, model, verdicts), now)
    wanted = (rows.verdict >= SUSPECT) | (rows.reports > 0)
    if verdicts:
        wanted = np.isin(rows.verdict, [VERDICTS.index(verdict) for verdict in verdicts])
    if pending is not None:
        wanted &= rows.pending == pending
    rows = rows[wanted & (rows.user > cursor.last) & ~np.isin(rows.user, cursor.shown)]
    ranked = np.argsort(-rows.probability, kind="stable")[: min(count, RANKED_RESULTS - len(cursor.shown))]
    in_order = np.delete(np.arange(len(rows)), ranked)[: count - len(ranked)]
    order = np.concatenate([ranked, in_order])
    explained = _explained(world, model, rows[np.sort(order)], now)
    last = int(rows.user[in_order[-1]]) if len(in_order) else cursor.last
    further = CursorState(np.concatenate([cursor.shown, rows.user[ranked]]), last) if len(rows) > count else None
    return [explained[k] for k in order.argsort().argsort().tolist()], further


def check_text(world: World, model: AutoDetector, author: str | None, text: str, now: float) -> TextVerdict:
    """The more severe of the verdicts on the text and on its author. A cleared author's text is at most `suspect`."""
    user = NOBODY if author is None else _number(world, author)
    judged, reasons = model.judge_text(world, user, text)
    if user != NOBODY:
        own = _assess(world, model, np.array([user]), now)
        if own.decided[0] == OK:
            judged = judged.replace(verdict=np.minimum(judged.verdict, SUSPECT))
        elif own.verdict[0] >= SUSPECT:
            how = "decided by a moderator to be" if own.decided[0] == SPAM else "judged"
            reasons.append(Reason("author", f"its author is {how} {VERDICTS[own.verdict[0]]}", []))
        judged = most_severe(judged, own)
    verdict = int(judged.verdict[0])
    plain = (
        _too_little() if verdict == UNKNOWN else Reason("no_signs", "nothing in it or its author points to spam", [])
    )
    return TextVerdict(VERDICTS[verdict], _rounded(judged.probability[0]), reasons or [plain])


def _candidates(world: World, model: Detector, verdicts: Collection[str]) -> Array:
    if {VERDICTS[OK], VERDICTS[UNKNOWN]}.intersection(verdicts):
        return np.flatnonzero(world.users.rows.present)
    named = (rows.user for table in (world.reports, world.decisions) for rows in (table.rows, table.recent))
    users = np.unique(np.concatenate([model.candidates(world), *named]))
    return users[world.users.rows.present[users]]


def _assess(world: World, model: Detector, users: Array, now: float) -> Rows:
    """A cleared account that is reported again stays `ok`, and the reports alone set its position in the queue."""
    judged, reports = model.judge(world, users, now), open_reports(world, users, now)
    decided = decided_verdicts(world, users, now)
    reported = with_reports(unjudged(len(users)), reports).probability
    return Rows(
        user=users,
        verdict=np.where(decided == UNKNOWN, judged.verdict, decided),
        probability=np.select([decided == SPAM, decided == OK], [1.0, reported], judged.probability).astype(np.float64),
        decided=decided,
        reports=reports.count,
        weight=reports.weight,
        pending=(decided == UNKNOWN) | (reports.count > 0),
    )


def _explained(world: World, model: Detector, rows: Rows, now: float) -> list[Verdict]:
    """The rows must be in the order of their users."""
    counts, decisions = reply_counts(contacts_of(world, rows.user)[0], rows.user), _decisions(world, rows)
    against, verdicts = model.reasons(world, rows.user, now), []
    for k, name in enumerate(world.users.names(rows.user)):
        decision, written, replied = decisions.get(k), int(counts.written[k]), int(counts.replied[k])
        reasons = [] if decision is None else [_decision_reason(decision)]
        if written:
            reasons.append(
                Reason("replies", f"wrote to {counted(written, 'person', 'people')}; {replied:,} replied", [])
            )
        reasons += report_reasons(rows.reports[k], rows.weight[k]) if rows.decided[k] == OK else against[k]
        if rows.verdict[k] == UNKNOWN:
            reasons.append(_too_little())
        verdicts.append(
            Verdict(
                user=name,
                verdict=VERDICTS[rows.verdict[k]],
                probability=_rounded(rows.probability[k]),
                reciprocity=replied / written if written else None,
                reasons=reasons or [Reason("no_signs", "resembles the accounts that are not spam", [])],
                reports=int(rows.reports[k]),
                pending=bool(rows.pending[k]),
                decision=decision,
            )
        )
    return verdicts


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


def _decision_reason(decision: Decision) -> Reason:
    until = f", until {decision.expires}" if decision.expires else ""
    return Reason("decision", f"{decision.moderator or 'a moderator'} decided `{decision.verdict}`{until}", [])


def _too_little() -> Reason:
    return Reason("too_little", "there is too little evidence either way", [])


def _rounded(probability: float) -> float:
    return round(float(probability), 4)


def _number(world: World, name: str) -> int:
    user = world.users.number(name)
    return user if user != NOBODY and world.users.rows.present[user] else NOBODY


@cache
def _untrained(name: str) -> Any:
    frames = {kind.name: Frame.empty(kind) for kind in STORED_KINDS.values()}
    return MODELS[name].fit(World(Snapshot(frames, 0.0)), Training())
