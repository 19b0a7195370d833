"""Recognises the near-copies and links of known waves by their fingerprints, which hold no text."""

import re
from collections.abc import Iterable

import numpy as np

from app.data.kinds import POST_VERDICTS
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.spam.minhash import HASHES, NearCopyIndex
from app.models.spam.verdict import OK, UNKNOWN, VERDICTS

MIN_LETTERS = 25  # Strangers write the same shorter texts by chance: "I love this song so much" has 19.
SAME_AS_KNOWN = 0.55  # A little stricter than a cluster's links, since apps act on the verdict.
_FINGERPRINT = re.compile(rf"\b(?:[0-9a-f]{{{2 * HASHES}}}|[0-9a-f]{{16}})\b")


class WaveIndex:
    def __init__(self, waves: Iterable[tuple[int, str]], version: int = 0) -> None:
        """Each wave is a verdict and a text that holds its fingerprints. Of two that match alike, the later holds."""
        self.version = version
        self._links: dict[int, int] = {}
        signatures, verdicts = bytearray(), []
        for verdict, fingerprints in waves:
            for fingerprint in map(bytes.fromhex, _FINGERPRINT.findall(fingerprints)):
                if len(fingerprint) == HASHES:
                    signatures += fingerprint
                    verdicts.append(verdict)
                else:
                    self._links[int.from_bytes(fingerprint, signed=True)] = verdict
        self._signatures = np.frombuffer(signatures, np.uint8).reshape(-1, HASHES)
        self._verdicts = np.array([*verdicts, UNKNOWN], np.int8)  # The last entry is padding, indexed by -1.
        self._index = NearCopyIndex(8 * len(verdicts))  # Spare buckets, so that hardly a signature is displaced.
        self._index.extend(self._signatures)

    @classmethod
    def of_decisions(cls, world: World) -> "WaveIndex":
        table = world.wave_decisions
        version, rows = table.version, table.rows
        rows = rows[np.flatnonzero(rows.present)[np.argsort(rows.at[rows.present], kind="stable")]]
        verdicts = (VERDICTS.index(POST_VERDICTS[choice]) for choice in rows.verdict.tolist())
        return cls(zip(verdicts, table.texts("fingerprints", rows), strict=True), version)

    def judge(self, sketches: Rows) -> Array:
        """The verdict of the wave that each text belongs to, or UNKNOWN.

        A link of a cleared wave does not clear the text around it, nor a cleared text another link.
        """
        nearest, similarity = self._index.nearest(self._signatures, sketches.signature)
        by_text = self._verdicts[np.where(similarity >= SAME_AS_KNOWN, nearest, -1)]
        has_link = sketches.links != 0
        by_link = np.full(has_link.shape, UNKNOWN, np.int8)
        by_link[has_link] = [self._links.get(link, UNKNOWN) for link in sketches.links[has_link].tolist()]
        verdicts = np.maximum(by_text, by_link.max(axis=1))
        unseen = ((by_text != OK) & (sketches.letters >= MIN_LETTERS)) | (has_link & (by_link != OK)).any(axis=1)
        return np.where((verdicts == OK) & unseen, UNKNOWN, verdicts).astype(np.int8)

    def cleared(self, groups: Rows, posts: Rows) -> Array:
        """Which rows of `PostWindow.groups` are there for a text or a link that a moderator has cleared."""
        nearest, similarity = self._index.nearest(self._signatures, posts.signature[groups.position])
        text_cleared = (similarity >= SAME_AS_KNOWN) & (self._verdicts[nearest] == OK)
        links = [link for link, verdict in self._links.items() if verdict == OK]
        return np.where(groups.group >= 0, text_cleared, np.isin(groups.group, links))
