"""Writes the model's verdicts to the audit as they arise between refreshes. One API process at a time does it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from app.data.kinds import POST_KINDS
from app.data.rows import Rows
from app.data.sets import distinct
from app.data.world import World
from app.models.spam.auto import AutoDetector
from app.models.spam.posts import SOURCES, entities_of
from app.models.spam.verdict import OK, UNKNOWN, VERDICTS, decided_verdicts
from app.serving.posts import flagged_posts, undecided_verdicts
from app.serving.runtime import Runtime
from app.serving.state import State
from app.serving.verdicts import has_relapsed, spam_model
from app.store import audit
from app.store.log import Write
from app.store.model_verdicts import (
    REMEMBERED_POSTS,
    AuditorLock,
    read_post_verdicts,
    record_post_verdicts,
    record_relapses,
)

POLL_SECONDS = 1.0
REST_FACTOR, MAX_REST_SECONDS = 10, 10  # It rests ten times as long as it worked, and so takes a tenth of a core.
ENTRIES_AT_ONCE = 1_000  # of accounts, and of posts. Other writes wait meanwhile.
WATCHED = (
    *(source.table for source in SOURCES),
    *("edges", "reports", "decisions", "post_decisions", "wave_decisions", "blocklist"),
)


@dataclass
class Changes:
    flagged: dict[int, tuple[str, str]]
    """Accounts with a new verdict, and why."""
    cleared: list[int]
    relapses: dict[int, tuple[float, str]]
    """Accounts that break a rule again after a moderator cleared them: from when, and why."""
    posts: list[tuple[str, str, str, str]]
    seen_posts: dict[tuple[str, str], str]
    complete: bool
    seconds: float


@dataclass
class Audited:
    """What the audit says, as far as this process knows. It is read anew for each generation."""

    state: State
    accounts: dict[int, str]
    posts: dict[tuple[str, str], str]
    kept: frozenset[int]
    """Accounts that an earlier generation flagged. Without a generation, there is no evidence to clear them."""
    relapsed: set[int] = field(default_factory=set)
    versions: tuple[float, ...] = ()
    decisions: int = 0
    """How many of the world's changes to decisions are accounted for."""


@contextmanager
def auditing_verdicts(runtime: Runtime) -> Iterator[None]:
    """Audit in the background until the runtime stops, which should be inside the block."""
    with closing(AuditorLock(runtime.database)) as lock:
        runtime.every(POLL_SECONDS, VerdictAuditor(runtime, lock))
        yield


class VerdictAuditor:
    def __init__(self, runtime: Runtime, lock: AuditorLock) -> None:
        self._runtime, self._lock = runtime, lock
        self._audited: Audited | None = None

    async def __call__(self) -> None:
        """One round. If it fails, the next starts from the audit as it is stored."""
        runtime, audited, self._audited = self._runtime, self._audited, None
        if not runtime.connected or not await asyncio.to_thread(self._lock.acquire):
            return
        if runtime.is_behind():
            await runtime.settle()
        state = runtime.state
        if audited is None or audited.state is not state:
            accounts = await runtime.query(audit.read_verdicts)
            posts = audited.posts if audited else await runtime.query(read_post_verdicts)
            audited = Audited(state, accounts, posts, frozenset(() if state.manifest else accounts))
        versions = (state.world.next_expiry, *(getattr(state.world, name).version for name in WATCHED))
        if versions != audited.versions:
            changes = await runtime.compute(_changes, state.world, await spam_model(runtime, state), audited)
            if await self._record(state, changes):
                _remember(audited, changes)
                audited.versions = versions if changes.complete else ()
            await asyncio.sleep(min(REST_FACTOR * changes.seconds, MAX_REST_SECONDS) - POLL_SECONDS)
        self._audited = audited

    async def _record(self, state: State, changes: Changes) -> bool:
        """False if a newer generation has been published, whose verdicts are in the audit already."""

        def act(write: Write) -> bool:
            if write.clock.generation != state.generation:
                return False
            audit.record_lapses(write)  # A lapse is only recorded while its decision is the account's last entry.
            audit.record_verdicts(write, changes.flagged, among=[*changes.flagged, *changes.cleared])
            record_relapses(write, changes.relapses)
            record_post_verdicts(write, changes.posts)
            return True

        has_entries = changes.flagged or changes.cleared or changes.relapses or changes.posts
        return await self._runtime.write(act) if has_entries else True


def _changes(world: World, model: AutoDetector, audited: Audited) -> Changes:
    started, now = time.thread_time(), time.time()
    decisions = world.decisions.recent
    for user in decisions.user[audited.decisions :].tolist():  # A decision's entry, or its withdrawal's, came last.
        audited.accounts.pop(user, None)
        audited.relapsed.discard(user)
    audited.decisions = len(decisions)

    suspects = model.suspects(world, now)
    decided = decided_verdicts(world, suspects.user, now)
    relapses = _relapses(world, model, suspects[(decided == OK) & ~np.isin(suspects.user, [*audited.relapsed])], now)
    suspects = suspects[decided == UNKNOWN]
    current = dict(zip(suspects.user.tolist(), (VERDICTS[code] for code in suspects.verdict.tolist()), strict=True))
    is_new = [audited.accounts.get(user) != verdict and user not in audited.kept for user, verdict in current.items()]
    new = suspects[np.array(is_new, bool)]
    cleared = list(islice(audited.accounts.keys() - current.keys() - audited.kept, ENTRIES_AT_ONCE))

    posts = flagged_posts(world, model, now)
    verdicts = dict(zip(_names(world, posts), (VERDICTS[code] for code in posts.verdict.tolist()), strict=True))
    unseen = np.flatnonzero([audited.posts.get(post) != verdict for post, verdict in verdicts.items()])
    due = posts[unseen[:ENTRIES_AT_ONCE]]
    entries = [
        (each.kind, each.post, verdicts[each.kind, each.post], "; ".join(reason.text for reason in each.reasons))
        for each in undecided_verdicts(world, model, due, now)
    ]
    return Changes(
        flagged=model.explained(world, new[:ENTRIES_AT_ONCE], now),
        cleared=cleared,
        relapses=relapses,
        posts=entries,
        seen_posts={post: verdicts[post] for post in _names(world, due)},
        complete=max(len(new), len(cleared), len(relapses), len(unseen)) < ENTRIES_AT_ONCE,
        seconds=time.thread_time() - started,
    )


def _relapses(world: World, model: AutoDetector, cleared: Rows, now: float) -> dict[int, tuple[float, str]]:
    if not len(cleared):
        return {}
    judged = model.judge(world, cleared.user, now)
    relapsed = cleared.replace(since=judged.since)[has_relapsed(world, cleared.user, judged)][:ENTRIES_AT_ONCE]
    explained = model.explained(world, relapsed, now).items()
    return {user: (since, why) for (user, (_, why)), since in zip(explained, relapsed.since.tolist(), strict=True)}


def _remember(audited: Audited, changes: Changes) -> None:
    audited.relapsed.update(changes.relapses)
    audited.accounts |= {user: verdict for user, (verdict, _) in changes.flagged.items()}
    for user in changes.cleared:
        del audited.accounts[user]
    audited.posts |= changes.seen_posts
    for post in list(islice(audited.posts, max(len(audited.posts) - REMEMBERED_POSTS, 0))):
        del audited.posts[post]


def _names(world: World, posts: Rows) -> list[tuple[str, str]]:
    """Each post's kind and id."""
    names = np.empty(len(posts), object)
    for kind in distinct(posts.kind).tolist():
        names[posts.kind == kind] = entities_of(world, kind).names(posts.n[posts.kind == kind])
    return list(zip((POST_KINDS[kind] for kind in posts.kind.tolist()), names.tolist(), strict=True))
