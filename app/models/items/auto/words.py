"""How well an item's words match those of a user's items: the cosine of TF-IDF vectors."""

from dataclasses import dataclass

from app.models.blend.sparse import Sparse
from app.models.text.tfidf import Vocabulary

WORDS = 32  # of an item
QUERY_WORDS = 16
POSTINGS = 50  # items that are found by one word


@dataclass(frozen=True, eq=False)
class Words:
    vocabulary: Vocabulary
    items: Sparse  # by words
    postings: Sparse  # words by items

    @classmethod
    def fit(cls, documents: list[str]) -> "Words":
        vocabulary, counts = Vocabulary.fit(documents)
        items = Sparse.from_scipy(vocabulary.weigh(counts)).top(WORDS)
        return cls(vocabulary, items, items.transposed(len(vocabulary)).top(POSTINGS))

    def read(self, documents: list[str]) -> Sparse:
        return Sparse.from_scipy(self.vocabulary.transform(documents)).top(WORDS)

    def find(self, wanted: Sparse, seen: Sparse) -> Sparse:
        """Items that have the heaviest of each row of words."""
        return wanted.top(QUERY_WORDS).times(self.postings, without=seen)
