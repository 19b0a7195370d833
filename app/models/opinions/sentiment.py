"""The sentiment of English texts, by VADER's lexicon and rules (Hutto & Gilbert, 2014), applied clause by clause.

VADER lets a negation reach three words on, across any punctuation, so each clause is scored apart and the valences
are added up here.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Literal

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer, normalize

from app.models.imports import importing
from app.models.opinions.lexicon import EMOJI, WORDS

Label = Literal["positive", "negative", "neutral"]

NEUTRAL_BAND = 0.05  # This and the next two are the paper's.
BEFORE_BUT, AFTER_BUT = 0.5, 1.5
NORMALISER = 15
FOREIGN_LOG_ODDS = 8.0
"""The lead over English at which another language is believed outright. Two English words often give one 5."""
LANGUAGE_CHARACTERS = 300

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
CLAUSE_END = re.compile(r"(?<=\w\w)[,;:](?=\s)|(?<=\w),|\s[-–—]+\s|\s(?=[:;=]-?[()DP](?!\w)|<3)")
BUT = re.compile(r"\bbut\b", re.IGNORECASE)
# VADER's time grows with the square of a text's words, so a run-on clause is cut. Each emoji counts as a word.
PASSAGE = re.compile(r"(?:[\w!-~]++\s*|\S\s*){1,40}")
UNLISTED_NEGATOR = re.compile(r"\b(?:nobody|no[ -]?one|(?:hardly|barely|scarcely) any(?:one|body))\b", re.IGNORECASE)
WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class SentimentSummary:
    """Texts without a known word are `unrecognised`, not neutral, and stay out of the mean `polarity`."""

    size: int
    polarity: float | None
    label: Label | None
    positive: int
    negative: int
    neutral: int
    unrecognised: int


@cache
def analyser() -> SentimentIntensityAnalyzer:
    vader = SentimentIntensityAnalyzer()
    vader.lexicon |= WORDS
    return vader


def polarity(text: str) -> float | None:
    """From −1 to 1. None if the text is in another language, or has no word of the lexicon."""
    found = english_polarity(text)
    return None if found is None or is_foreign(text) else found


def english_polarity(text: str) -> float | None:
    """The mean over the sentences that have a word of the lexicon, or None if no sentence has one."""
    text = UNLISTED_NEGATOR.sub("none", text.replace("’", "'"))
    known = [value for value in map(_sentence_polarity, SENTENCE_END.split(text)) if value is not None]
    return round(fmean(known), 4) if known else None


def is_foreign(text: str) -> bool:
    """Language identification errs on short texts, so a weak verdict needs a stop word of that language to back it."""
    with importing:
        import py3langid
        from stopwordsiso import has_lang, stopwords

    words = WORD.findall(text[:LANGUAGE_CHARACTERS].lower())
    if all(word in analyser().lexicon for word in words):
        return False
    log_likelihoods = dict(py3langid.rank(" ".join(words)))
    language = max(filter(has_lang, log_likelihoods), key=log_likelihoods.__getitem__)
    lead = log_likelihoods[language] - log_likelihoods["en"]
    return lead > FOREIGN_LOG_ODDS or (lead > 0 and bool(stopwords(language).intersection(words) - stopwords("en")))


def polarities(texts: list[str]) -> list[float | None]:
    return [polarity(text) for text in texts]


def label(polarity: float | None) -> Label:
    if polarity is None or abs(polarity) <= NEUTRAL_BAND:
        return "neutral"
    return "positive" if polarity > 0 else "negative"


def summarise(polarities: list[float | None]) -> SentimentSummary:
    known = [value for value in polarities if value is not None]
    counts, mean = Counter(map(label, known)), fmean(known) if known else None
    return SentimentSummary(
        size=len(polarities),
        polarity=mean,
        label=label(mean) if known else None,
        positive=counts["positive"],
        negative=counts["negative"],
        neutral=counts["neutral"],
        unrecognised=len(polarities) - len(known),
    )


def _sentence_polarity(sentence: str) -> float | None:
    valences = [EMOJI[character] for character in sentence if character in EMOJI]
    sides = BUT.split(sentence.translate(_EMOJI_END_CLAUSES), maxsplit=1)
    for side, weight in zip(sides, (BEFORE_BUT, AFTER_BUT) if len(sides) > 1 else (1,), strict=True):
        passages = (passage for clause in CLAUSE_END.split(side) for passage in PASSAGE.findall(clause))
        readings = map(analyser().polarity_scores, passages)
        valences += [weight * _valence(found["compound"]) for found in readings if found["pos"] or found["neg"]]
    return normalize(sum(valences), NORMALISER) if valences else None


def _valence(compound: float) -> float:
    """The sum of valences behind a compound score: the inverse of VADER's `normalize`."""
    return compound * math.sqrt(NORMALISER / max(1 - compound**2, 1e-4))


_EMOJI_END_CLAUSES = str.maketrans(dict.fromkeys(EMOJI, " - "))
