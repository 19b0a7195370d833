"""The comments that a query asks about, as texts and TF-IDF vectors, and the passages that speak of a keyword."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.network.periods import Period, period_starts
from app.models.opinions.sentiment import SentimentSummary, analyser, english_polarity, is_foreign, summarise
from app.models.public import Withheld, with_public_posts
from app.models.text.tfidf import Vocabulary

MAX_COMMENTS, MAX_CHARACTERS = 20_000, 4_000_000  # what can be read in a few seconds
MAX_WORDS = 10_000
CLAUSE_END = re.compile(r"[,;:.!?](?=\s)|\n|\s[-–—]\s|\b(?:but|although|though|however|whereas|while)\b", re.IGNORECASE)
AND = re.compile(r"\sand\s", re.IGNORECASE)

Polarities = dict[int, float | None]
"""By the comments' positions in a corpus."""


@dataclass(frozen=True)
class CommentFilter:
    item: int | None = None
    since: float = -math.inf
    until: float = math.inf
    withheld: Withheld = ()


@dataclass(frozen=True, eq=False)
class Corpus:
    """Comments in the order of their ids. Words of sentiment are stop words, so that vectors hold only subjects."""

    comments: Rows
    texts: list[str]
    vocabulary: Vocabulary
    vectors: csr_array  # (comments, words)
    total: int  # before sampling

    @classmethod
    def read(cls, world: World, chosen: CommentFilter, keywords: tuple[str, ...]) -> "Corpus":
        """Past a limit it is a sample, in which the comments that may hold a keyword are taken first."""
        comments = _select(with_public_posts(world, chosen.withheld), chosen)
        texts = world.comments.texts("text", comments)
        sample = _sample(texts, keywords)
        texts = [texts[position] for position in sample]
        vocabulary, counts = Vocabulary.fit(texts, max_words=MAX_WORDS, skip=analyser().lexicon.keys())
        return cls(comments[sample], texts, vocabulary, vocabulary.weigh(counts), len(comments))

    def about(self, keyword: str) -> Polarities:
        """For each comment that has the keyword as whole words, or its plural, the polarity of what it says of it."""
        words = r"\s+".join(map(re.escape, keyword.split()))
        pattern = re.compile(rf"(?<!\w){words}(?:e?s)?(?!\w)", re.IGNORECASE)
        return {k: _polarity_about(pattern, text) for k, text in enumerate(self.texts) if pattern.search(text)}

    def by_period(self, polarities: Polarities, period: Period | None) -> list[tuple[float, SentimentSummary]]:
        """Each period's start, with the sentiment of those comments that were written in it."""
        if period is None:
            return []
        dated = [position for position in polarities if np.isfinite(self.comments.at[position])]
        found = defaultdict(list)
        for position, start in zip(dated, period_starts(self.comments.at[dated], period).tolist(), strict=True):
            found[start].append(polarities[position])
        return [(start, summarise(found[start])) for start in sorted(found)]


def _select(world: World, chosen: CommentFilter) -> Rows:
    rows = world.comments.rows if chosen.item is None else world.comments.of("item", chosen.item)
    rows = rows.replace(at=np.minimum(rows.at, world.now))
    rows = rows[rows.present & (rows.at >= chosen.since) & (rows.at < chosen.until)]
    ids = world.comments.names(rows.n)
    return rows[np.array(sorted(range(len(ids)), key=ids.__getitem__), np.int64)]


def _sample(texts: list[str], keywords: tuple[str, ...]) -> Array:
    order = np.random.default_rng(0).permutation(len(texts))
    if keywords:
        wanted = [keyword.lower().split()[0] for keyword in keywords]
        lacking = np.array([not any(map(text.lower().__contains__, wanted)) for text in texts], bool)
        order = order[np.argsort(lacking[order], kind="stable")]
    order = order[:MAX_COMMENTS]
    return np.sort(order[np.cumsum([len(texts[position]) for position in order]) <= MAX_CHARACTERS])


def _polarity_about(keyword: re.Pattern[str], text: str) -> float | None:
    """Of the keyword's side of an "and", or where that is silent, as in "price and size are good", of its clause."""
    clauses = list(filter(keyword.search, CLAUSE_END.split(text))) or [text]
    sides = [side for clause in clauses for side in AND.split(clause) if keyword.search(side)]
    found = english_polarity("\n".join(sides))
    if found is None and sides != clauses:
        found = english_polarity("\n".join(clauses))
    return None if found is None or is_foreign(text) else found
