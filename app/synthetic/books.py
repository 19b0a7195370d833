"""The generated catalogue, and what people make of it: ratings, events, tags and reviews."""

from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.kinds import COMMENTS, EVENTS, ITEMS, RATINGS, TAGS
from app.synthetic import words
from app.synthetic.growth import Numbers
from app.synthetic.simulation import (
    SUBJECT_NAMES,
    TOPICS,
    Names,
    Records,
    Simulation,
    categories,
    distinct,
    filled,
    numbered,
    repeated,
    slugs,
)


class Books:
    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.per_topic = max(sim.size // (2 * TOPICS), 10)
        ranks, topics = np.divmod(np.arange(self.per_topic * TOPICS), TOPICS)
        series, subjects = np.divmod(ranks, words.SUBJECTS_PER_TOPIC)
        self.subjects = topics * words.SUBJECTS_PER_TOPIC + subjects
        titles = filled(words.TITLES)[(series + self.subjects) % len(words.TITLES), self.subjects]
        volumes = (series // len(words.TITLES)).tolist()
        self.titles = np.array(
            [f"{t}, Volume {v + 1}" if v else t for t, v in zip(titles, volumes, strict=True)], object
        )
        self.ids = slugs(self.titles)
        self.quality = sim.rng.normal(0, 0.45, len(ranks))
        self.published = sim.times(len(ranks), days=700)
        shop_rng = sim.rng.spawn(1)[0]
        self.hardback = shop_rng.random(len(ranks)) < 0.3
        self.prices = np.rint(shop_rng.lognormal(2.6, 0.35, len(ranks)) + 10 * self.hardback) - 0.05
        self.stock = shop_rng.geometric(0.12, len(ranks)) - 1

    def records(self) -> Records:
        sim = self.sim
        texts = {"id": self.ids, "title": self.titles, "description": sim.texts(words.DESCRIPTIONS, self.subjects)}
        labels = {"categories": categories(self.subjects), "creators": self._writers()}
        others = {"type": repeated("book", len(self.ids)), "attributes": self._attributes(), "at": self.published}
        yield ITEMS, texts | labels | others
        people, books = self._pairs(24)
        stars, read = self._stars(people, books), self._feedback(people, books)
        yield RATINGS, read | {"value": stars}
        yield from self._reviews(read, books, stars)
        for kind, each in (("click", 5), ("share", 0.5), ("impression", 2)):
            people, books = self._pairs(each)
            yield EVENTS, self._feedback(people, books) | {"kind": repeated(kind, len(people))}
        people, books = self._pairs(1)
        disliked = self._stars(people, books) < 3
        yield EVENTS, self._feedback(people[disliked], books[disliked]) | {"kind": repeated("dislike", disliked.sum())}
        people, books = self._pairs(2)
        yield TAGS, self._feedback(people, books) | {"tag": SUBJECT_NAMES[self.subjects[books]]}

    def purchases(self) -> Records:
        """Orders of one to three books, often with more of the first one's series. A purchase's weight is its price."""
        sim, buyers = self.sim, np.append(0, self.sim.people(1.5))
        firsts, placed = sim.choose(buyers, self.per_topic), sim.times(len(buyers))
        extras = np.repeat(np.arange(len(buyers)), sim.rng.integers(0, 3, len(buyers)))
        next_in_series = (firsts[extras] + TOPICS * words.SUBJECTS_PER_TOPIC) % len(self.ids)
        added = np.where(sim.chance(0.6, len(extras)), next_in_series, sim.choose(buyers[extras], self.per_topic))
        orders, books = distinct(np.append(np.arange(len(buyers)), extras), np.append(firsts, added))
        bought = {"user": sim.ids[buyers[orders]], "item": self.ids[books], "kind": repeated("purchase", len(books))}
        yield EVENTS, bought | {"weight": self.prices[books].round(2), "at": placed[orders]}

    def _writers(self) -> list[list[str]]:
        """Pen names, after the invented towns. A writer has five books on a topic."""
        ranks, topics = np.divmod(np.arange(len(self.ids)), TOPICS)
        writers = (ranks // 5 * TOPICS + topics).tolist()
        return [[f"{ascii_uppercase[n % 26]}. {words.TOWNS[n % len(words.TOWNS)]}"] for n in writers]

    def _attributes(self) -> list[dict[str, Any]]:
        formats = np.where(self.hardback, "hardback", "paperback")
        columns = zip(self.prices.round(2).tolist(), self.stock.tolist(), formats.tolist(), strict=True)
        return [dict(zip(("price", "stock", "format"), values, strict=True)) for values in columns]

    def _pairs(self, each: float) -> tuple[Numbers, Numbers]:
        people = self.sim.people(each)
        return distinct(people, self.sim.choose(people, self.per_topic))

    def _feedback(self, people: Numbers, books: Numbers) -> dict[str, Any]:
        at = self.sim.after(np.maximum(self.published[books], self.sim.times(len(books))))
        return {"user": self.sim.ids[people], "item": self.ids[books], "at": at}

    def _stars(self, people: Numbers, books: Numbers) -> NDArray[np.float64]:
        sim, topics = self.sim, books % TOPICS
        liking = np.select([topics == sim.topics[people], topics == sim.side_topics[people]], [4.2, 3.7], 2.4)
        leniency = sim.rng.normal(0, 0.3, sim.honest)[people]
        return np.clip(np.rint(liking + leniency + self.quality[books] + sim.rng.normal(0, 0.5, len(books))), 1, 5)

    def _reviews(self, read: dict[str, Any], books: Numbers, stars: NDArray[np.float64]) -> Records:
        wrote = np.flatnonzero(self.sim.chance(0.08, len(books)))
        reviews = {"id": numbered("review", len(wrote)), "author": read["user"][wrote], "item": read["item"][wrote]}
        texts = opinions(self.sim, self.subjects[books[wrote]], stars[wrote])
        yield COMMENTS, reviews | {"text": texts, "at": read["at"][wrote]}


def opinions(sim: Simulation, subjects: Numbers, stars: NDArray) -> Names:
    """Praise for more than three stars, a complaint for fewer, and otherwise a remark."""
    praise, complaint, remark = (sim.texts(one, subjects) for one in (words.PRAISE, words.COMPLAINTS, words.REMARKS))
    return np.select([stars > 3, stars < 3], [praise, complaint], remark)
