"""Sign-ups, which have done nothing yet, judged by their name, bio and attributes."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.data.attributes import MODERATION_PREFIX, attribute_types, attributes_of
from app.data.kinds import USERS
from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.blocklist import Blocklist
from app.models.spam.calibration import Calibration
from app.models.spam.posts import READ_CHARACTERS, batches, with_text
from app.models.spam.text_classifier import TextClassifier
from app.models.spam.track_record import track_record
from app.models.spam.verdict import MAX_SUSPECT_PROBABILITY, OK, SPAM, SUSPECT, Flag, flag_probability

MIN_SPAMMERS = 3  # with one value of an attribute
MIN_LIFT = 5  # Spammers must be this much commoner among a value's holders than elsewhere, or `_country` would accuse.


@dataclass(frozen=True, eq=False)
class ProfileClassifier:
    classifier: TextClassifier
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class ProfileRules:
    spammers_by_value: dict[str, int] = field(default_factory=dict)
    """For digests of the values of `_` attributes that point to spam, such as an address: how many spammers had it."""
    learned: ProfileClassifier | None = None

    def flags(self, world: World, users: Array, blocklist: Blocklist) -> dict[int, list[Flag]]:
        """For distinct, ascending users. Only the blocklist is held against an established account."""
        flags: dict[int, list[Flag]] = {}
        for user, text in zip(users.tolist(), profile_texts(world, users), strict=True) if blocklist else ():
            if match := blocklist.find(text):
                reason = Reason("blocklist", f"its profile {match.reason.text}", [])
                flags[user] = [Flag(MAX_SUSPECT_PROBABILITY, reason)]
        weaker = self._shared_values(world, users) + self._resemblance(world, users)
        if weaker:
            doubted = np.unique([user for user, _ in weaker])
            established = set(doubted[track_record(world, doubted, suspected=doubted).established].tolist())
            for user, flag in weaker:
                if user not in established:
                    flags.setdefault(user, []).append(flag)
        return flags

    def _shared_values(self, world: World, users: Array) -> list[tuple[int, Flag]]:
        found = []
        for user, values in zip(users.tolist(), _digests(world, users), strict=True) if self.spammers_by_value else ():
            for digest in sorted(values.keys() & self.spammers_by_value.keys()):
                count = self.spammers_by_value[digest]
                accounts = counted(count, "account")
                text = f"has the same `{values[digest]}` as {accounts} that moderators decided were spam"
                found.append((user, Flag(flag_probability(count / MIN_SPAMMERS), Reason("shared_attribute", text, []))))
        return found

    def _resemblance(self, world: World, users: Array) -> list[tuple[int, Flag]]:
        """For the profiles written since the snapshot. The accounts' classifier has weighed the others."""
        users = users[_written_since_snapshot(world, users)]
        if self.learned is None or not len(users):
            return []
        judged = self.learned.calibration.judge(self.learned.classifier.score(profile_texts(world, users)))
        reason = Reason("profile", "its name, bio and attributes resemble those of decided spammers", [])
        probability = np.minimum(judged.probability, MAX_SUSPECT_PROBABILITY)
        return [(int(users[k]), Flag(float(probability[k]), reason)) for k in np.flatnonzero(judged.verdict >= SUSPECT)]


def with_profile(world: World, users: Array) -> Array:
    """Those of the users who have a name, a bio or attributes."""
    table, text_rows = world.users, world.users.rows.text_row[users]
    named, described = with_text(table, ("name", "bio"), text_rows), with_text(table, ("attributes",), text_rows, 3)
    users = users[distinct(named, described)]
    later = np.flatnonzero(_written_since_snapshot(world, users))  # `with_text` takes these on trust.
    return np.delete(users, later[[not text for text in profile_texts(world, users[later])]])


def profile_texts(world: World, users: Array) -> list[str]:
    """Name, bio and attributes as one text. A number is rounded to one digit, so that near values look the same."""
    names, bios, texts = world.users.text("name", users), world.users.text("bio", users), []
    for name, bio, attributes in zip(names, bios, attributes_of(world.users, users), strict=True):
        pairs = " ".join(f"{key}={_spelled(value)}" for key, value in attributes.items())
        texts.append(" ".join(part[:READ_CHARACTERS] for part in (name, bio, pairs)).strip())
    return texts


def spammers_by_value(world: World, decided: Array) -> dict[str, int]:
    """The values of `_` attributes that several decided spammers have, and hardly a cleared account."""
    spammers = np.flatnonzero(decided == SPAM)
    if len(spammers) < MIN_SPAMMERS or not any(map(_is_evidence, attribute_types(world, USERS))):
        return {}
    spam, cleared = _count_values(world, spammers), _count_values(world, np.flatnonzero(decided == OK))
    counts = {value: count for value, count in spam.items() if count >= max(MIN_SPAMMERS, 4 * cleared[value])}
    if not counts:
        return {}
    everyone = with_profile(world, np.flatnonzero(world.users.rows.present))
    holders, suspicious = _count_values(world, everyone, among=counts), {}
    for value, count in counts.items():
        elsewhere = (len(spammers) - count + 1) / (len(everyone) - holders[value] + 1)
        if count / holders[value] >= min(MIN_LIFT * elsewhere, 0.9):
            suspicious[value] = count
    return suspicious


def _written_since_snapshot(world: World, users: Array) -> Array:
    return world.users.rows.text_row[users] >= len(world.users.frame.rows)


def _count_values(world: World, users: Array, among: dict[str, int] | None = None) -> Counter[str]:
    digests = (digest for batch in batches(users) for values in _digests(world, batch) for digest in values)
    return Counter(digest for digest in digests if among is None or digest in among)


def _digests(world: World, users: Array) -> list[dict[str, str]]:
    """For each user, the names of their `_` attributes by the digests of the values. A model keeps no address."""
    return [
        {
            hashlib.blake2b(f"{name}={text}".encode(), digest_size=8).hexdigest(): name
            for name, value in attributes.items()
            if _is_evidence(name) and isinstance(value, str | list)
            for text in ([value] if isinstance(value, str) else value)
            if text
        }
        for attributes in attributes_of(world.users, users)
    ]


def _is_evidence(name: str) -> bool:
    return name.startswith(MODERATION_PREFIX)


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(value)
    return str(value) if isinstance(value, str | bool) else f"{value:.1g}"
