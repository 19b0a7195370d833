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
from app.data.world import UNCOUNTED, World
from app.models.arrays import entry_rows, pair_keys, split_keys, unit_length
from app.models.items.feedback import FEWEST_USERS
from app.models.text.languages import corpus_languages, detect_language, stem, stop_words

MAX_WORDS = 100_000
NO_COLUMN = -1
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


def smoothed_idf(frequencies: Array, texts: int) -> NDArray[np.float32]:
    """The smoothed inverse document frequency of words with these document frequencies among so many texts."""
    return (np.log((1 + texts) / (1 + frequencies)) + 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The stems of some texts' words, one a column, by falling document frequency. Stop words have no column."""

    names: Texts  # (columns,): each stem's commonest spelling
    stems: Texts  # (columns,)
    idf: NDArray[np.float32]  # (columns,)
    spellings: Texts
    """The words of the fit that have a column, and its stop words."""
    spelling_columns: NDArray[np.int32]  # (spellings,): NO_COLUMN for a stop word
    languages: tuple[str, ...]

    @classmethod
    def fit(
        cls, texts: Iterable[str], *, min_texts: int = 1, max_words: int = MAX_WORDS, skip: Collection[str] = ()
    ) -> tuple["Vocabulary", csr_array]:
        """The vocabulary, with `skip` as further stop words, and the (texts, columns) counts, which `weigh` takes."""
        texts = list(texts)
        words, word_counts = count_labels(split_words(text) if text else () for text in texts)
        languages = corpus_languages(texts)
        stop_lists = {language: {*stop_words(language), *skip} for language in languages} if words else {}
        stems, word_stems = count_labels(
            () if word in stop_lists[language] else (stem(word, language),)
            for word, language in zip(words, _word_languages(texts, word_counts, languages), strict=True)
        )
        is_stop_word = np.diff(word_stems.indptr) == 0

        counts = word_counts @ word_stems  # (texts, stems)
        frequencies = np.bincount(counts.indices, minlength=len(stems))
        kept = np.argsort(-frequencies, kind="stable")[: min(max_words, int(np.sum(frequencies >= min_texts)))]
        spelled = word_stems[:, kept].tocoo()  # (words, columns)
        columns = np.full(len(words), NO_COLUMN, np.int32)
        columns[spelled.row] = spelled.col

        by_use = spelled.row[np.argsort(-word_counts.sum(axis=0)[spelled.row], kind="stable")]
        commonest = by_use[np.unique(columns[by_use], return_index=True)[1]]
        listed = np.flatnonzero(is_stop_word | (columns != NO_COLUMN))
        vocabulary = cls(
            names=_pack(words, commonest),
            stems=_pack(stems, kept),
            idf=smoothed_idf(frequencies[kept], len(texts)),
            spellings=_pack(words, listed),
            spelling_columns=columns[listed],
            languages=languages,
        )
        return vocabulary, counts[:, kept].sorted_indices()

    def __len__(self) -> int:
        return len(self.idf)

    def words(self, columns: Array | Sequence[int]) -> list[str]:
        return self.names.take(columns)

    def count(self, texts: Iterable[str]) -> csr_array:
        """(texts, columns): how often each text has each stem. Stems that the fit did not keep are left out."""
        found = (map(self._column, split_words(text)) for text in texts)
        return _count(((column for column in columns if column != NO_COLUMN) for columns in found), len(self))

    def unknown(self, text: str) -> set[str]:
        """The text's words that have no column and were not stop words of the fit."""
        return {word for word in split_words(text) if word not in self._by_spelling and self._column(word) == NO_COLUMN}

    def weigh(self, counts: csr_array) -> csr_array:
        """Counts as TF-IDF rows of length 1, or 0 for a text without a known word."""
        weights = unit_length(entry_rows(counts), counts.data * self.idf[counts.indices]).astype(np.float32)
        return csr_array((weights, counts.indices, counts.indptr), counts.shape)

    def transform(self, texts: Iterable[str]) -> csr_array:
        return self.weigh(self.count(texts))

    def _column(self, word: str) -> int:
        """A spelling that the fit did not see goes by the first of the languages in which its stem is known."""
        if word in self._by_spelling:
            return self._by_spelling[word]
        stems = (stem(word, language) for language in self.languages)
        return next((self._by_stem[found] for found in stems if found in self._by_stem), NO_COLUMN)

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        spellings = self.spellings.take(range(len(self.spellings)))
        return dict(zip(spellings, self.spelling_columns.tolist(), strict=True))

    @cached_property
    def _by_stem(self) -> dict[str, int]:
        return {found: column for column, found in enumerate(self.stems.take(range(len(self))))}


def _word_languages(texts: list[str], word_counts: csr_array, languages: tuple[str, ...]) -> list[str]:
    """For each word, the language of most texts that have it. So a brand or a genre has one stem in all of them."""
    if len(languages) == 1:
        return [languages[0]] * word_counts.shape[1]
    numbers: dict[str | None, int] = {language: number for number, language in enumerate(languages)}
    text_languages = _count(([numbers.get(detect_language(text), 0)] for text in texts), len(languages))
    votes = (word_counts.T @ text_languages).toarray()  # (words, languages)
    return [languages[number] for number in votes.argmax(axis=1).tolist()]


def _pack(labels: Iterable[str], chosen: Array) -> Texts:
    return Texts.pack(map(list(labels).__getitem__, chosen.tolist()))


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
    """Each item's title, description, categories and tags, as of now. A tag given n times stands 1 + ⌊ln n⌋ times.

    Where tags are private, one counts only on an item that FEWEST_USERS gave it to.
    """
    fields = [world.items.text(column, items) for column in ("title", "description", "categories")]
    documents = [[text for text in texts if text] for texts in zip(*fields, strict=True)]
    tags = world.tags.by("item", items)
    honest = world.flags[tags.rows.user] & UNCOUNTED == 0
    pairs, times = np.unique(pair_keys(tags.owners, tags.rows.tag)[honest], return_counts=True)
    counts = (times >= (1 if world.semantics.tags.public else FEWEST_USERS)) * (1 + np.log(times).astype(int))
    owners, terms = split_keys(np.repeat(pairs, counts))
    for owner, tag in zip(owners.tolist(), world.terms.names(terms), strict=True):
        documents[owner].append(tag)
    return [" ".join(parts) for parts in documents]


def community_documents(world: World, communities: Array) -> list[str]:
    """Each community's name and description, as of now."""
    fields = [world.communities.text(column, communities) for column in ("name", "description")]
    return [" ".join(texts).strip() for texts in zip(*fields, strict=True)]
