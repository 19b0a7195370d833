"""The evidence that is read from the current world: floods, repeats, waves, profiles and removed posts.

A refresh computes it for its snapshot. Each API process then reads only the records written since, when a request or
the audit's task asks, and never while a write is applied. Events and ratings are not read at all.
"""

import threading
import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import POST_KINDS
from app.data.rows import Array, Rows, concatenate, grown
from app.data.sets import difference, distinct
from app.data.tables import Table
from app.data.world import World
from app.models.base import Reason
from app.models.spam.blocklist import Blocklist
from app.models.spam.posts import MESSAGE, SOURCES, as_posts, batches, post_counts, read, table_of
from app.models.spam.profiles import ProfileRules, with_profile
from app.models.spam.rate_rules import COPIES, find_floods, find_repeats, find_repeats_in_history
from app.models.spam.track_record import track_record
from app.models.spam.verdict import MAX_SUSPECT_PROBABILITY, SPAM, SUSPECT, Flag, flag_probability
from app.models.spam.wave_index import WaveIndex
from app.models.spam.waves import Wave, find_waves
from app.models.spam.window import WINDOW_POSTS, PostWindow, latest, sketched, snapshot_posts, without_catalogue

REMOVED_POSTS = 3
BUSY_POSTS, REUSE_SECONDS = 2_000, 1.0  # Findings take 5 ms with full windows, which is too long for every check.


@dataclass(frozen=True, eq=False)
class SnapshotEvidence:
    posts: Rows
    flood_threshold: int
    strangers: Array  # (users,) how many each has written to without an answer
    floods: dict[int, Flag]
    older_repeats: dict[int, Flag]
    """Those that lie outside the window."""
    profile_rules: ProfileRules
    profiles: dict[int, list[Flag]]


def snapshot_evidence(world: World, contacts: Rows, flood_threshold: int, rules: ProfileRules) -> SnapshotEvidence:
    strangers = np.bincount(contacts.sender[contacts.cold], minlength=len(world.users)).astype(np.int32)
    floods: dict[int, Flag] = {}
    for batch in batches(np.flatnonzero(strangers >= flood_threshold)):
        floods |= find_floods(world, batch, flood_threshold, world.now)[0]
    posts, older_repeats = snapshot_posts(world, contacts), {}
    if np.bincount(posts.kind).max(initial=0) > 0.9 * WINDOW_POSTS:  # The window is full, but for blank texts.
        written = post_counts(world, world.users.rows.n)
        written[MESSAGE] = strangers
        in_window = np.fromiter(find_repeats(world, PostWindow(posts, len(posts))), np.int64)
        prolific = np.flatnonzero(written.sum(0) >= COPIES)
        older_repeats = find_repeats_in_history(world, difference(prolific, in_window))
    profiles, blocklist = {}, Blocklist(world)
    if blocklist or rules.spammers_by_value:
        profiles = rules.flags(world, _newest_profiles(world), blocklist)
    return SnapshotEvidence(posts, flood_threshold, strangers, floods, older_repeats, rules, profiles)


@dataclass(frozen=True, eq=False)
class Findings:
    flags: dict[int, list[Flag]]
    """By user, whatever moderators have decided."""
    waves: list[Wave]
    users: Rows
    """The flagged, by ascending `user`, with the highest `probability` and the latest `since` of their flags."""

    @cached_property
    def wave_ids(self) -> dict[int, str]:
        return {user: wave.id for wave in self.waves for user in wave.members.tolist()}

    @cached_property
    def open_waves(self) -> WaveIndex:
        return WaveIndex((SUSPECT, " ".join(wave.fingerprints)) for wave in self.waves)


class LiveEvidence:
    """For one world, which every method is given: holding it would keep a past generation in memory."""

    def __init__(self, world: World, snapshot: SnapshotEvidence) -> None:
        self._snapshot = snapshot
        self._lock = threading.RLock()
        self._window = PostWindow(snapshot.posts, len(snapshot.posts) + WINDOW_POSTS)
        self._read: dict[str, int] = {}
        """How many of a table's changes each reader has seen."""
        self._sizes = {source.table: len(getattr(world, source.table).frame.rows) for source in SOURCES}
        self._strangers = snapshot.strangers.copy()
        """An upper bound, so that the messages of an account that cannot be flooding are not read."""
        self._floods, self._profiles = dict(snapshot.floods), dict(snapshot.profiles)
        self._blocklist, self._decided_waves = Blocklist(world), WaveIndex.of_decisions(world)
        self._profiles_listed_at = 0
        self._revision = 0
        """Rises when the window or the profiles' flags change."""
        self._findings: tuple[tuple[float, ...], Findings] | None = None
        self._reusable_until = 0.0

    def blocklist(self, world: World) -> Blocklist:
        if self._blocklist.version != world.blocklist.version:
            self._blocklist = Blocklist(world)
        return self._blocklist

    def decided_waves(self, world: World) -> WaveIndex:
        if self._decided_waves.version != world.wave_decisions.version:
            self._decided_waves = WaveIndex.of_decisions(world)
        return self._decided_waves

    def posts(self, world: World, now: float) -> Rows:
        """The window, up to date in its columns `counted` and `known`."""
        with self._lock:
            self._read_posts(world, now)
            posts, decided = self._window.posts, self.decided_waves(world)
            if len(stale := np.flatnonzero(posts.known_at != decided.version)):
                posts.known[stale], posts.known_at[stale] = decided.judge(posts[stale]), decided.version
            return posts

    def findings(self, world: World, now: float, *, recent: bool = False) -> Findings:
        """As of the latest write. With `recent`, on a busy site, perhaps as of a second ago."""
        if recent and self._findings and time.monotonic() < self._reusable_until:
            return self._findings[1]
        with self._lock:
            tables = (world.edges, world.decisions, world.post_decisions, world.wave_decisions)
            versions = (world.next_expiry, *(table.version for table in tables))
            self.posts(world, now)
            self._read_profiles(world)
            if self._findings is None or self._findings[0] != (self._revision, *versions):
                self._findings = (self._revision, *versions), self._find(world, now)
                self._reusable_until = time.monotonic() + REUSE_SECONDS * (len(self._window.posts) >= BUSY_POSTS)
            return self._findings[1]

    def _changes(self, reader: str, table: Table) -> Rows:
        """The table's changes that this reader has not seen."""
        key, recent = f"{reader} {table.kind.name}", table.recent
        first, self._read[key] = self._read.get(key, 0), len(recent)
        return recent[first:]

    def _read_posts(self, world: World, now: float) -> None:
        parts, edited = [], False
        for kind, source in enumerate(SOURCES):
            table = table_of(world, kind)
            if not table.version or not len(rows := self._changes("posts", table)):
                continue
            if kind == MESSAGE:
                self._revision += 1
            else:  # An event that names a new user or item makes an empty record, which changes nothing here.
                edited |= bool(rows.n.min() < self._sizes[source.table] or (np.diff(rows.n) <= 0).any())
                self._sizes[source.table] = max(self._sizes[source.table], int(rows.n.max()) + 1)
            parts.append(latest(without_catalogue(as_posts(kind, rows[~rows.removed], now))))
        posts, texts = read(world, concatenate(parts)) if parts else (self._window.posts[:0], [])
        if texts:
            self._append(sketched(posts, texts))
        if edited:
            self._window.drop_outdated(world)
        self._revision += bool(texts) or edited

    def _append(self, posts: Rows) -> None:
        if len(posts) <= self._window.room:
            self._window.append(posts)
        else:
            kept = latest(concatenate([self._window.posts[self._window.posts.counted], posts]))
            self._window = PostWindow(kept, len(kept) + WINDOW_POSTS)

    def _read_profiles(self, world: World) -> None:
        rules, blocklist = self._snapshot.profile_rules, self.blocklist(world)
        changed = distinct(self._changes("profiles", world.users).n)[-WINDOW_POSTS:]
        if blocklist.version != self._profiles_listed_at:
            self._profiles_listed_at = blocklist.version
            changed = distinct(changed, _newest_profiles(world), np.fromiter(self._profiles, int))
        if not len(changed) or not (blocklist or rules.spammers_by_value or rules.learned or self._profiles):
            return
        flags = rules.flags(world, with_profile(world, changed), blocklist)
        dropped = [user for user in changed.tolist() if self._profiles.pop(user, None)]
        self._profiles |= flags
        self._revision += bool(flags or dropped)

    def _read_floods(self, world: World, now: float) -> None:
        messages, edges = self._changes("floods", world.messages), self._changes("floods", world.edges)
        self._strangers = grown(self._strangers, len(world.users))
        np.add.at(self._strangers, messages.sender, 1)
        named = distinct(messages.sender, messages.recipient, edges.source, edges.target)
        for batch in batches(named[self._strangers[named] >= self._snapshot.flood_threshold]):
            floods, self._strangers[batch] = find_floods(world, batch, self._snapshot.flood_threshold, now)
            for user in batch.tolist():
                self._floods.pop(user, None)
            self._floods |= floods

    def _find(self, world: World, now: float) -> Findings:
        self._read_floods(world, now)
        waves = find_waves(world, self._window, self.decided_waves(world), now)
        repeats = self._snapshot.older_repeats | find_repeats(world, self._window)
        in_waves = {user: flag for wave in waves for flag in [wave.flag] for user in wave.members.tolist()}
        flags = {user: list(own) for user, own in self._profiles.items()}
        for rule in (in_waves, self._floods, repeats, _known_copies(world, self._window), _removed_posts(world, now)):
            for user, flag in rule.items():
                flags.setdefault(user, []).append(flag)
        users = sorted(flags)
        probability = np.array([max(flag.probability for flag in flags[user]) for user in users], np.float32)
        since = np.array([max(flag.since for flag in flags[user]) for user in users])
        return Findings(flags, waves, Rows(user=np.array(users, np.int32), probability=probability, since=since))


def _newest_profiles(world: World) -> Array:
    return with_profile(world, np.flatnonzero(world.users.rows.present))[-WINDOW_POSTS:]


def _known_copies(world: World, window: PostWindow) -> dict[int, Flag]:
    """Accounts with no track record that posted a near-copy of a wave that was decided against."""
    posts = window.posts
    positions = np.flatnonzero((posts.known >= SPAM) & (posts.author != NOBODY))
    window.confirm_messages(world, positions)
    authors = distinct(posts.author[positions[posts.counted[positions]]])
    if not len(authors):
        return {}
    reason = Reason("known_wave", "posted the text or the link of a wave that a moderator decided against", [])
    newcomers = authors[~track_record(world, authors, suspected=authors).established]
    return dict.fromkeys(newcomers.tolist(), Flag(MAX_SUSPECT_PROBABILITY, reason))


def _removed_posts(world: World, now: float) -> dict[int, Flag]:
    """Accounts of which moderators have removed several posts."""
    removed = (table_of(world, kind).rows[world.removed_posts[name]] for kind, name in enumerate(POST_KINDS))
    posts = concatenate([as_posts(kind, rows, now) for kind, rows in enumerate(removed)])
    posts = posts[np.lexsort((-posts.at, posts.author))]
    authors, firsts, counts = np.unique(posts.author, return_index=True, return_counts=True)
    flags = {}
    for k in np.flatnonzero((counts >= REMOVED_POSTS) & (authors != NOBODY)).tolist():
        reason = Reason("removed_posts", f"moderators removed {counts[k]:,} of its posts", [])
        since = float(posts.at[firsts[k] + REMOVED_POSTS - 1])
        flags[int(authors[k])] = Flag(flag_probability(counts[k] / REMOVED_POSTS), reason, since)
    return flags
