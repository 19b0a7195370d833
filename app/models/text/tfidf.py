"""Texts as unit TF-IDF vectors (Salton & Buckley, 1988): a word weighs its count × (ln((1 + N)/(1 + df)) + 1)."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.texts import Texts
from app.data.world import ERASED, SPAMMER, World
from app.models.arrays import entry_rows, pair_keys, split_keys, unit_length
from app.models.imports import importing

MAX_WORDS = 100_000
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED_RUN = regex.compile(f"{_UNSPACED}+")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
_MARKUP = r"https?://\S+|</?[a-z][^<>]{0,300}>|&#?\w{2,8};|\]\([^()\s]*\)"
_NOT_WORDS = regex.compile(rf"{_MARKUP}|\b\w+n['’]t\b|['’](?:[dms]|ll|re|ve)\b")


def split_words(text: str) -> list[str]:
    """Lower-case words, less links and markup. Scripts written without spaces give overlapping pairs of characters."""
    text = _NOT_WORDS.sub(" ", unicodedata.normalize("NFKC", text).lower())
    if text.isascii():
        return _WORD.findall(text)
    pairs = [run[k : k + 2] for run in _UNSPACED_RUN.findall(text) for k in range(max(len(run) - 1, 1))]
    return _WORD.findall(_UNSPACED_RUN.sub(" ", text)) + pairs


def rarity(spread: Array, texts: int) -> NDArray[np.float32]:
    """The inverse document frequency of words that stand in `spread` of so many texts."""
    return (np.log((1 + texts) / (1 + spread)) + 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words of some texts, one a column, the most widespread first."""

    packed: Texts
    idf: NDArray[np.float32]

    @classmethod
    def fit(
        cls, texts: Iterable[str], *, min_texts: int = 1, max_words: int = MAX_WORDS, skip: Collection[str] = ()
    ) -> tuple["Vocabulary", csr_array]:
        """The vocabulary, without English stop words and `skip`, and the texts' word counts, which `weigh` takes."""
        columns, counts = count_labels(split_words(text) if text else () for text in texts)
        words, spread = list(columns), np.bincount(counts.indices, minlength=len(columns))
        if words:
            with importing:
                from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            spread[[columns[word] for word in (*ENGLISH_STOP_WORDS, *skip) if word in columns]] = 0
        kept = np.argsort(-spread, kind="stable")[: min(max_words, int(np.sum(spread >= min_texts)))]
        vocabulary = cls(Texts.pack(words[column] for column in kept.tolist()), rarity(spread[kept], counts.shape[0]))
        return vocabulary, counts[:, kept].sorted_indices()

    def __len__(self) -> int:
        return len(self.idf)

    def words(self, columns: Array | Sequence[int]) -> list[str]:
        return self.packed.take(columns)

    def count(self, texts: Iterable[str]) -> csr_array:
        """How often each text has each word. Words that the fit did not keep are left out."""
        columns = self._columns
        return _count(((columns[word] for word in split_words(text) if word in columns) for text in texts), len(self))

    def weigh(self, counts: csr_array) -> csr_array:
        """Counts as TF-IDF rows of length 1, or 0 for a text without a known word."""
        weights = unit_length(entry_rows(counts), counts.data * self.idf[counts.indices]).astype(np.float32)
        return csr_array((weights, counts.indices, counts.indptr), counts.shape)

    def transform(self, texts: Iterable[str]) -> csr_array:
        return self.weigh(self.count(texts))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words(range(len(self))))}


def count_labels(records: Iterable[Iterable[str]]) -> tuple[dict[str, int], csr_array]:
    """A column for each distinct label or word, and how often each record has it."""
    columns: dict[str, int] = defaultdict(count().__next__)
    return columns, _count(map(columns.__getitem__, labels) for labels in records)


def _count(texts: Iterable[Iterable[int]], width: int | None = None) -> csr_array:
    found, ends = array("i"), array("i", [0])
    for columns in texts:
        found.extend(columns)
        ends.append(len(found))
    indices = np.array(found, np.int32)
    shape = len(ends) - 1, int(indices.max(initial=-1)) + 1 if width is None else width
    counts = csr_array((np.ones(len(indices), np.float32), indices, np.array(ends, np.int32)), shape)
    counts.sum_duplicates()
    return counts


def item_documents(world: World, items: Array) -> list[str]:
    """Each item's title, description, categories and tags, as of now. A tag given n times stands 1 + ⌊ln n⌋ times."""
    fields = [world.items.text(column, items) for column in ("title", "description", "categories")]
    documents = [[text for text in texts if text] for texts in zip(*fields, strict=True)]
    tags = world.tags.by("item", items)
    honest = world.flags[tags.rows.user] & (ERASED | SPAMMER) == 0
    pairs, times = np.unique(pair_keys(tags.owners, tags.rows.tag)[honest], return_counts=True)
    places, terms = split_keys(np.repeat(pairs, 1 + np.log(times).astype(int)))
    for place, tag in zip(places.tolist(), world.terms.names(terms), strict=True):
        documents[place].append(tag)
    return [" ".join(parts) for parts in documents]


def community_documents(world: World, communities: Array) -> list[str]:
    """Each community's name and description, as of now."""
    fields = [world.communities.text(column, communities) for column in ("name", "description")]
    return [" ".join(texts).strip() for texts in zip(*fields, strict=True)]
