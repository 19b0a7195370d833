"""Waves: many accounts with no track record that post near-copies of one text, or one link.

Members greet one another in the same words, and share the same news. So a text must be longer than a greeting, and a
group in which half of the accounts are established is no wave.
"""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.fields import DAY
from app.data.rows import Array, Rows
from app.data.sets import distinct
from app.data.world import World
from app.models.base import Reason
from app.models.spam.minhash import NEAR_COPY
from app.models.spam.posts import MESSAGE
from app.models.spam.track_record import track_record
from app.models.spam.verdict import OK, UNKNOWN, Flag, decided_verdicts, flag_probability
from app.models.spam.wave_index import MIN_LETTERS, WaveIndex
from app.models.spam.window import PostWindow

MIN_ACCOUNTS = 8
WAVE_SECONDS = 7 * DAY  # before the newest post
MIN_TARGETS = 3
MIN_LETTERS_AT_ONE_TARGET = 45  # "Congratulations to you both, wonderful news" has 37.
OTHER_ACTS = 10  # ratings, tags and memberships. Accounts with fewer cannot vouch for others that post the same.
STORED_SIGNATURES = 16


@dataclass(frozen=True, eq=False)
class Wave:
    id: str
    members: Array
    """The undecided accounts, ascending."""
    posts: Rows
    """Sketched, oldest first. They include those of accounts that are decided to be spammers."""
    link: int
    """The hash of the link that most of them hold, or 0."""

    @property
    def flag(self) -> Flag:
        accounts, what = len(distinct(self.posts.author)), "one link" if self.link else "near-copies of one text"
        reason = Reason("wave", f"is one of {accounts:,} accounts that posted {what}", [])
        return Flag(flag_probability(accounts / MIN_ACCOUNTS), reason)

    @cached_property
    def typical(self) -> int:
        """The position of the post that is most like the others, among a sample of them."""
        step = len(self.posts) // 100 + 1
        signatures = self.posts.signature[::step]
        return step * int((signatures[:, None] == signatures).sum(axis=(1, 2)).argmax())

    @property
    def copies(self) -> Array:
        """The signatures of the typical post's near-copies. None if the posts share only a link, and say anything."""
        signatures = self.posts.signature[self.posts.letters > 0]
        similar = (signatures == self.posts.signature[self.typical]).mean(axis=1) >= NEAR_COPY
        return signatures[similar & (similar.sum() >= MIN_ACCOUNTS // 2)]

    @property
    def fingerprints(self) -> list[str]:
        """What a decision stores in order to know near-copies: the link's hash and some signatures, in hex."""
        link = [self.link.to_bytes(8, signed=True).hex()] if self.link else []
        if self.posts.letters[self.typical] < MIN_LETTERS:
            return link
        signatures = [self.posts.signature[self.typical], *np.unique(self.copies, axis=0)] if len(self.copies) else []
        return link + [signature.tobytes().hex() for signature in signatures[:STORED_SIGNATURES]]


def find_waves(world: World, window: PostWindow, decided_waves: WaveIndex, now: float) -> list[Wave]:
    """The waves that have undecided members, largest first.

    A post or an account is in one wave at most, so that deciding one wave does not change the size of the next.
    """
    posts, rows = window.posts, window.groups(MIN_ACCOUNTS)
    at = posts.at[rows.position]
    is_recent = (at == 0) | (at >= posts.at.max(initial=0) - WAVE_SECONDS)
    rows = rows[is_recent & ((rows.group < 0) | (posts.letters[rows.position] >= MIN_LETTERS))]
    rows = rows[~decided_waves.cleared(rows, posts)]
    window.confirm_messages(world, rows.position)
    rows = rows[posts.counted[rows.position]]
    groups = _split(rows, posts)
    if not groups:
        return []
    authors = distinct(posts.author[np.concatenate(list(groups.values()))])
    decided, established = decided_verdicts(world, authors, now), _established(world, authors)

    def by_newcomers(positions: Array) -> Array:
        """Established accounts count too when they send a link to strangers, as they do once they are hijacked."""
        own = np.searchsorted(authors, posts.author[positions])
        cold_link = (posts.kind[positions] == MESSAGE) & (posts.links[positions, 0] != 0)
        return positions[(decided[own] != OK) & (~established[own] | cold_link)]

    suspicious = {group: by_newcomers(positions) for group, positions in groups.items()}
    suspicious = {group: own for group, own in suspicious.items() if _is_wave(posts, group, own, groups[group])}
    taken, unassigned, waves = np.zeros(len(posts), bool), authors[decided == UNKNOWN], []
    for group, positions in sorted(suspicious.items(), key=lambda pair: (-len(pair[1]), min(pair[0], 0))):
        positions = positions[~taken[positions]]
        if not _is_wave(posts, group, positions, positions):
            continue
        everyone = groups[group][~taken[groups[group]]]
        taken[everyone] = True
        members = np.intersect1d(posts.author[positions], unassigned)
        unassigned = np.setdiff1d(unassigned, members, assume_unique=True)
        if len(members):
            own = _oldest_first(posts[positions])
            waves.append(Wave(_id(posts[everyone]), members, own, _own_link(own, suspicious.keys())))
    return sorted(waves, key=lambda wave: (-len(wave.members), wave.id))


def _split(rows: Rows, posts: Rows) -> dict[int, Array]:
    """The positions in each group that has enough authors."""
    rows = rows[np.argsort(rows.group, kind="stable")]
    numbers, starts = np.unique(rows.group, return_index=True)
    groups = zip(numbers.tolist(), np.split(rows.position, starts)[1:], strict=True)
    return {group: positions for group, positions in groups if _accounts(posts, positions) >= MIN_ACCOUNTS}


def _established(world: World, authors: Array) -> Array:
    other_acts = sum(table.counts("user", authors) for table in (world.ratings, world.tags, world.memberships))
    return track_record(world, authors, suspected=authors[other_acts < OTHER_ACTS]).established


def _is_wave(posts: Rows, group: int, suspicious: Array, everyone: Array) -> bool:
    accounts = _accounts(posts, suspicious)
    if accounts < MIN_ACCOUNTS or 2 * accounts <= _accounts(posts, everyone):
        return False
    is_spread = len(distinct(posts.target[suspicious])) >= MIN_TARGETS
    return bool(group < 0 or is_spread or np.median(posts.letters[suspicious]) >= MIN_LETTERS_AT_ONE_TARGET)


def _accounts(posts: Rows, positions: Array) -> int:
    return len(distinct(posts.author[positions]))


def _oldest_first(posts: Rows) -> Rows:
    return posts[np.lexsort((posts.n, posts.kind, posts.author, posts.at))]


def _id(posts: Rows) -> str:
    """From the first post, so that it is the same in every process, after a refresh, and as the wave grows."""
    first = _oldest_first(posts)[:1]
    content = b"".join(column.tobytes() for column in (first.author, first.signature, first.links))
    return hashlib.blake2b(content, digest_size=6).hexdigest()


def _own_link(posts: Rows, suspicious_groups: Container[int]) -> int:
    """A link that established accounts post too, such as a search engine's, is not the wave's own."""
    links, counts = np.unique(posts.links, return_counts=True)
    counts *= np.array([link in suspicious_groups for link in links.tolist()]) & (links != 0)
    return int(links[counts.argmax()]) if 2 * counts.max() > len(posts) else 0
