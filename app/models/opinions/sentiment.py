"""The sentiment of English texts, by VADER's lexicon and rules (Hutto & Gilbert, 2014)."""

import re
from functools import cache
from statistics import fmean
from typing import Literal

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

Label = Literal["positive", "negative", "neutral"]

NEUTRAL_BAND = 0.05
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# VADER's time grows with the square of a text's words, so a run-on sentence is cut. Each emoji counts as a word.
PASSAGE = re.compile(r"(?:[\w!-~]++\s*|\S\s*){1,40}")


@cache
def analyser() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()


def polarity(text: str) -> float | None:
    """From −1 to 1: the mean over the sentences that have a word of the lexicon. None if no sentence has one."""
    sentences = SENTENCE_END.split(text.replace("’", "'"))
    readings = [analyser().polarity_scores(part) for sentence in sentences for part in PASSAGE.findall(sentence)]
    known = [reading["compound"] for reading in readings if reading["pos"] or reading["neg"]]
    return fmean(known) if known else None


def polarities(texts: list[str]) -> list[float | None]:
    return [polarity(text) for text in texts]


def label(polarity: float | None) -> Label:
    if polarity is None or abs(polarity) <= NEUTRAL_BAND:
        return "neutral"
    return "positive" if polarity > 0 else "negative"
