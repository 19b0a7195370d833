"""Categorical features: categories, creators, author, type and text attributes, as IDF-weighted one-hot rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.attributes import MODERATION_PREFIX, attributes_of
from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import EntityTable
from app.data.texts import Texts, split_labels
from app.models.blend.sparse import Sparse
from app.models.text.tfidf import count_labels

FIELDS = ("categories", "creators", "type")
MAX_LABELS = 200_000
MAX_CHARACTERS = 100  # A longer attribute is prose or an address, which no other item shares.
SHRINKAGE = 1.0
"""Added to a row's squared length, so that sharing only a label that half the catalogue has gives a cosine of 1/3."""


def labels_of(table: EntityTable, numbers: Array) -> list[list[str]]:
    """Each record's labels as `field=value`, with a dot before an attribute's name. Letter case does not count."""
    labels = [list(_attribute_labels(attributes)) for attributes in attributes_of(table, numbers)]
    for name in (name for name in FIELDS if name in table.kind.texts):
        for own, joined in zip(labels, table.text(name, numbers), strict=True):
            own.extend(f"{name}={value.casefold()}" for value in split_labels(joined))
    if "author" in vars(table.rows):
        for own, author in zip(labels, table.rows.author[numbers].tolist(), strict=True):
            if author != NOBODY:
                own.append(f"author={author}")
    return labels


def _attribute_labels(attributes: dict[str, Any]) -> Iterator[str]:
    """Numbers and flags, such as price and stock, say little of what an item is."""
    for name, value in attributes.items():
        if isinstance(value, str | list) and not name.startswith(MODERATION_PREFIX):
            texts = [value] if isinstance(value, str) else value
            yield from (f".{name}={text.casefold()}" for text in texts if 0 < len(text) <= MAX_CHARACTERS)


@dataclass(frozen=True, eq=False)
class LabelEncoder:
    labels: Texts  # (columns,)
    idf: NDArray[np.float32]  # (columns,): ln((1 + N) / df), which is near 0 for a label that every item has

    @classmethod
    def fit(cls, records: list[list[str]]) -> tuple["LabelEncoder", Sparse]:
        """The encoder and the records' rows. An attribute's value that only one item has, such as a SKU, is dropped."""
        columns, counts = count_labels(records)
        labels, frequencies = list(columns), np.bincount(counts.indices, minlength=len(columns))
        is_attribute = np.array([label.startswith(".") for label in labels], bool)
        useful = np.flatnonzero((frequencies > 1) | ~is_attribute)
        kept = useful[np.argsort(-frequencies[useful], kind="stable")[:MAX_LABELS]]
        idf = np.log((1 + len(records)) / frequencies[kept]).astype(np.float32)
        encoder = cls(Texts.pack(labels[column] for column in kept.tolist()), idf)
        return encoder, encoder._weigh(Sparse.from_scipy(counts[:, kept]))

    def __len__(self) -> int:
        return len(self.idf)

    def transform(self, records: list[list[str]]) -> Sparse:
        """(records, columns). Labels that the fit did not keep are left out."""
        known = [sorted({self._columns[label] for label in labels if label in self._columns}) for labels in records]
        columns = np.array([column for own in known for column in own], np.int32)
        return self._weigh(Sparse.build(np.cumsum([0, *map(len, known)]), columns))

    def _weigh(self, rows: Sparse) -> Sparse:
        weights = self.idf[rows.ids]
        squared_lengths = rows.with_values(weights**2).sums
        return rows.with_values(weights).scaled((squared_lengths + SHRINKAGE) ** -0.5)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {label: column for column, label in enumerate(self.labels.take(range(len(self))))}
