"""A discussion graph (Kıcıman et al., 2014), projected on one keyword: the subjects that are named together with it.

Each text is a hyperedge over its subjects, and carries its context: its time, its item and its sentiment. An edge of
the projection sums up the context of the texts that name both its ends.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from app.data.world import World
from app.models.network.periods import Period
from app.models.opinions.corpus import CommentFilter, Corpus, Polarities
from app.models.opinions.sentiment import SentimentSummary, polarity, summarise

MAX_SUBJECTS = 100
MAX_ITEMS = 5


@dataclass(frozen=True)
class RelatedSubject:
    name: str
    score: float  # local mutual information: texts × ln(lift)
    sentiment: SentimentSummary
    first: float | None
    last: float | None
    items: list[tuple[int, int]]  # an item's number, and how many of the texts are on it
    periods: list[tuple[float, SentimentSummary]]


@dataclass(frozen=True)
class Discussion:
    subjects: list[RelatedSubject]
    mentions: int
    analysed: int
    comments: int


def related_subjects(world: World, chosen: CommentFilter, keyword: str, period: Period | None) -> Discussion:
    """Those first that come with the keyword often, and more often than without it."""
    corpus = Corpus.read(world, chosen, (keyword,))
    mentions = np.array(list(corpus.about(keyword)), np.int64)
    polarities = {position: polarity(corpus.texts[position]) for position in mentions.tolist()}
    named = (corpus.vectors[mentions] > 0).tocsc()  # (mentions, words)
    together = np.diff(named.indptr)
    together[corpus.vocabulary.count([keyword]).indices] = 0
    columns = np.flatnonzero(together)
    expected = np.bincount(corpus.vectors.indices)[columns] * len(mentions) / max(len(corpus.texts), 1)
    scores = together[columns] * np.log(together[columns] / expected)
    order = np.lexsort((-together[columns], -scores.round(9)))
    subjects: list[RelatedSubject] = []
    for column, score, name in zip(columns[order], scores[order], corpus.vocabulary.words(columns[order]), strict=True):
        if len(name) > 1 and not name.isdigit() and len(subjects) < MAX_SUBJECTS:
            texts = mentions[named.indices[named.indptr[column] : named.indptr[column + 1]]]
            subjects.append(_in_context(corpus, name, float(score), {k: polarities[k] for k in texts.tolist()}, period))
    return Discussion(subjects, len(mentions), len(corpus.texts), corpus.total)


def _in_context(corpus: Corpus, name: str, score: float, texts: Polarities, period: Period | None) -> RelatedSubject:
    comments = corpus.comments[np.array(list(texts))]
    times = comments.at[np.isfinite(comments.at)].tolist()
    return RelatedSubject(
        name,
        score,
        summarise(list(texts.values())),
        first=min(times, default=None),
        last=max(times, default=None),
        items=Counter(comments.item[comments.item >= 0].tolist()).most_common(MAX_ITEMS),
        periods=corpus.by_period(texts, period),
    )
