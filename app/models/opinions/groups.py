"""Comments grouped by subject, each group with its words, sentiment and examples."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array, Rows
from app.data.world import ERASED, SPAMMER, World
from app.models.network.periods import Period, period_starts
from app.models.opinions.kmeans import kmeans
from app.models.opinions.sentiment import Label, analyser, label, polarity
from app.models.text.tfidf import Vocabulary

MOST_COMMENTS = 20_000
MOST_CHARACTERS = 4_000_000
MOST_WORDS = 10_000
USUAL_GROUPS = 10
NAMING_WORDS = 3
EXAMPLES = 3
OTHER = "other"
CLAUSE_END = re.compile(r"[,;:.!?](?=\s)|\n|\bbut\b", re.IGNORECASE)


@dataclass(frozen=True)
class Inquiry:
    """Which comments to group, and how. Users and comments are left out by number."""

    item: int | None = None
    since: float = -math.inf
    until: float = math.inf
    label: Label | None = None
    keywords: tuple[str, ...] = ()
    groups: int | None = None
    period: Period | None = None
    left_out_users: tuple[int, ...] = ()
    left_out_comments: tuple[int, ...] = ()


@dataclass(frozen=True)
class Mood:
    """Texts without a known word are `unrecognised`, not neutral, and stay out of the mean `polarity`."""

    size: int
    polarity: float | None
    positive: int
    negative: int
    neutral: int
    unrecognised: int


@dataclass(frozen=True)
class Group:
    name: str
    words: list[str]
    mood: Mood
    examples: list[tuple[int, float | None]]  # a comment's number and polarity
    periods: list[tuple[float, Mood]]  # by their starts


@dataclass(frozen=True)
class Opinions:
    groups: list[Group]
    comments: int
    analysed: int


class Subject(NamedTuple):
    name: str | None  # None: named by its words
    polarities: dict[int, float | None]  # by the members' places among the comments


def group_comments(world: World, inquiry: Inquiry) -> Opinions:
    """Largest group first, and last the comments that fit none. Past a limit, a sample of the comments is read."""
    comments = _select(world, inquiry)
    total, texts = len(comments), world.comments.texts("text", comments)
    read = _sample(texts, inquiry.keywords)
    comments, texts = comments[read], [texts[place] for place in read]
    vocabulary, counts = Vocabulary.fit(texts, max_words=MOST_WORDS, skip=analyser().lexicon.keys())
    vectors = vocabulary.weigh(counts)

    def judge(name: str | None, passages: dict[int, str]) -> Subject:
        polarities = {place: polarity(passage) for place, passage in passages.items()}
        return Subject(name, {place: value for place, value in polarities.items() if _has_label(value, inquiry.label)})

    if inquiry.keywords:
        passages = {keyword: _clauses_with(keyword, texts) for keyword in inquiry.keywords}
        subjects = [judge(keyword, found) for keyword, found in passages.items()]
        unmatched = set(range(len(texts))).difference(*passages.values())
        other = judge(OTHER, {place: texts[place] for place in sorted(unmatched)})
    else:
        *subjects, other = _by_kmeans(vectors, judge(None, dict(enumerate(texts))).polarities, inquiry.groups)
    subjects.sort(key=lambda subject: -len(subject.polarities))
    subjects += [other] if other.polarities else []
    groups = [_describe(subject, comments, texts, vectors, vocabulary, inquiry.period) for subject in subjects]
    return Opinions(groups, total, len(texts))


def _select(world: World, inquiry: Inquiry) -> Rows:
    """The comments asked for, in the order of their ids."""
    rows = world.comments.rows if inquiry.item is None else world.comments.of("item", inquiry.item)
    rows = rows.replace(at=np.minimum(rows.at, world.now))
    silenced = np.append(world.flags & (ERASED | SPAMMER) > 0, False)  # The last place serves NOBODY.
    gone = silenced[rows.author] | np.isin(rows.author, inquiry.left_out_users)
    gone |= ~rows.present | np.isin(rows.n, inquiry.left_out_comments)
    rows = rows[~gone & (rows.at >= inquiry.since) & (rows.at < inquiry.until)]
    ids = world.comments.names(rows.n)
    return rows[np.array(sorted(range(len(ids)), key=ids.__getitem__), np.int64)]


def _sample(texts: list[str], keywords: tuple[str, ...]) -> Array:
    """The places of as many texts as can be read in a few seconds. Those that may hold a keyword are taken first."""
    order = np.random.default_rng(0).permutation(len(texts))
    if keywords:
        wanted = [keyword.lower().split()[0] for keyword in keywords]
        lacking = np.array([not any(map(text.lower().__contains__, wanted)) for text in texts], bool)
        order = order[np.argsort(lacking[order], kind="stable")]
    order = order[:MOST_COMMENTS]
    return np.sort(order[np.cumsum([len(texts[place]) for place in order]) <= MOST_CHARACTERS])


def _has_label(value: float | None, wanted: Label | None) -> bool:
    return wanted is None or (value is not None and label(value) == wanted)


def _clauses_with(keyword: str, texts: list[str]) -> dict[int, str]:
    """For each text that has the keyword as whole words, the clauses that are about it."""
    pattern = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, keyword.split())) + r"(?!\w)", re.IGNORECASE)
    return {
        place: "\n".join(filter(pattern.search, CLAUSE_END.split(text))) or text
        for place, text in enumerate(texts)
        if pattern.search(text)
    }


def _by_kmeans(vectors: csr_array, polarities: dict[int, float | None], count: int | None) -> list[Subject]:
    """The subjects, and last the texts that have no word to go by."""
    places = np.array(list(polarities), np.int64)
    worded = np.diff(vectors.indptr)[places] > 0
    labels = np.full(len(places), -1)
    if worded.any():
        usual = min(math.ceil(math.sqrt(worded.sum() / 2)), USUAL_GROUPS)
        labels[worded] = kmeans(vectors[places[worded]], count or usual).labels
    return [
        Subject(None if group >= 0 else OTHER, {place: polarities[place] for place in places[labels == group].tolist()})
        for group in [*np.unique(labels[worded]), -1]
    ]


def _describe(
    subject: Subject,
    comments: Rows,
    texts: list[str],
    vectors: csr_array,
    vocabulary: Vocabulary,
    period: Period | None,
) -> Group:
    places, polarities = np.array(list(subject.polarities), np.int64), list(subject.polarities.values())
    members, centre = comments[places], vectors[places].sum(axis=0)
    words = vocabulary.words(np.argsort(-centre, kind="stable")[: min(NAMING_WORDS, np.count_nonzero(centre))])
    by_text: dict[str, int] = {}
    for member in np.argsort(-(vectors[places] @ centre), kind="stable").tolist():
        by_text.setdefault(texts[places[member]], member)
    typical = list(by_text.values())[:EXAMPLES]
    by_period = defaultdict(list)
    if period:
        dated = np.flatnonzero(np.isfinite(members.at))
        for member, start in zip(dated, period_starts(members.at[dated], period).tolist(), strict=True):
            by_period[start].append(polarities[member])
    return Group(
        subject.name or ", ".join(words),
        words,
        _mood(polarities),
        [(int(members.n[member]), polarities[member]) for member in typical],
        [(start, _mood(by_period[start])) for start in sorted(by_period)],
    )


def _mood(polarities: list[float | None]) -> Mood:
    known = [value for value in polarities if value is not None]
    counts = Counter(map(label, known))
    mean, unknown = fmean(known) if known else None, len(polarities) - len(known)
    return Mood(len(polarities), mean, counts["positive"], counts["negative"], counts["neutral"], unknown)
