"""The generated catalogue, and what people make of it: ratings, events, tags and reviews."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.kinds import COMMENTS, EVENTS, ITEMS, RATINGS, TAGS
from app.synthetic import words
from app.synthetic.growth import Numbers
from app.synthetic.town import (
    SUBJECT_NAMES,
    TASTES,
    Names,
    Records,
    Town,
    distinct,
    fill,
    numbered,
    same,
    slugs,
    topics,
)


class Books:
    def __init__(self, town: Town) -> None:
        self.town = town
        self.shelf = max(town.size // (2 * TASTES), 10)  # books of each taste
        places, tastes = np.divmod(np.arange(self.shelf * TASTES), TASTES)
        series, subjects = np.divmod(places, words.SUBJECTS_EACH)
        self.subjects = tastes * words.SUBJECTS_EACH + subjects
        titles = fill(words.TITLES)[(series + self.subjects) % len(words.TITLES), self.subjects]
        volumes = (series // len(words.TITLES)).tolist()
        self.titles = np.array(
            [f"{t}, Volume {v + 1}" if v else t for t, v in zip(titles, volumes, strict=True)], object
        )
        self.ids = slugs(self.titles)
        self.quality = town.rng.normal(0, 0.45, len(places))
        self.published = town.times(len(places), days=700)

    def records(self) -> Records:
        town = self.town
        yield (
            ITEMS,
            {
                "id": self.ids,
                "title": self.titles,
                "description": town.write(words.DESCRIPTIONS, self.subjects),
                "categories": topics(self.subjects),
                "at": self.published,
            },
        )
        people, books = self._pick(24)
        stars, read = self._stars(people, books), self._acts(people, books)
        yield RATINGS, read | {"value": stars}
        yield from self._reviews(read, books, stars)
        for kind, each in (("click", 5), ("share", 0.5), ("impression", 2)):
            people, books = self._pick(each)
            yield EVENTS, self._acts(people, books) | {"kind": same(kind, len(people))}
        people, books = self._pick(1)
        disliked = self._stars(people, books) < 3
        yield EVENTS, self._acts(people[disliked], books[disliked]) | {"kind": same("dislike", disliked.sum())}
        people, books = self._pick(2)
        yield TAGS, self._acts(people, books) | {"tag": SUBJECT_NAMES[self.subjects[books]]}

    def _pick(self, each: float) -> tuple[Numbers, Numbers]:
        people = self.town.people(each)
        return distinct(people, self.town.choose(people, self.shelf))

    def _acts(self, people: Numbers, books: Numbers) -> dict[str, Any]:
        at = self.town.after(np.maximum(self.published[books], self.town.times(len(books))))
        return {"user": self.town.ids[people], "item": self.ids[books], "at": at}

    def _stars(self, people: Numbers, books: Numbers) -> NDArray[np.float64]:
        town, tastes = self.town, books % TASTES
        liking = np.select([tastes == town.tastes[people], tastes == town.side_tastes[people]], [4.2, 3.7], 2.4)
        leniency = town.rng.normal(0, 0.3, town.honest)[people]
        return np.clip(np.rint(liking + leniency + self.quality[books] + town.rng.normal(0, 0.5, len(books))), 1, 5)

    def _reviews(self, read: dict[str, Any], books: Numbers, stars: NDArray[np.float64]) -> Records:
        wrote = np.flatnonzero(self.town.chance(0.08, len(books)))
        yield (
            COMMENTS,
            {
                "id": numbered("review", len(wrote)),
                "author": read["user"][wrote],
                "item": read["item"][wrote],
                "text": opinions(self.town, self.subjects[books[wrote]], stars[wrote]),
                "at": read["at"][wrote],
            },
        )


def opinions(town: Town, subjects: Numbers, stars: NDArray) -> Names:
    """Praise for more than three stars, a complaint for fewer, and otherwise a remark."""
    praise, complaint, remark = (town.write(one, subjects) for one in (words.PRAISE, words.COMPLAINTS, words.REMARKS))
    return np.select([stars > 3, stars < 3], [praise, complaint], remark)
