"""How much a text reads like what decided spammers wrote.

A logistic regression on TF-IDF of character 2- to 5-grams within words, which see through odd spelling and need no
word list for any language, with one round of self-training (Yarowsky 1995). The n-grams are hashed, so no text is kept.
"""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from app.data.rows import Array
from app.models.arrays import entry_rows, unit_length
from app.models.imports import importing
from app.models.text.tfidf import rarity

BITS = 18
LONGEST_GRAM = 5
STRENGTH = 30.0
SURE, GUESS_WEIGHT = 0.8, 0.3
_MIX = np.uint32(0x9E3779B1)


@dataclass(frozen=True, eq=False)
class Wording:
    idf: Array  # (2**BITS,); zero for n-grams that the fit never saw
    weights: Array  # (2**BITS,)
    bias: float

    def score(self, texts: list[str]) -> Array:
        """Log-odds of spam, before calibration."""
        return _weigh(count_grams(texts), self.idf) @ self.weights + self.bias


def fit_wording(texts: list[str], spam: Array, folds: Array, undecided: list[str]) -> tuple[Wording, Array]:
    """The model, and each text's score from a model that did not see its fold."""
    counts = count_grams(texts + undecided)
    spread = np.bincount(counts.indices, minlength=2**BITS)
    seen = np.flatnonzero(spread)
    idf = rarity(spread, counts.shape[0]) * (spread > 0)
    vectors = _weigh(counts, idf)[:, seen]
    known, pool = vectors[: len(texts)], vectors[len(texts) :]
    held_out = np.zeros(len(texts))
    for fold in np.unique(folds):
        out = folds == fold
        held_out[out] = _self_trained(known[~out], spam[~out], pool).decision_function(known[out])
    final, weights = _self_trained(known, spam, pool), np.zeros(2**BITS, np.float32)
    weights[seen] = final.coef_[0]
    return Wording(idf, weights, float(final.intercept_[0])), held_out


def count_grams(texts: list[str]) -> csr_array:
    """(texts, 2**BITS) counts. Words are padded with a space at each end, and no n-gram spans two words."""
    spaced = [f" {'  '.join(unicodedata.normalize('NFKC', text).lower().split())} " for text in texts]
    characters = np.frombuffer("".join(spaced).encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(texts), dtype=np.int64) << BITS, [len(text) for text in spaced])
    joined = (characters[1:] != ord(" ")) | (characters[:-1] != ord(" "))
    hashes, whole, keys = characters * _MIX, np.ones(len(characters), bool), []
    for last in range(1, LONGEST_GRAM):
        hashes = (hashes[:-1] ^ (hashes[:-1] >> 15) ^ characters[last:]) * _MIX
        whole = whole[:-1] & joined[last - 1 :]
        keys.append((owners[: len(hashes)] | (hashes >> (32 - BITS)))[whole])
    cells, counts = np.unique(np.concatenate(keys), return_counts=True)
    starts = np.searchsorted(cells, np.arange(len(texts) + 1) << BITS).astype(np.int32)
    columns = (cells & (2**BITS - 1)).astype(np.int32)
    return csr_array((counts.astype(np.float32), columns, starts), shape=(len(texts), 2**BITS))


def _weigh(counts: csr_array, idf: Array) -> csr_array:
    values = unit_length(entry_rows(counts), (1 + np.log(counts.data)) * idf[counts.indices])
    return csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _self_trained(known: csr_array, spam: Array, pool: csr_array) -> Any:
    with importing:
        from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=STRENGTH, solver="liblinear", tol=1e-3).fit(known, spam)
    if not pool.shape[0]:
        return model
    guesses = expit(model.decision_function(pool))
    sure = np.flatnonzero(np.maximum(guesses, 1 - guesses) > SURE)
    weights = np.append(np.ones(len(spam)), np.full(len(sure), GUESS_WEIGHT))
    return model.fit(vstack([known, pool[sure]]), np.append(spam, guesses[sure] > 0.5), sample_weight=weights)
