"""Comments grouped by keyword or by k-means, each group with its words, sentiment and examples."""

import math
from dataclasses import dataclass

import numpy as np

from app.data.sets import distinct
from app.data.world import World
from app.models.imports import importing
from app.models.kmeans import kmeans
from app.models.network.periods import Period
from app.models.opinions.corpus import CommentFilter, Corpus, Polarities
from app.models.opinions.sentiment import Label, SentimentSummary, label, polarity, summarise

DEFAULT_GROUPS = 10
DIMENSIONS_PER_GROUP = 2
"""k-means runs on a truncated SVD of the vectors. On the sparse vectors, it puts most short texts in one group."""
NAMING_WORDS = 3
EXAMPLES = 3
OTHER = "other"


@dataclass(frozen=True)
class Grouping:
    keywords: tuple[str, ...] = ()
    groups: int | None = None  # for k-means
    label: Label | None = None  # of the only comments that count
    period: Period | None = None


@dataclass(frozen=True)
class Group:
    name: str
    words: list[str]
    sentiment: SentimentSummary
    examples: list[tuple[int, float | None]]  # a comment's number and polarity
    periods: list[tuple[float, SentimentSummary]]  # by their starts


@dataclass(frozen=True)
class Opinions:
    groups: list[Group]
    overall: SentimentSummary  # of all the comments that were read, each as a whole
    comments: int


def group_comments(world: World, chosen: CommentFilter, grouping: Grouping) -> Opinions:
    """Largest group first, and last the comments that fit none."""
    corpus = Corpus.read(world, chosen, grouping.keywords)
    whole = dict(enumerate(map(polarity, corpus.texts)))
    wanted = _with_label(whole, grouping.label)
    named: list[tuple[str | None, Polarities]]
    if grouping.keywords:
        mentions = {keyword: corpus.about(keyword) for keyword in grouping.keywords}
        named = [(keyword, _with_label(found, grouping.label)) for keyword, found in mentions.items()]
        grouped = set[int]().union(*mentions.values())
    else:
        named = [(None, members) for members in _by_kmeans(corpus, wanted, grouping.groups)]
        grouped = {position for _, members in named for position in members}
    named.sort(key=lambda group: -len(group[1]))
    if others := {position: value for position, value in wanted.items() if position not in grouped}:
        named.append((OTHER, others))
    groups = [_describe(corpus, name, members, grouping.period) for name, members in named]
    return Opinions(groups, summarise(list(whole.values())), corpus.total)


def _with_label(polarities: Polarities, wanted: Label | None) -> Polarities:
    if wanted is None:
        return polarities
    return {position: value for position, value in polarities.items() if value is not None and label(value) == wanted}


def _by_kmeans(corpus: Corpus, polarities: Polarities, count: int | None) -> list[Polarities]:
    """The groups of those comments that have a word to go by."""
    with importing:
        from sklearn.utils.extmath import randomized_svd

    positions = np.array(list(polarities), np.int64)
    positions = positions[np.diff(corpus.vectors.indptr)[positions] > 0]
    if not len(positions):
        return []
    count = count or min(math.ceil(math.sqrt(len(positions) / 2)), DEFAULT_GROUPS)  # √(n/2) is the rule of thumb.
    vectors = corpus.vectors[positions]
    axes = randomized_svd(vectors, min(DIMENSIONS_PER_GROUP * count, *vectors.shape), random_state=0)[2]
    labels = kmeans(vectors @ axes.T, count)
    return [{k: polarities[k] for k in positions[labels == group].tolist()} for group in distinct(labels)]


def _describe(corpus: Corpus, name: str | None, members: Polarities, period: Period | None) -> Group:
    """A group without a name is called by its words."""
    positions = np.array(list(members), np.int64)
    centre = corpus.vectors[positions].sum(axis=0)
    words = corpus.vocabulary.words(np.argsort(-centre, kind="stable")[: min(NAMING_WORDS, np.count_nonzero(centre))])
    by_text: dict[str, int] = {}
    for position in positions[np.argsort(-(corpus.vectors[positions] @ centre), kind="stable")].tolist():
        by_text.setdefault(corpus.texts[position], position)
    examples = [(int(corpus.comments.n[position]), members[position]) for position in [*by_text.values()][:EXAMPLES]]
    sentiment = summarise(list(members.values()))
    return Group(name or ", ".join(words), words, sentiment, examples, corpus.by_period(members, period))
