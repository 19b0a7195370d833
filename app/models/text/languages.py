"""Language identification (py3langid), stop words (stopwordsiso) and stemming (Snowball), by ISO 639-1 code."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import Stemmer

from app.models.imports import importing

DEFAULT_LANGUAGE = "en"
MAX_CHARACTERS = 300  # of a text that are read; a sentence or two settle its language
MIN_CONFIDENCE = 0.6  # A word or two, such as "terrible", stay well under this in every language.
SAMPLED_TEXTS = 500
MAIN_SHARE, MINOR_SHARE = 0.25, 0.05
"""The shares of a corpus from which a language is its main one, and one of its languages. Names and codes give stray
votes that stay under these."""


def detect_language(text: str) -> str | None:
    """The text's language, or None if it is too short to tell. The first call loads a model of 76 MB."""
    language, confidence = _classify(text)
    return language if confidence >= MIN_CONFIDENCE else None


def corpus_languages(texts: Sequence[str]) -> tuple[str, ...]:
    """The languages of a sample of the texts, the main one first. That is English if none stands out."""
    written = [text for text in texts if text]
    sample = written[:: len(written) // SAMPLED_TEXTS + 1]
    shares: dict[str, float] = defaultdict(float)
    for language, confidence in map(_classify, sample):
        shares[language] += confidence / len(sample)
    ranked = sorted((name for name in shares if shares[name] >= MINOR_SHARE), key=shares.__getitem__, reverse=True)
    if not ranked or shares[ranked[0]] < MAIN_SHARE:
        ranked.insert(0, DEFAULT_LANGUAGE)
    return tuple(dict.fromkeys(ranked))


def stop_words(language: str) -> Collection[str]:
    """English has scikit-learn's list, since stopwordsiso's holds words such as "home" and "computer"."""
    with importing:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        from stopwordsiso import stopwords

    return ENGLISH_STOP_WORDS if language == "en" else stopwords(language)


def stem(word: str, language: str) -> str:
    """The stem of a lower-case word, or the word itself in a language that has no stemmer."""
    stemmer = _stemmer(language)
    return stemmer.stemWord(word) if stemmer else word


@cache
def _stemmer(language: str) -> Any:
    """Threads may share it, because it holds the GIL while it works."""
    try:
        return Stemmer.Stemmer(language, 0)
    except KeyError:
        return None


def _classify(text: str) -> tuple[str, float]:
    return _identifier().classify(text[:MAX_CHARACTERS])


@cache
def _identifier() -> Any:
    """It chooses among the languages that have stop words or a stemmer, so that dialects do not split the vote."""
    with importing:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier
        from stopwordsiso import has_lang

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([name for name in identifier.labels if has_lang(name) or _stemmer(name)])
    return identifier
