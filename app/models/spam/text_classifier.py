"""A text classifier: logistic regression on TF-IDF of hashed character and word n-grams.

Character n-grams survive odd spelling and need no word list for any language. The n-grams are hashed, so the model
holds no text.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import expit

from app.data.rows import Array
from app.data.sets import distinct
from app.models.arrays import entry_rows, unit_length
from app.models.imports import importing
from app.models.spam.normalization import fold
from app.models.text.tfidf import smoothed_idf

BUCKETS = 2**18  # for character n-grams, and as many again for word n-grams
NAIVE_BAYES_FROM = 2_000
"""From this many examples, features are scaled by their naive Bayes log-count ratios (Wang & Manning 2012), which
adds 0.035 to the AUC on 12,000 tweets. With fewer, the ratios are noisy and a plain fit does better."""
CONFIDENT, GUESS_WEIGHT = 0.8, 0.3  # Self-training (Yarowsky 1995) adds the guesses this confident, at this weight.


@dataclass(frozen=True, eq=False)
class TextClassifier:
    idf: Array  # (2 * BUCKETS,); zero for n-grams that the fit never saw
    weights: Array  # (2 * BUCKETS,)
    bias: float

    def score(self, texts: list[str]) -> Array:
        """(texts,) log-odds, before calibration."""
        return _tfidf(count_ngrams(texts), self.idf) @ self.weights + self.bias


def fit_text_classifier(
    texts: list[str], positive: Array, folds: Array, unlabelled: list[str]
) -> tuple[TextClassifier, Array]:
    """The classifier, and each text's out-of-fold score."""
    counts = count_ngrams(texts + unlabelled)
    frequencies = np.bincount(counts.indices, minlength=2 * BUCKETS)
    seen = np.flatnonzero(frequencies)
    idf = smoothed_idf(frequencies, counts.shape[0]) * (frequencies > 0)
    vectors = _tfidf(counts, idf)[:, seen]
    labelled, pool = vectors[: len(texts)], vectors[len(texts) :]
    held_out = np.zeros(len(texts))
    for number in distinct(folds):
        out = folds == number
        weights, bias = _self_train(labelled[~out], positive[~out], pool)
        held_out[out] = labelled[out] @ weights + bias
    weights = np.zeros(2 * BUCKETS, np.float32)
    weights[seen], bias = _self_train(labelled, positive, pool)
    return TextClassifier(idf, weights, bias), held_out


def count_ngrams(texts: list[str]) -> csr_array:
    """(texts, 2 * BUCKETS) counts of character 2- to 5-grams within words, then of word 1- and 2-grams."""
    (characters, words), texts = _vectorizers(), list(map(fold, texts))
    # Each distinct word is hashed once, which is several times faster than hashing every text.
    numbers: dict[str, int] = defaultdict(count().__next__, {"": -1})
    tokens = [[numbers[word] + 1 for word in text.split()] for text in texts]
    starts = np.cumsum([0, *map(len, tokens)], dtype=np.int32)
    columns = np.fromiter((token for text in tokens for token in text), np.int32)
    bags = csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(texts), len(numbers)))
    return csr_array(hstack([bags @ characters.transform(numbers), words.transform(texts or [""])[: len(texts)]]))


@cache
def _vectorizers() -> tuple[Any, Any]:
    with importing:
        from sklearn.feature_extraction.text import HashingVectorizer

    shared = {"n_features": BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    characters = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
    return characters, HashingVectorizer(ngram_range=(1, 2), **shared)


def _tfidf(counts: csr_array, idf: Array) -> csr_array:
    """Sublinear TF-IDF. The character and the word n-grams of a text each have length 1."""
    halves = 2 * entry_rows(counts) + (counts.indices >= BUCKETS)
    values = unit_length(halves, (1 + np.log(counts.data)) * idf[counts.indices])
    return csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _self_train(labelled: csr_array, positive: Array, pool: csr_array) -> tuple[Array, float]:
    naive_bayes = len(positive) >= NAIVE_BAYES_FROM
    weights, bias = _fit(labelled, positive, np.ones(len(positive)), naive_bayes)
    guesses = expit(pool @ weights + bias)
    confident = np.flatnonzero(np.maximum(guesses, 1 - guesses) > CONFIDENT)
    if not len(confident):
        return weights, bias
    importance = np.append(np.ones(len(positive)), np.full(len(confident), GUESS_WEIGHT))
    labels = np.append(positive, guesses[confident] > 0.5)
    return _fit(vstack([labelled, pool[confident]]), labels, importance, naive_bayes)


def _fit(vectors: csr_array, positive: Array, importance: Array, naive_bayes: bool) -> tuple[Array, float]:
    """The weights and the bias. The naive Bayes ratios are multiplied into the weights."""
    with importing:
        from sklearn.linear_model import LogisticRegression

    ratios = np.ones(vectors.shape[1])
    if naive_bayes:
        inside, outside = (1 + vectors.sign().T @ (importance * which) for which in (positive, ~positive))
        ratios = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
    model = LogisticRegression(C=1 if naive_bayes else 30, class_weight="balanced", solver="liblinear", tol=1e-3)
    model.fit(csr_array(vectors.multiply(ratios)), positive, sample_weight=importance)
    return model.coef_[0] * ratios, float(model.intercept_[0])
