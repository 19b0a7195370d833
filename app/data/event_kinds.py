"""What each kind of feedback means, whether it consumes the item, and whether it is public."""

from typing import NamedTuple

import numpy as np

from app.data.kinds import EVENT_KINDS, MEANINGS
from app.data.rows import Array, grown
from app.data.tables import EntityTable

INTEREST, DISLIKE, IMPRESSION, UNDO, NONE = range(len(MEANINGS))


class Reading(NamedTuple):
    """How one kind of feedback is read."""

    meaning: int
    consumes: bool
    public: bool


PRIVATE_INTEREST = Reading(INTEREST, consumes=True, public=False)
PUBLIC_INTEREST = Reading(INTEREST, consumes=True, public=True)
_USUAL_NAMES = {
    PUBLIC_INTEREST: "like favorite favourite share repost",
    Reading(DISLIKE, consumes=True, public=False): "dislike notinterested downvote thumbsdown hide report refund",
    Reading(IMPRESSION, consumes=False, public=False): "impression skip",
    Reading(UNDO, consumes=False, public=False): "unlike unfavorite unfavourite",
    Reading(NONE, consumes=False, public=False): "removefromcart",
}
_BY_NAME = {name: reading for reading, names in _USUAL_NAMES.items() for name in names.split()}
_LIKES = {"like", "favorite", "favourite"}
_WITHOUT_SEPARATORS = str.maketrans("", "", " -_")


def normalised(name: str) -> str:
    """A kind's name without its letter case, spaces, hyphens and underscores."""
    return name.casefold().translate(_WITHOUT_SEPARATORS)


class Semantics:
    """The current reading of all feedback. `meaning`, `consumes` and `public` are indexed by an event's `kind`."""

    ratings: Reading
    tags: Reading
    comments: Reading

    def __init__(self, terms: EntityTable, event_kinds: EntityTable) -> None:
        self._terms, self._event_kinds = terms, event_kinds
        self.meaning, self.consumes, self.public = np.empty(0, np.int8), np.empty(0, bool), np.empty(0, bool)
        self.like = np.empty(0, bool)
        """Which kinds a reason may call a like."""
        self.version = 0
        """Rises whenever a reading may have changed."""
        self.read_declarations()

    def of(self, name: str, default: Reading = PRIVATE_INTEREST) -> Reading:
        """What is declared for this spelling of a kind, or else for another, over what its name says."""
        plain = normalised(name)
        usual = _BY_NAME.get(plain, default)
        declared = self._declared.get(name) or self._declared_plainly.get(plain)
        return usual._replace(**declared) if declared else usual

    def read_declarations(self) -> None:
        rows = self._event_kinds.rows[self._event_kinds.rows.present]
        self._declared: dict[str, dict] = {}
        for k, name in enumerate(self._event_kinds.names(rows.n)):
            given = {field: EVENT_KINDS[field].choices[vars(rows)[field][k]] for field in Reading._fields}
            given["meaning"] = given["meaning"] and MEANINGS.index(given["meaning"])
            self._declared[name] = {field: value for field, value in given.items() if value is not None}
        self._declared_plainly = {normalised(name): declared for name, declared in self._declared.items()}
        self.ratings, self.tags, self.comments = (self.of(id_, PUBLIC_INTEREST) for id_ in ("rating", "tag", "comment"))
        self.read_terms(self._terms.rows.n)
        self.version += 1

    def read_terms(self, numbers: Array) -> None:
        names = self._terms.names(numbers)
        meaning, consumes, public = np.array([self.of(name) for name in names], np.int8).reshape(-1, 3).T
        like = np.array([normalised(name) in _LIKES for name in names], bool) & (meaning == INTEREST)
        for field, values in {"meaning": meaning, "consumes": consumes, "public": public, "like": like}.items():
            column = grown(getattr(self, field), len(self._terms) + 1)
            column[numbers] = values
            setattr(self, field, column)
