"""One page of a review queue, of accounts or of posts, with one entry open."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from app.dashboard.moderation.decisions import EntryId
from app.dashboard.pages import link
from app.store.moderation import Subject

PAGE_ENTRIES = 12


class QueueParameters(BaseModel):
    """What a queue's address holds. A subclass adds `view`, and the names of the open entry."""

    cursor: str = ""
    done: EntryId | None = None
    """The audit entry of the decision that led here."""

    @property
    def kept(self) -> dict[str, str]:
        """Those that stay as they are from one entry to the next."""
        return self.model_dump(include={"view", "model", "cursor"}, exclude_defaults=True, mode="json")


class QueuePage(NamedTuple):
    path: str
    kept: dict[str, str]
    subjects: list[Subject]
    verdicts: Sequence[Any]
    shown: Subject | None
    next_cursor: str | None

    @property
    def position(self) -> int:
        """Of the open entry, or -1 if it is not on this page."""
        return self.subjects.index(self.shown) if self.shown in self.subjects else -1

    @property
    def following(self) -> Subject | None:
        return next(iter(self.subjects[self.position + 1 :]), None)

    def address(self, subject: Subject | None = None, **changed: str | None) -> str:
        return link(self.path, **self.kept | changed | (subject.key if subject else {}))
