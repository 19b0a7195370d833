"""Novelty detection for texts: a text is familiar if enough of it is in words that the training texts have."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from app.data.rows import Array
from app.data.sets import distinct
from app.models.spam.normalization import fold, split_links
from app.models.text.tfidf import split_words

FAMILIAR_SHARE = 0.4  # of the usual share. It leaves out 2% to 3% of SMS and tweets, and texts in another language.
TAIL, SHIFTED_TAIL = 0.2, 0.35
"""If SHIFTED_TAIL of the undecided texts are as novel as the most novel TAIL of the training texts, many of them are
of a sort that no decision covers. The whole tail is then unfamiliar."""


@dataclass(frozen=True, eq=False)
class KnownWords:
    hashes: Array  # (words,) ascending
    threshold: float
    """The share of a text's letters that must be in known words."""
    shifted: bool = False

    @classmethod
    def fit(cls, texts: list[str], undecided: list[str]) -> "KnownWords":
        words = [own for own in map(_words, texts) if own]
        frequencies = Counter(word for own in words for word in own)
        # Leave-one-out: a word is known if another training text has it.
        shares = [sum(len(word) for word in own if frequencies[word] > 1) / sum(map(len, own)) for own in words]
        tail, median = np.quantile(shares or [0], [TAIL, 0.5]).tolist()
        known = cls(distinct(_hashes(list(frequencies))), FAMILIAR_SHARE * median)
        if undecided and tail > known.threshold and np.mean(known._shares(undecided) < tail) >= SHIFTED_TAIL:
            return replace(known, threshold=tail, shifted=True)
        return known

    def familiar(self, texts: list[str]) -> Array:
        return self._shares(texts) >= self.threshold

    def _shares(self, texts: list[str]) -> Array:
        """0 for a text with no word."""
        words = [_words(text) for text in texts]
        flat = [word for own in words for word in own]
        owners, letters = np.repeat(np.arange(len(texts)), list(map(len, words))), np.fromiter(map(len, flat), int)
        hashes = _hashes(flat)
        known = np.searchsorted(self.hashes, hashes, "right") > np.searchsorted(self.hashes, hashes, "left")
        totals = np.bincount(owners, letters, len(texts))
        return np.bincount(owners, letters * known, len(texts)) / np.maximum(totals, 1)


def _words(text: str) -> set[str]:
    """Without numbers, which are seldom the same twice. All links count as one word."""
    rest, links = split_links(fold(text))
    return {word for word in split_words(rest) if word.isalpha() or not word.isascii()} | ({"://"} if links else set())


def _hashes(words: list[str]) -> Array:
    return np.fromiter((zlib.crc32(word.encode()) for word in words), np.uint32, len(words))
